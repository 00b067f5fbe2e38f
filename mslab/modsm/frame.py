"""What a run knows: the background model, and the context of the frame in hand.

Pictures are (H, W, 3) RGB. The mathematics holds colour as planes, (channels, H, W), so that
an (H, W) map such as b multiplies every channel.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from mslab.equations import Array
from mslab.saliency import superpixels

T = TypeVar("T")


@dataclass(frozen=True)
class Model:
    """What has been learnt so far. A step returns a new one."""

    mean: Array  # (channels, H, W), taken from each frame before the subspace sees it
    U: Array  # (channels * H * W, rank), orthonormal columns
    variance: Any  # of the noise: one number, or one for each entry of `mean`
    beta: float
    alpha: float = 0.0


@dataclass(frozen=True)
class Observation:
    """One frame at the working size, before any model has looked at it."""

    image: Array  # (H, W, 3), float32 in [0, 1]
    o: Array  # its planes
    saliency: Callable[[], Array]  # computes the map when first called


@dataclass(frozen=True)
class Frame:
    """All that a term or a step may read."""

    index: int
    seen: Observation
    model: Model
    previous_b: Array  # all ones at the first frame
    memory: dict[Any, Any] = field(default_factory=dict)  # lasts for one run; anyone may write
    v: Array = field(default_factory=lambda: np.zeros(0))  # set by the v-step

    @property
    def image(self) -> Array:
        return self.seen.image

    @property
    def o(self) -> Array:
        return self.seen.o

    @property
    def saliency(self) -> Array:
        return self.seen.saliency()

    @property
    def beta(self) -> float:
        return self.model.beta

    @property
    def shape(self) -> tuple[int, ...]:
        return self.previous_b.shape

    @cached_property
    def centred(self) -> Array:
        """The paper's vector o: all planes, less the mean, flattened."""
        return (self.o - self.model.mean).ravel()

    @cached_property
    def background(self) -> Array:
        """Uv with the mean put back, as planes."""
        return self.model.mean + (self.model.U @ self.v).reshape(self.o.shape)

    @cached_property
    def residual(self) -> Array:
        """Uv - o, as planes."""
        return self.background - self.o

    @cached_property
    def superpixels(self) -> Array:
        """(H, W) labels 0, 1, ... of small regions of even colour."""
        return superpixels(self.image)

    def given(self, model: Model) -> "Frame":
        """This frame with a newer model. The background and residual stay those that b saw."""
        frame = copy(self)
        vars(frame).update(model=model, background=self.background, residual=self.residual)
        vars(frame).pop("centred", None)
        return frame


def once_a_frame(function: Callable[[Frame], T]) -> Callable[[Frame], T]:
    """Keep a function's result on the frame, so that several terms can share the work."""

    @wraps(function)
    def shared(frame: Frame) -> T:
        kept = vars(frame).setdefault("_kept", {})
        if function not in kept:
            kept[function] = function(frame)
        return kept[function]

    return shared
