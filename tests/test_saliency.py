import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from mslab.saliency import boundary_connectivity, rbd, region_graph, smooth_saliency


def test_an_island_is_salient_and_the_same_colour_on_the_border_is_not(rng):
    image = np.full((90, 120, 3), (0.3, 0.5, 0.3)) + rng.normal(0, 0.01, (90, 120, 3))
    image[30:60, 60:90] = image[:, :30] = (0.8, 0.2, 0.2)
    s = rbd(image)
    assert s[33:57, 63:87].mean() > 0.9
    assert s[:, :28].mean() < 0.2 and s[:20, 35:].mean() < 0.05


def test_boundary_connectivity_counts_tiles_as_one_would_by_hand():
    colour = np.zeros((5, 5))
    colour[1:3, 1:3] = 90  # 4 tiles, none on the border
    colour[3:, 3:] = -90  # 4 tiles, 3 on the border; the other 17 have 13 there
    distance = np.abs(colour.ravel()[:, None] - colour.ravel())
    found = boundary_connectivity(distance, *region_graph(np.arange(25).reshape(5, 5)))
    np.testing.assert_allclose(found[[6, 24, 0]], [0, 3 / 2, 13 / 17**0.5], atol=1e-6)


def test_the_linear_solve_minimises_its_cost(rng):
    w_bg, w_fg, w = rng.random(6), rng.random(6), np.triu(rng.random((6, 6)), 1)

    def cost(s):
        return w_bg @ s**2 + w_fg @ (s - 1) ** 2 + np.sum(w * (s[:, None] - s) ** 2)

    best = minimize(cost, np.zeros(6)).x
    np.testing.assert_allclose(smooth_saliency(w_bg, w_fg, w + w.T), best, atol=1e-5)


@pytest.mark.parametrize("level", [0.0, 0.4, 1.0])
def test_nothing_is_salient_in_a_flat_picture(level):
    assert not rbd(np.full((40, 50), level)).any()


@given(st.integers(8, 40), st.integers(8, 40), st.booleans())
def test_any_picture_gives_a_map_in_range(height, width, colour):
    shape = (height, width, 3) if colour else (height, width)
    s = rbd(np.random.default_rng(height).integers(0, 256, shape, np.uint8))
    assert s.shape == (height, width) and 0 <= s.min() <= s.max() <= 1
