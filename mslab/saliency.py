"""The saliency map that MODSM uses: robust background detection (RBD).

Zhu, Liang, Wei and Sun, "Saliency Optimization from Robust Background Detection", CVPR 2014.
Background tends to run into the frame's border and objects do not. Any function from an
(H, W, 3) image to an (H, W) map in [0, 1] can take the place of ``rbd``.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import scipy  # both load their parts on first use, and not every method needs them
import skimage

from mslab.equations import Array
from mslab.frames import to_float, to_rgb

REGIONS = 100
NOISE = 2.0  # Lab distance below which two neighbours count as one surface
COLOUR_SIGMA, PLACE_SIGMA = 10.0, 0.4  # in Lab units, and as a share of the frame


@dataclass(frozen=True)
class Stages:
    """RBD step by step. The vectors have one entry a superpixel: ``vector[labels]`` draws one."""

    labels: Array
    connectivity: Array
    w_bg: Array
    w_fg: Array
    s: Array


def to_lab(image: Array) -> Array:
    return cv2.cvtColor(to_rgb(to_float(image)), cv2.COLOR_RGB2Lab)


def superpixels(image: Array, count: int = REGIONS) -> Array:
    """SLIC labels 0, 1, ... of about ``count`` compact regions of even colour."""
    lab = to_lab(image)
    compactness = 20 / max(float(np.ptp(lab)), 1.0)  # slic first scales its input to [0, 1]
    return skimage.segmentation.slic(
        lab, count, compactness, max_num_iter=4, convert2lab=False, start_label=0
    )


def region_means(labels: Array, planes: Array) -> Array:
    """The mean of each (H, W) plane over each region, as (regions, planes)."""
    flat = labels.ravel()
    return np.stack([np.bincount(flat, p.ravel()) / np.bincount(flat) for p in planes], axis=1)


def region_graph(labels: Array) -> tuple[Array, Array]:
    """Which regions touch each other, and which touch the border."""
    touch = np.zeros((labels.max() + 1,) * 2, bool)
    touch[labels[:, 1:], labels[:, :-1]] = touch[labels[1:], labels[:-1]] = True
    border = np.zeros(len(touch), bool)
    border[labels[[0, -1]]] = border[labels[:, [0, -1]]] = True
    return touch | touch.T, border


def distances(points: Array) -> Array:
    return np.linalg.norm(points[:, None] - points, axis=2)


def similarity(distance: Array, sigma: float) -> Array:
    return np.exp(-(distance**2) / (2 * sigma**2))


def boundary_connectivity(colour_distance: Array, touch: Array, border: Array) -> Array:
    r"""How much of the surface around a region lies on the border, for its size.

    .. math:: \text{length on the border} / \sqrt{\text{area}}

    Two regions lie on one surface as far as a path joins them with little change of colour.
    """
    linked = touch | np.outer(border, border)  # an object may cut the background in two
    steps = np.maximum(colour_distance - NOISE, 1e-6) * linked  # to SciPy, 0 means no link
    geodesic = scipy.sparse.csgraph.floyd_warshall(scipy.sparse.csr_matrix(steps))
    same_surface = similarity(geodesic, COLOUR_SIGMA)
    return same_surface[:, border].sum(axis=1) / np.sqrt(same_surface.sum(axis=1))


def foreground_weight(colour_distance: Array, place_distance: Array, w_bg: Array) -> Array:
    """Contrast against nearby background, kept only where it stands out."""
    contrast = (colour_distance * similarity(place_distance, PLACE_SIGMA)) @ w_bg
    levels = np.rint(255 * _stretch(contrast)).astype(np.uint8)
    return cv2.threshold(levels[None], 0, 0, cv2.THRESH_TOZERO | cv2.THRESH_OTSU)[1][0] / 255


def smooth_saliency(w_bg: Array, w_fg: Array, w: Array) -> Array:
    r"""The s that best obeys both weights, and is even over similar regions.

    .. math:: \min_s \sum_i w^{bg}_i s_i^2 + \sum_i w^{fg}_i (s_i - 1)^2
        + \sum_{i<j} w_{ij} (s_i - s_j)^2
    """
    laplacian = np.diag(w.sum(axis=1)) - w
    return np.linalg.solve(np.diag(w_bg + w_fg) + laplacian, w_fg)


def rbd_stages(image: Array, regions: int = REGIONS) -> Stages:
    labels = superpixels(image, regions)
    colours = region_means(labels, to_lab(image).transpose(2, 0, 1))
    places = region_means(labels, np.indices(labels.shape)) / labels.shape
    colour_distance = distances(colours)
    touch, border = region_graph(labels)

    connectivity = boundary_connectivity(colour_distance, touch, border)
    w_bg = 1 - similarity(connectivity, 1.0)
    w_fg = foreground_weight(colour_distance, distances(places), w_bg)

    two_hops = touch.astype(np.float32) @ touch > 0
    near = touch | two_hops | np.outer(border, border)
    w = near * similarity(colour_distance, COLOUR_SIGMA) + 0.1 * touch
    pinned = np.where(connectivity > 3, 1000, 5 * w_bg)  # beyond doubt, background
    return Stages(labels, connectivity, w_bg, w_fg, _stretch(smooth_saliency(pinned, w_fg, w)))


def rbd(image: Array) -> Array:
    """The (H, W) saliency map, in [0, 1], of a grey or RGB image."""
    stages = rbd_stages(image)
    return stages.s.astype(np.float32)[stages.labels]


def _stretch(values: Array) -> Array:
    """Scale to [0, 1]. Values that differ only by rounding all become 0."""
    spread = np.ptp(values)
    return (values - values.min()) / spread if spread > 1e-6 else np.zeros_like(values)
