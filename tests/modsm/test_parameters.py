import numpy as np
import pytest

from mslab.modsm import parameters


@pytest.mark.equation("MODSM", 30)
@pytest.mark.parametrize("N", [2000, 20000])
def test_the_noise_estimate_is_half_the_planted_variance_at_any_frame_size(rng, N):
    U = np.linalg.qr(rng.normal(size=(N, 3)))[0]
    O = U @ rng.normal(0, 50, (3, 40)) + rng.normal(0, 0.1, (N, 40))
    assert parameters.noise_variance(U, O, N) == pytest.approx(0.1**2 / 2, rel=0.02)


@pytest.mark.equation("MODSM", 31, 32, 33)
def test_the_saliency_statistics_by_hand():
    S = np.array([[[0, 0], [0.25, 1]], [[0, 0], [0.25, 0.5]]])
    assert parameters.mean_saliency(S) == 0.25
    assert parameters.salient_share(S) == 2 / 8  # a pixel at the mean does not count


@pytest.mark.parametrize("frames", [1, 3, 50])
def test_beta_is_where_the_recursion_ends(frames):
    beta = 0.06
    for _ in range(frames):
        beta = max(beta / 2, 4.5 * 0.001)
    assert parameters.beta_rule(0.06, 0.001, frames) == pytest.approx(beta)


def test_alpha_by_hand():
    assert parameters.alpha_rule(0.25, 0.15, 0.0004, 1.0) == pytest.approx(2 * 0.02 * 0.25)
    assert parameters.alpha_rule(0.25, 0.15, 0.0004, 0.001) == pytest.approx(0.0065)
    assert parameters.alpha_rule(0.2, 0.2, 0.0004, 1.0) == 6.5
