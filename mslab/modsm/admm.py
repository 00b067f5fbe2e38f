"""The steps (8)-(18) that find b, and the loop that runs them.

b, w, x and g are (H, W) images. c and y have the shape of Dw, which is (2, H, W).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.fft import dctn, idctn

from mslab.equations import Array, equation
from mslab.errors import InputError
from mslab.modsm.objective import Block, Problem, Solution
from mslab.modsm.operators import IDENTITY, D, Operator


@equation("MODSM", 8)
def b_step(g: Array, w: Array, x: Array, mu: float) -> Array:
    r"""Move away from the smooth copy ``w``, against each pixel's cost ``g``.

    .. math:: b = \operatorname{clip}_{[0,1]}\left(w + \frac{x - g}{\mu}\right),\qquad
        g = \tfrac12 (Uv - o)^2 - \beta - \alpha(1 - s)

    Erratum: the print does not clip, and without the box (4) is unbounded below.
    """
    return (w + (x - g) / mu).clip(0, 1)


@equation("MODSM", 13)
def soft_threshold(x: Array, epsilon: float | Array, out: Array | None = None) -> Array:
    r"""Pull every entry towards zero by ``epsilon``, and stop there.

    .. math:: S_\varepsilon(x) = \operatorname{sgn}(x)\max(|x| - \varepsilon, 0)

    Erratum: the formula is right, but the sentence after it forgets the dead zone.
    """
    pull = np.clip(x, -epsilon, epsilon, out=out)
    return np.subtract(x, pull, out=out)


@equation("MODSM", 11, 12)
def c_step(
    Dw: Array,
    y: Array,
    lam: float | Array,
    mu: float,
    prox: Callable[[Array, Any], Array] = soft_threshold,
) -> Array:
    r"""Shrink the differences of ``w``: small ones vanish, so regions become flat.

    .. math:: c = S_{\lambda/\mu}(m),\qquad m = Dw - y/\mu

    Another penalty differs only in its ``prox``.
    """
    return prox(Dw - y / mu, lam / mu)


@equation("MODSM", 15)
def w_step(b: Array, c: Array, x: Array, y: Array, mu: float) -> Array:
    r"""The image that stays near ``b`` while its differences stay near ``c``.

    .. math:: w = (I + D^TD)^{-1}\left[D^T(c + y/\mu) + b - x/\mu\right]

    No matrix is inverted: see ``solve_normal``.
    """
    return general_w_step(b, [c], x, [y], mu, [D])


def general_w_step(
    b: Array, c: Sequence[Array], x: Array, y: Sequence[Array], mu: float, K: Sequence[Operator]
) -> Array:
    """(15) for any number of penalties, each with its own c, y and operator K in place of D."""
    pulls = (K_j.adjoint(c_j + y_j / mu) for K_j, c_j, y_j in zip(K, c, y, strict=True))
    return solve_normal(sum(pulls, b - x / mu), K)


def solve_normal(rhs: Array, K: Sequence[Operator]) -> Array:
    """Solve (I + sum of K^T K) w = rhs.

    Cosines are the eigenvectors of D^T D, so for D and I the solve is a division between two
    cosine transforms. Other operators take conjugate gradients.
    """
    smooth, plain = K.count(D), K.count(IDENTITY)
    if plain == len(K):
        return rhs / (1 + plain)
    if smooth + plain == len(K):
        return idctn(dctn(rhs) / _eigenvalues(rhs.shape, rhs.dtype, 1 + plain, smooth))

    from scipy.sparse.linalg import LinearOperator, cg  # slow to import, and rarely needed

    def apply(w: Array) -> Array:
        image = w.reshape(rhs.shape)
        return sum((K_j.adjoint(K_j.forward(image)) for K_j in K), image).ravel()

    A = LinearOperator((rhs.size, rhs.size), apply, dtype=float)
    w, unfinished = cg(A, rhs.ravel(), rtol=30 * np.finfo(rhs.dtype).eps, maxiter=2000)
    if unfinished:
        raise InputError("the w-step did not converge: test each operator with check_term")
    return w.reshape(rhs.shape).astype(rhs.dtype)


@lru_cache(maxsize=16)
def _eigenvalues(shape: tuple[int, ...], dtype: np.dtype, p: int, q: int) -> Array:
    """Of p I + q D^T D, one for each 2-D cosine."""
    down, across = (2 - 2 * np.cos(np.pi * np.arange(n) / n) for n in shape)
    return (p + q * (down[:, None] + across)).astype(dtype)


@equation("MODSM", 16, 17)
def multiplier_step(multiplier: Array, gap: Array, mu: float) -> Array:
    r"""Raise the price of a constraint wherever it is still broken.

    .. math:: x \leftarrow x + \mu(w - b),\qquad y \leftarrow y + \mu(c - Dw)

    Erratum: these are steps of gradient ascent, not the zeros of a derivative.
    """
    return multiplier + mu * gap


@equation("MODSM", 18)
def mu_step(mu: float, a: float) -> float:
    r"""Stiffen the springs that tie the copies together.

    .. math:: \mu \leftarrow a\mu

    Erratum: with a > 1 the steps 1/mu have a finite sum, so b freezes short of the optimum.
    ADMM is sure to converge only for a = 1.
    """
    return a * mu


@dataclass(frozen=True)
class ADMM:
    """Lines 7 to 13 of Algorithm 1. The defaults are the paper's; any step can be replaced.

    ``ADMM(mu=None, a=1)`` converges to the optimum.
    """

    mu: float | None = 0.1  # None: twice the largest penalty weight, or twice beta
    a: float = 1.25
    iterations: int = 30
    tau: float = 1e-6
    warm: bool = False  # start w from the sign of the smoothed cost, not at 1
    trace: bool = True  # without it nothing is recorded, and every iteration is run
    snapshots: bool = False
    b_step: Callable[..., Array] = b_step
    c_step: Callable[..., Array] = c_step
    w_step: Callable[..., Array] = w_step

    def __post_init__(self) -> None:
        if not ((self.mu is None or self.mu > 0) and self.a >= 1 and self.iterations >= 1):
            raise InputError("ADMM needs mu > 0, a >= 1 and at least one iteration")

    def __call__(self, problem: Problem) -> Solution:
        g, blocks = problem.g, list(problem.blocks.values())
        K = [block.K for block in blocks]
        mu = self.mu or 2 * float(max([problem.beta, *(np.max(block.lam) for block in blocks)]))
        w, x = np.ones_like(g), np.zeros_like(g)
        if self.warm:
            w[solve_normal(g, K) > 0] = 0
        Kw = [K_j.forward(w) for K_j in K]
        y = [np.zeros_like(Kw_j) for Kw_j in Kw]
        values, primal, dual, snapshots = [], [], [], []
        for _ in range(self.iterations):
            before = [w, *Kw]
            b = self.b_step(g, w, x, mu)
            c = [self._c(*parts, mu) for parts in zip(blocks, Kw, y, strict=True)]
            w = self._w(b, c, x, y, mu, K)
            Kw = [K_j.forward(w) for K_j in K]
            gaps = [now - copy for now, copy in zip([w, *c], [b, *Kw], strict=True)]
            x, *y = (multiplier_step(m, gap, mu) for m, gap in zip([x, *y], gaps, strict=True))

            if self.snapshots:  # c and y are the first penalty's
                first = {"c": c[0], "y": y[0]} if blocks else {}
                snapshots.append({"b": b, "w": w, "x": x, "mu": np.array(mu)} | first)
            if self.trace:
                moved = _rms([now - old for now, old in zip([w, *Kw], before, strict=True)])
                values.append(problem.values(b))
                primal.append(_rms(gaps))
                dual.append(mu * moved)
                if max(primal[-1], moved) < self.tau:  # b alone (line 13) is not enough
                    stop = "converged" if self.a == 1 else "frozen"
                    return Solution(b, stop, values, primal, dual, snapshots)
            mu = min(mu_step(mu, self.a), 1e12)  # long frozen by then; avoids overflow
        return Solution(b, "iteration limit", values, primal, dual, snapshots)

    def _c(self, block: Block, Kw: Array, y: Array, mu: float) -> Array:
        if block.prox is None:
            return self.c_step(Kw, y, block.lam, mu)
        return c_step(Kw, y, block.lam, mu, block.prox)

    def _w(
        self, b: Array, c: list[Array], x: Array, y: list[Array], mu: float, K: list[Operator]
    ) -> Array:
        if K == [D]:
            return self.w_step(b, c[0], x, y[0], mu)
        return general_w_step(b, c, x, y, mu, K)


def _rms(parts: list[Array]) -> float:
    """The norm of all parts together, per pixel."""
    return (sum(float(np.vdot(part, part)) for part in parts) / parts[0].size) ** 0.5
