"""Linear operators on images: the paper's D, and any other that a penalty needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mslab.equations import Array, equation


@equation("MODSM", 4)
def differences(b: Array) -> Array:
    r"""Forward differences of an (H, W) image, as (2, H, W): horizontal, then vertical.

    .. math:: Db = \begin{bmatrix} D_h b \\ D_v b \end{bmatrix}

    Erratum: the print's transposed row means this stack. The last difference along each axis
    is zero, which the paper leaves open.
    """
    Db = np.zeros((2, *b.shape), b.dtype)
    np.subtract(b[:, 1:], b[:, :-1], out=Db[0, :, :-1])
    np.subtract(b[1:], b[:-1], out=Db[1, :-1])
    return Db


def differences_adjoint(c: Array) -> Array:
    """D^T c: each difference is added to the pixel it ends on and taken from where it starts."""
    horizontal, vertical = c[0, :, :-1], c[1, :-1]
    out = np.zeros(c.shape[1:], c.dtype)
    out[:, 1:] = horizontal
    out[:, :-1] -= horizontal
    out[1:] += vertical
    out[:-1] -= vertical
    return out


@dataclass(frozen=True)
class Operator:
    """A linear map K from an (H, W) image to any array, and its adjoint K^T."""

    forward: Callable[[Array], Array]
    adjoint: Callable[[Array], Array]

    @staticmethod
    def from_matrix(K: Any, shape: tuple[int, ...]) -> "Operator":
        """A dense or sparse matrix that acts on flattened images of this shape."""
        return Operator(lambda b: K @ b.ravel(), lambda c: (K.T @ c).reshape(shape))


def unchanged(b: Array) -> Array:
    return b


D = Operator(differences, differences_adjoint)
IDENTITY = Operator(unchanged, unchanged)
