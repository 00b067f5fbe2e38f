"""The maps of section 3: distance, sharpness, and their product."""

import cv2
import numpy as np

from mslab.equations import Array

QUIET = 1e-10  # a map that stays below this holds only rounding errors


def distance_map(y: Array, y_c: Array) -> Array:
    """D_p = (y - y_c)^2: what the controlled states fail to explain."""
    return (y - y_c) ** 2


def sharpness_map(y_c: Array, window: int = 8) -> Array:
    """S_p: the differences between neighbours that a blur removes, averaged over a window.

    What the camera follows stays sharp in y_c, while the rest is smeared already.
    """
    lost = np.zeros_like(y_c)
    for axis, taps in ((0, (1, 9)), (1, (9, 1))):
        sharp, blurred = (
            np.abs(np.diff(image, axis=axis, append=image.take([-1], axis)))
            for image in (y_c, cv2.blur(y_c, taps))
        )
        lost += np.maximum(sharp - blurred, 0)
    return cv2.blur(lost, (window, window))


def importance_map(distance: Array, sharpness: Array, sigma: float = 3.5) -> Array:
    """I_p: the product of the normalised maps, smoothed (which the paper does not mention)."""
    return normalise(smooth(normalise(distance) * normalise(sharpness), sigma))


def smooth(image: Array, sigma: float) -> Array:
    """A Gaussian blur of sigma pixels; none for 0."""
    return cv2.GaussianBlur(image, (0, 0), sigma) if sigma else image


def normalise(image: Array) -> Array:
    """Scale to [0, 1]. A flat map becomes 0, rather than magnified rounding errors."""
    spread = np.ptp(image)
    return (image - image.min()) / spread if spread > QUIET else np.zeros_like(image)
