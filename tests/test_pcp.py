import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mslab import InputError
from mslab.pcp import pcp, pcp_objective, singular_value_threshold


@pytest.mark.equation("MODSM", 1)
@pytest.mark.parametrize("shape", [(300, 80), (80, 300)])
def test_recovers_a_planted_matrix(rng, shape):
    B = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    F = rng.uniform(-10, 10, shape) * (rng.random(shape) < 0.05)
    found = pcp(B + F)
    assert (found.stop, found.ranks[-1]) == ("converged", 3)
    np.testing.assert_allclose(found.B, B, atol=1e-4)
    np.testing.assert_allclose(found.F, F, atol=1e-4)


@pytest.mark.equation("MODSM", 1)
def test_reaches_the_optimum_where_nothing_is_planted(rng):
    O, B = rng.normal(size=(12, 8)), cp.Variable((12, 8))
    best = cp.Problem(cp.Minimize(cp.normNuc(B) + 0.3 * cp.sum(cp.abs(O - B)))).solve(cp.CLARABEL)
    found = pcp(O, 0.3, growth=1.03, iterations=2000)
    assert pcp_objective(found.B, found.F, 0.3) == pytest.approx(best, rel=1e-5)


@given(st.integers(0, 99), st.floats(0.01, 6))
def test_thresholding_agrees_with_a_full_svd(seed, tau):
    M = np.random.default_rng(seed).normal(size=(9, 5))
    U, sigma, Vt = np.linalg.svd(M, full_matrices=False)
    shrunk, rank = singular_value_threshold(M, tau)
    np.testing.assert_allclose(shrunk, U * np.maximum(sigma - tau, 0) @ Vt, atol=1e-10)
    assert rank == (sigma > tau).sum()


def test_a_zero_matrix_splits_into_zeros():
    found = pcp(np.zeros((6, 4), np.uint8))
    assert found.stop == "converged"
    assert not found.B.any() and not found.F.any()


def test_leaves_its_input_alone(rng):
    O = rng.normal(size=(20, 6))
    before = O.copy()
    pcp(O)
    np.testing.assert_array_equal(O, before)


@pytest.mark.parametrize(
    ("O", "message"),
    [
        (np.broadcast_to(np.uint8(1), (1920 * 1080, 10**6)), r"2073600 x \d+ or .* would fit"),
        (np.full((3, 3), np.nan), "NaN"),
        (np.zeros((2, 3, 4)), "shape"),
    ],
)
def test_refuses(O, message):
    with pytest.raises(InputError, match=message):
        pcp(O)
