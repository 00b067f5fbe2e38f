"""A lesson's footage: short, small and in memory, with or without ground truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mslab.bench.metrics import Counts, resize_labels
from mslab.course import panels, widgets
from mslab.data.video import Video, open_video
from mslab.equations import Array
from mslab.errors import InputError
from mslab.frames import resize, to_float, to_grey, to_rgb, working_size

MIN_FRAMES = 12  # the second paper fits a model to 11


@dataclass(frozen=True, repr=False)
class Clip:
    """Frames as (T, H, W, 3) float32 in [0, 1]. ``truth[t]`` is None where there are no labels."""

    name: str
    frames: Array
    truth: list[Array | None]  # (H, W): 1 moving, 0 still, -1 not scored

    def __len__(self) -> int:
        return len(self.frames)

    def __repr__(self) -> str:
        height, width = self.size
        labels = f"ground truth for {len(self.labelled)}" if self.labelled else "no ground truth"
        return f"{self.name}: {len(self)} frames of {width} x {height} pixels, {labels}"

    @property
    def size(self) -> tuple[int, ...]:
        return self.frames.shape[1:3]

    @cached_property
    def grey(self) -> Array:
        return np.array([to_grey(frame) for frame in self.frames])

    @property
    def labelled(self) -> list[int]:
        return [t for t, truth in enumerate(self.truth) if truth is not None]

    @cached_property
    def focus(self) -> int:
        """A frame worth showing: much moves in its middle half, and it is labelled if any is."""
        if self.labelled:
            moving = np.array([self.truth[t] for t in self.labelled]) == 1
        else:
            moving = np.abs(self.grey - np.median(self.grey, axis=0)) > 0.1
        quarter = self.size[1] // 4
        best = moving[:, :, quarter:-quarter].sum(axis=(1, 2)).argmax()
        return (self.labelled or range(len(self)))[best]

    def slider(self) -> Any:
        return widgets.slider("frame", range(len(self)), self.focus)

    def alarms(self, mask: Array, t: int, title: str) -> panels.Picture:
        """The false and missed alarms of a mask of frame t."""
        return panels.alarms(mask, self.truth[t], title, self.frames[t])

    def counts(self, masks: Sequence[Array] | Array | dict[int, Array]) -> Counts:
        """Pooled over the labelled frames. ``masks`` has one for every frame, or is {t: mask}."""
        counts = Counts()
        for t, mask in masks.items() if isinstance(masks, dict) else enumerate(masks):
            if (truth := self.truth[t]) is not None:
                counts.add(mask, truth)
        return counts

    def scored(self, title: str, masks: Sequence[Array] | Array | dict[int, Array]) -> str:
        """The title, with F1 added if the ground truth of these frames holds an object."""
        counts = self.counts(masks)
        return f"{title}: F₁ = {counts.f1:.2f}" if counts.tp + counts.fn else title


def load(
    source: Any, *, start: int = 0, length: int = 200, stride: int = 1, pixels: int = 160 * 128
) -> Clip:
    """Up to ``length`` frames of anything that ``mslab.open_video`` opens, at about ``pixels``.

    The stride gives way where the footage needs it: it shrinks to leave enough of a short clip,
    and grows to reach a benchmark's first labelled frame.
    """
    if stride < 1 or length < MIN_FRAMES:
        raise InputError(f"a clip needs stride >= 1 and length >= {MIN_FRAMES}: raise them")
    video = open_video(source, start=start)
    stride = min(stride, max(1, (video.length or 10**9) // MIN_FRAMES))
    first = min(video.labelled, default=0)
    stride = max(stride, first // length + 1)
    video = open_video(video, start=first % stride, stop=length * stride, step=stride)
    frames = [to_rgb(to_float(resize(f, working_size(f.shape, pixels)))) for f in video]
    if len(frames) < MIN_FRAMES:
        raise InputError(f"{video.name} gives {len(frames)} frames: a lesson needs {MIN_FRAMES}")
    truth = [_truth(video, t, frame.shape) for t, frame in enumerate(frames)]
    return Clip(video.name, np.array(frames), truth)


def _truth(video: Video, t: int, size: tuple[int, ...]) -> Array | None:
    """A small pixel is moving if most of what it covers is."""
    if t not in video.labels:
        return None
    truth = video.truth(t)
    moving = resize((truth == 1).astype(np.float32), size) >= 0.5
    return np.where(resize_labels(truth, size) < 0, -1, moving).astype(np.int8)
