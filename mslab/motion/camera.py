"""The camera's own motion, and the change that is left once it is undone."""

from typing import Any

import cv2
import numpy as np

from mslab.equations import Array
from mslab.frames import to_uint8
from mslab.motion.maps import channel_mean

TRACKER: dict[str, Any] = {"winSize": (12, 12), "criteria": (3, 8, 0.03)}  # 8 steps or 0.03 px


def camera_motion(before: Array, after: Array) -> Array:
    """The affine map (3, 3) from a point (x, y, 1) of one frame to its place in the next.

    A grid of points is tracked, and the camera is the motion that most of them share.
    """
    a, b = (to_uint8(channel_mean(y)) for y in (before, after))
    ys, xs = (np.linspace(0.06 * n, 0.94 * n, 8, dtype=np.float32) for n in a.shape)
    start = np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2)
    end, found, _ = cv2.calcOpticalFlowPyrLK(a, b, start, start.copy(), **TRACKER)
    # A featureless point counts as still, and a quarter of the points are enough to hold the
    # camera: otherwise a large object, or one before a blank wall, would pass for the scene.
    end = np.where(found, end, start)
    if np.mean(np.hypot(*(end - start).T) < 0.1) > 0.25:
        return np.eye(3)
    affine, _ = cv2.estimateAffine2D(start, end, method=cv2.LMEDS, refineIters=1)
    plausible = affine is not None and 0.5 < np.linalg.det(affine[:, :2]) < 2  # not so at a cut
    return np.vstack([affine, [0, 0, 1]]) if plausible else np.eye(3)


def aligned_change(Y: list[Array], moves: list[Array], t: int) -> Array:
    """How far frame t is from the other frames of Y, once they are moved into register with it.

    ``moves[j]`` leads from frame j - 1 to frame j. The median over frames leaves no trail behind
    an object, as the mean in y_c does.
    """
    poses = [np.eye(3)]
    for move in moves[1:]:
        poses.append(move @ poses[-1])
    others = sorted(set(range(len(Y))) - {t}, key=lambda j: abs(j - t))
    moved, size, changes = Y[t].copy(), Y[t].shape[1::-1], []
    for j in others[:: max(1, len(others) // 5)]:  # five frames do as well as all
        # Each is drawn over the last, so a nearer frame stands in for what frame j never saw.
        if np.array_equal(poses[j], poses[t]):
            moved[:] = Y[j]
        else:
            warp = (poses[t] @ np.linalg.inv(poses[j]))[:2]
            cv2.warpAffine(Y[j], warp, size, dst=moved, borderMode=cv2.BORDER_TRANSPARENT)
        changes.append(channel_mean(cv2.absdiff(moved, Y[t])))
    return median(changes or [np.zeros(Y[t].shape[:2], np.float32)])


def median(images: list[Array]) -> Array:
    """The middle value at each pixel. For a few images, a bubble sort far outruns np.median."""
    images = list(images)
    for last in range(len(images) - 1, len(images) // 2 - 1, -1):
        for i in range(last):
            a, b = images[i : i + 2]
            images[i : i + 2] = np.minimum(a, b), np.maximum(a, b)
    return images[len(images) // 2]
