"""The camera's own motion, and the change that is left once it is undone."""

import cv2
import numpy as np

from mslab.equations import Array
from mslab.frames import to_uint8
from mslab.motion.maps import channel_mean


def camera_motion(before: Array, after: Array) -> Array:
    """The affine map (3, 3) from a point (x, y, 1) of one frame to its place in the next.

    A grid of points is tracked, and the camera is the motion that most of them share.
    """
    a, b = (to_uint8(channel_mean(y)) for y in (before, after))
    ys, xs = (np.linspace(0.06 * n, 0.94 * n, 9, dtype=np.float32) for n in a.shape)
    start = np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2)
    end, found, _ = cv2.calcOpticalFlowPyrLK(a, b, start, start.copy(), winSize=(13, 13))
    # A featureless point votes for a still camera, or an object on a blank wall would win.
    end = np.where(found, end, start)
    affine, _ = cv2.estimateAffine2D(start, end, method=cv2.LMEDS)
    plausible = affine is not None and 0.5 < np.linalg.det(affine[:, :2]) < 2  # not so at a cut
    return np.vstack([affine, [0, 0, 1]]) if plausible else np.eye(3)


def aligned_change(Y: Array, moves: list[Array], t: int) -> Array:
    """How far frame t is from the other frames of Y, once they are moved into register with it.

    ``moves[j]`` leads from frame j - 1 to frame j. The median over frames leaves no trail behind
    an object, as the mean in y_c does.
    """
    poses = [np.eye(3)]
    for move in moves[1:]:
        poses.append(move @ poses[-1])
    others = [j for j in range(len(Y)) if j != t]
    changes = []
    for j in others[:: max(1, len(others) // 5)]:  # five frames do as well as all
        warp = (poses[t] @ np.linalg.inv(poses[j]))[:2]
        # Starting from frame t itself, what frame j never saw counts as unchanged.
        moved = cv2.warpAffine(
            Y[j], warp, Y[t].shape[1::-1], dst=Y[t].copy(), borderMode=cv2.BORDER_TRANSPARENT
        )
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
