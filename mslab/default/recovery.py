"""Steps that mend the default's background when it is wrong, faster than learning could."""

from dataclasses import replace

import cv2
import numpy as np

from mslab.default import cues
from mslab.default.filters import local_max, local_mean, local_min
from mslab.equations import Array
from mslab.modsm.frame import Frame, Model
from mslab.modsm.method import Method


def is_black(y: Array) -> bool:
    return bool(local_mean(y, 3).max() < 0.04)


def blackout(frame: Frame) -> Frame:
    """A black frame shows nothing, so the background stands in for it."""
    if not is_black(frame.o[0]):
        return frame
    return replace(frame, seen=replace(frame.seen, o=frame.model.mean))


def displacement(y: Array, reference: Array) -> tuple[int, int]:
    """The whole pixels (down, right) by which to roll ``reference`` so that it matches ``y``."""

    def misfit(
        shift: tuple[int, int],
    ) -> float:  # capped: area counts, contrast does not
        return float(np.minimum(np.abs(np.roll(reference, shift, (0, 1)) - y), 0.08).mean())

    (right, down), _ = cv2.phaseCorrelate(reference, y)
    shift = round(np.nan_to_num(down)), round(np.nan_to_num(right))
    return shift if any(shift) and misfit(shift) < 0.9 * misfit((0, 0)) else (0, 0)


def camera(frame: Frame) -> Frame:
    """Follow a shaking or panning camera by moving the model. What comes into view is taken in."""
    model = frame.model
    shift = displacement(frame.o[0], model.mean[0])
    if not any(shift):
        return frame

    def moved(planes: Array) -> Array:
        return np.roll(planes, shift, (-2, -1))

    known = np.zeros(frame.shape, bool)
    known[tuple(slice(s, None) if s >= 0 else slice(s) for s in shift)] = True
    U = moved(model.U.T.reshape(-1, *frame.o.shape)).reshape(model.U.T.shape).T
    mean = np.where(known, moved(model.mean), frame.o)
    return replace(frame, model=replace(model, mean=mean, U=U, variance=moved(model.variance)))


def common_gain(y: Array, reference: Array, free: Array | bool = True) -> float:
    """The median ratio of brightness over pixels that are ``free``, and neither black nor white."""
    usable = free & (np.minimum(y, reference) > 0.02) & (np.maximum(y, reference) < 0.97)
    if usable.mean() < 0.1:
        return 1.0
    return float(np.median(y[usable][::7] / reference[usable][::7]))


def exposure(frame: Frame) -> Frame:
    """Follow the camera's exposure, as the last frame's background pixels show it."""
    mean = frame.model.mean
    k = common_gain(frame.o[0], mean[0], frame.previous_b > 0.5)
    return replace(frame, model=replace(frame.model, mean=k * mean))


def absorb(frame: Frame, where: Array) -> Model:
    """The model, with this frame as its background at these pixels."""
    if not where.any():
        return frame.model
    return replace(frame.model, mean=frame.model.mean - where * frame.residual)


def ghostly(frame: Frame, found: Array) -> Array:
    """True on each found region whose outline is sharper in the background than in the frame.

    An object's outline is in the frame. A ghost's is in the model, which still shows what left.
    """
    count, regions = cv2.connectedComponents(local_max(found, 3))
    outline = np.flatnonzero(found > local_min(found, 3))

    def sharpness(planes: Array) -> Array:
        steps = np.stack([(local_max(p, 3) - local_min(p, 3)).take(outline) for p in planes])
        return np.bincount(regions.take(outline), np.sqrt(cues.contrast(steps)), count)

    return (sharpness(frame.o) < 0.9 * sharpness(frame.background)).take(np.asarray(regions, int))


def ghosts(frame: Frame, b: Array, method: Method) -> Model:
    """Absorb foreground that keeps still: a ghost after 20 frames, anything else after 2000."""
    y, found, memory = frame.o[0], (b < 0.5).astype(np.uint8), frame.memory
    recent = memory.get("recent", y)
    memory["recent"] = recent + 0.2 * (y - recent)
    still = local_mean((y - recent) ** 2 / cues.noise(frame)[0], 3) < 4
    memory["doubtful"] = found & memory.get("doubtful", 0)  # set by `relight`
    rate = np.maximum(ghostly(frame, found) | memory["doubtful"], np.float32(0.01))
    memory["age"] = found * np.maximum(memory.get("age", 0) + np.where(still, rate, -1), 0)
    return absorb(frame, local_max(memory["age"], 3) > 20)


def relight(frame: Frame, b: Array, method: Method) -> Model:
    """When much of the picture changes but keeps its pattern, take the new light in at once.

    Objects are left out. One that was not standing there before may be the lamp itself, so it is
    marked as doubtful, and goes like a ghost if it keeps still.
    """
    changed = cues.surprise(frame) > 0.5
    same = cues.correlation(frame)
    if changed.mean() < 0.25 or np.mean(same[changed] > 0.7) < 0.5:
        return frame.model
    standing = frame.memory.get("age", np.zeros_like(b)) > 0.1
    kept = local_max((standing | (b < 0.5) & (same < 0.3)).astype(np.uint8), 5)
    frame.memory["doubtful"] = kept > local_max(standing.astype(np.uint8), 5)
    return absorb(frame, kept == 0)


def restart(frame: Frame, b: Array, method: Method) -> Model:
    """Start again after ten frames with foreground nearly everywhere, as after a cut.

    The frame serves as the background until there are enough new frames to train on.
    """
    memory = frame.memory
    everywhere = np.sum(cv2.resize(b, (4, 4), interpolation=cv2.INTER_AREA) < 0.8) >= 14
    memory["lost"] = memory.get("lost", 0) + 1 if everywhere else 0
    if memory["lost"] >= 10 or (everywhere and is_black(frame.model.mean[0])):
        memory["training"] = []
        return absorb(frame, np.array(True))
    if "training" in memory:
        memory["training"].append(frame.seen)
        if len(memory["training"]) >= method.training / 2:
            return method.start(memory.pop("training"), method)
    return frame.model
