"""The maps of section 3: distance, sharpness, and their product."""

from functools import reduce

import cv2
import numpy as np

from mslab.equations import Array

QUIET = 1e-10


def distance_map(y: Array, y_c: Array) -> Array:
    """D_p = (y - y_c)^2: what the controlled states fail to explain."""
    return channel_mean((y - y_c) ** 2)


def sharpness_map(y_c: Array, window: int = 8) -> Array:
    """S_p: the differences between neighbours that a blur removes, averaged over a window.

    What the camera follows stays sharp in y_c, while the rest is smeared already.
    """
    y_c = channel_mean(y_c)
    lost = np.zeros_like(y_c)
    for step, taps in ((np.array([[-1.0, 1.0]]), (9, 1)), (np.array([[-1.0], [1.0]]), (1, 9))):
        sharp, blurred = (np.abs(cv2.filter2D(y, -1, step)) for y in (y_c, cv2.blur(y_c, taps)))
        lost += np.maximum(sharp - blurred, 0)
    return cv2.blur(lost, (window, window)).clip(0)


def importance_map(*maps: Array, sigma: float = 3.5) -> Array:
    """I_p: the product of the normalised maps, smoothed (which the paper does not mention)."""
    return normalise(smooth(reduce(np.multiply, map(normalise, maps)), sigma))


def smooth(image: Array, sigma: float) -> Array:
    """A Gaussian blur of sigma pixels; none for 0."""
    return cv2.GaussianBlur(image, (0, 0), sigma) if sigma else image


def normalise(image: Array) -> Array:
    """Scale a map to a peak of 1. One that holds only rounding errors becomes 0."""
    peak = image.max()
    return image / peak if peak > QUIET else np.zeros_like(image)


def channel_mean(image: Array) -> Array:
    """The mean over red, green and blue; a grey image as it is."""
    return image if image.ndim == 2 else cv2.transform(image, np.full((1, 3), 1 / 3))
