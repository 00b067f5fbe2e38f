"""Where the benchmarks keep frames and ground truth, and what their labels mean."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from mslab.data.images import frame_numbers, in_order, list_images, read_image
from mslab.equations import Array
from mslab.errors import InputError

Labels = dict[int, Callable[[], Array]]  # from a frame's position to a reader of its ground truth
FRAME_FOLDERS = {"input": "cdnet", "in": "ucsd"}
CDNET_UNSCORED = (85, 170)  # outside the region of interest; on a blurred outline


def _child(folder: Path, *names: str) -> Path | None:
    """An entry by name, in any case: archives made on Windows are careless about it."""
    found = (p for p in folder.iterdir() if re.sub("[ _-]", "", p.name.lower()) in names)
    return min(found, default=None)


def find_layout(folder: Path) -> tuple[str, Path, list[Path], list[Path]]:
    """The layout's name, the sequence's folder, its frames, and its files of ground truth."""
    if folder.name.lower() in FRAME_FOLDERS and _child(folder.parent, "groundtruth"):
        folder = folder.parent
    inner, truth = _child(folder, *FRAME_FOLDERS), _child(folder, "groundtruth", "gt")
    masks = list_images(truth) if truth and truth.is_dir() else []
    images = list_images(folder)
    if inner and inner.is_dir() and (masks or all(p.stem.upper() == "ROI" for p in images)):
        layout = FRAME_FOLDERS[inner.name.lower()] if masks else "frames"
        return layout, folder, list_images(inner), masks
    if masks:
        return "i2r", folder, images, masks
    for layout, prefix in ("wallflower", "hand_segmented"), ("i2r", "gt_"):
        masks = [path for path in images if path.name.lower().startswith(prefix)]
        if 0 < len(masks) < len(images):
            return layout, folder, sorted(set(images) - set(masks)), masks
    above = folder.parent.parent
    for place in folder, folder.parent, above, above / "GT":
        if (mat := place / f"{folder.name}_GT.mat").is_file():
            return "ucsd", folder, images, [mat]
    return "frames", folder, images, []


def pair_labels(layout: str, folder: Path, numbers: list[int] | None, masks: list[Path]) -> Labels:
    """Pair ground truth with the frames of these numbers, within ``temporalROI.txt``."""
    if numbers is None:
        raise InputError(f"the frames in {folder} lack the numbers to pair masks by: number them")
    labels = (
        _from_mat(masks[0], numbers) if masks[0].suffix == ".mat" else _from_files(layout, masks)
    )
    shifted = any(list(labels) == [n + shift for n in numbers] for shift in (-1, 1))
    if shifted or not labels.keys() & numbers:
        raise InputError(
            f"{folder} has frames {numbers[0]}-{numbers[-1]} but masks "
            f"{min(labels)}-{max(labels)}: give each mask the number of its frame"
        )
    roi = _child(folder, "temporalroi.txt")
    first, last = read_roi(roi) if roi else (numbers[0], numbers[-1])
    paired = {i: labels[n] for i, n in enumerate(numbers) if n in labels and first <= n <= last}
    if not paired:
        raise InputError(f"{roi} gives frames {first}-{last}, of which none has a mask: correct it")
    return paired


def read_roi(path: Path) -> tuple[int, int]:
    """The numbers of the first and the last frame to score."""
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), errors="replace")
    found = re.fullmatch(r"\s*(\d+)(?:\s*[,;]\s*|\s+)(\d+)[\s\x1a]*", text)
    if not found:
        raise InputError(f"{path} holds {text[:40]!a}: write the first and last frame, as 470 1700")
    return int(found[1]), int(found[2])


def _from_files(layout: str, masks: list[Path]) -> Labels:
    masks = in_order(masks)
    numbers = frame_numbers(masks)
    if numbers is None:
        raise InputError(f"the masks in {masks[0].parent} lack their frames' numbers: number them")
    if layout != "cdnet":  # there, low values are labels of their own
        _check_levels(masks)
    return {n: partial(_read_truth, path, layout) for n, path in zip(numbers, masks, strict=True)}


def _check_levels(masks: list[Path]) -> None:
    """Masks that number their objects 1, 2, 3 would be read as empty."""
    top = 0
    for path in masks:
        if (top := max(top, read_image(path, clear_is_black=True).max())) > 127:
            return
    if top > 1:
        raise InputError(f"the masks in {path.parent} reach only {top}: save them as 0/1 or 0/255")


def _read_truth(path: Path, layout: str) -> Array:
    return to_truth(
        read_image(path, clear_is_black=True), CDNET_UNSCORED if layout == "cdnet" else ()
    )


def to_truth(mask: Array, unscored: tuple[int, ...] = ()) -> Array:
    """A mask in 0/1, 8 or 16 bits as ground truth: 1 moving, 0 still, -1 not scored."""
    if mask.ndim == 3:  # the brightest channel, so that a red mask counts
        mask = np.maximum(np.maximum(mask[..., 0], mask[..., 1]), mask[..., 2])
    top = mask.max()
    truth = (mask > (0.5 if top <= 1 else 127 if top <= 255 else 32767)).astype(np.int8)
    for label in unscored:
        truth[mask == label] = -1
    return truth


def _from_mat(path: Path, numbers: list[int]) -> Labels:
    """UCSD's own form: one array of (H, W, T), whose first mask belongs to frame 1."""
    from scipy.io import loadmat  # slow to import, and seldom needed

    try:
        (masks,) = (a for a in loadmat(path).values() if getattr(a, "ndim", 0) == 3 and a.size)
    except Exception as error:  # SciPy raises half a dozen kinds
        raise InputError(
            f"{path} does not hold one readable array of (H, W, T): save it from MATLAB with -v7"
        ) from error
    count = masks.shape[2]
    owners = numbers if count == len(numbers) else range(1, count + 1)
    return {n: partial(to_truth, masks[..., k]) for k, n in enumerate(owners)}
