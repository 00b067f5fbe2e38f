"""The streaming detector of salient motion, and the methods that it runs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from mslab.equations import Array
from mslab.frames import checked, resize, to_grey, working_size
from mslab.motion.control import controlled_output, state_controllability
from mslab.motion.maps import distance_map, importance_map, sharpness_map
from mslab.motion.texture import identify

KEPT_PIXELS = 1280 * 720


@dataclass(frozen=True)
class MotionMethod:
    name: str = "SC"
    size: int = 128
    buffer: int = 11
    states: int = 10
    window: int = 8
    sigma: float = 3.5

    def describe(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self)}


SC = MotionMethod()
DEFAULT = replace(SC, name="default")


@dataclass(frozen=True, eq=False)
class MotionResult:
    index: int
    frame: Array  # the input frame, shrunk if it has more pixels than 1280x720
    size: tuple[int, ...]  # the input's (height, width)
    y: Array
    y_c: Array
    distance: Array
    sharpness: Array
    importance: Array

    @cached_property
    def map(self) -> Array:
        return resize(self.importance, self.size).clip(0, 1)


class MotionDetector:
    def __init__(self, method: MotionMethod = DEFAULT) -> None:
        self.method = method

    def run(self, frames: Iterable[Array]) -> Iterator[MotionResult]:
        m = self.method
        stream = (
            (i, resize(f, working_size(f.shape, KEPT_PIXELS)).copy(), f.shape[:2])
            for i, f in enumerate(checked(frames))
        )
        first = list(islice(stream, m.buffer))
        Y = np.array([resize(to_grey(f[1]), (m.size, m.size)) for f in first])
        for t, item in enumerate(first):
            yield MotionResult(*item, *_maps(Y, t, m))
        for item in stream:
            Y = np.concatenate([Y[1:], [resize(to_grey(item[1]), (m.size, m.size))]])
            yield MotionResult(*item, *_maps(Y, -1, m))


def _maps(Y: Array, t: int, m: MotionMethod) -> tuple[Array, Array, Array, Array, Array]:
    T = identify(Y, m.states)
    y_c = controlled_output(T, state_controllability(T.A, T.B, T.x), t).astype(np.float32)
    D, S = distance_map(Y[t], y_c), sharpness_map(y_c, m.window)
    return Y[t], y_c, D, S, importance_map(D, S, m.sigma)


def motion_saliency(image: Array, memory: dict[Any, Any]) -> Array:
    """A causal source of s for MODSM's (4)."""
    Y = memory["motion"] = [*memory.get("motion", [])[-10:], resize(to_grey(image), (128, 128))]
    return resize(_maps(np.array(Y), -1, DEFAULT)[-1], image.shape).clip(0, 1)
