"""Principal component pursuit: a matrix as low rank plus sparse, MODSM (1)."""

from dataclasses import dataclass

import numpy as np
import psutil

from mslab.equations import Array, equation
from mslab.errors import InputError
from mslab.modsm.admm import soft_threshold

COPIES = 8  # how many float64 matrices of O's size `pcp` holds at its peak


@dataclass(frozen=True)
class Decomposition:
    """O = B + F, and how the solver got there."""

    B: Array  # low rank: the background
    F: Array  # sparse: the foreground
    ranks: list[int]  # of B, by iteration
    residuals: list[float]  # |O - B - F| / |O|, by iteration
    stop: str  # "converged" or "iteration limit"


@equation("MODSM", 1)
def pcp_objective(B: Array, F: Array, lam: float) -> float:
    r"""The convex stand-ins for the rank of ``B`` and for the number of non-zeros in ``F``.

    .. math:: \|B\|_* + \lambda\|F\|_1 \quad\text{subject to}\quad B + F = O
    """
    return float(np.linalg.norm(B, "nuc") + lam * np.abs(F).sum())


def singular_value_threshold(M: Array, tau: float, out: Array | None = None) -> tuple[Array, int]:
    r"""The prox of the nuclear norm, and its rank: shrink each singular value by ``tau``.

    .. math:: U\,S_\tau(\Sigma)\,V^T = M\,V\,\frac{S_\tau(\Sigma)}{\Sigma}\,V^T

    A video has far more pixels than frames, so V and Sigma come cheaply from the small matrix
    M^T M, and the right-hand form never needs U.
    """
    squares, V = np.linalg.eigh(M.T @ M)
    kept = squares > tau**2
    sigma, V = np.sqrt(squares[kept]), V[:, kept]
    shrunk = V * (soft_threshold(sigma, tau) / sigma)
    return np.linalg.multi_dot([M, shrunk, V.T], out=out), len(sigma)


@equation("MODSM", 1)
def pcp(
    O: Array,
    lam: float | None = None,
    *,
    growth: float = 1.5,
    tol: float = 1e-7,
    iterations: int = 500,
) -> Decomposition:
    r"""Split ``O`` (pixels by frames) by the augmented Lagrangian method, with Z = Y / mu.

    .. math:: F = S_{\lambda/\mu}(O - B + Z),\quad B = \mathrm{SVT}_{1/\mu}(O - F + Z),\quad
        Z \leftarrow Z + O - B - F

    ``lam`` defaults to 1 / sqrt(longer side). Mu is multiplied by ``growth`` in each iteration:
    nearer to 1 is slower, and ends nearer to the exact optimum.
    """
    O = _checked(O)
    lam = max(O.shape) ** -0.5 if lam is None else lam
    if not (lam > 0 and growth >= 1):
        raise InputError(f"pcp needs lam > 0 and growth >= 1, not {lam} and {growth}")
    if O.shape[0] < O.shape[1]:
        tall = pcp(O.T, lam, growth=growth, tol=tol, iterations=iterations)
        return Decomposition(tall.B.T, tall.F.T, tall.ranks, tall.residuals, tall.stop)

    B, F, Z, M = (
        np.zeros_like(O) for _ in range(4)
    )  # reused: new ones would cost most of the time
    size = np.linalg.norm(O) or 1.0
    mu = first_mu = 1.25 / (np.linalg.eigvalsh(O.T @ O)[-1] ** 0.5 or 1.0)
    ranks, residuals = [], []
    for _ in range(iterations):
        Z += O  # both steps start from O + Z
        soft_threshold(np.subtract(Z, B, out=M), lam / mu, out=F)
        _, rank = singular_value_threshold(np.subtract(Z, F, out=M), 1 / mu, out=B)
        np.subtract(M, B, out=Z)
        gap = np.subtract(np.subtract(O, B, out=M), F, out=M)
        ranks.append(rank)
        residuals.append(float(np.linalg.norm(gap) / size))
        if residuals[-1] < tol:
            return Decomposition(B, F, ranks, residuals, "converged")
        if mu < 1e7 * first_mu:  # M^T M cannot resolve singular values far below that
            mu *= growth
            Z *= 1 / growth
    return Decomposition(B, F, ranks, residuals, "iteration limit")


def _checked(O: Array) -> Array:
    O = np.asarray(O)
    if O.ndim != 2 or O.size == 0:
        raise InputError(f"pcp needs a matrix with one column a frame, not shape {O.shape}")
    entries = psutil.virtual_memory().available // (8 * COPIES)
    if O.size > entries:
        rows, columns = O.shape
        raise InputError(
            f"pcp needs {8 * COPIES * O.size / 1e9:.1f} GB for {rows} x {columns}, more than is "
            f"free: {rows} x {entries // rows} or {entries // columns} x {columns} would fit"
        )
    if not np.isfinite(O).all():
        raise InputError("the matrix holds NaN or infinity: fill those entries in")
    return np.ascontiguousarray(O, dtype=np.float64)
