"""Image files: their pixels, and their order in a folder."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from natsort import natsort_keygen, ns
from PIL import Image, ImageOps

from mslab.equations import Array
from mslab.errors import InputError
from mslab.frames import check_size

SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
RARE = (".avif", ".gif", ".heic", ".jfif", ".jp2", ".tga")  # frames only if numbered


def read_image(path: Path, clear_is_black: bool = False) -> Array:
    """The pixels, upright and at their full depth: (H, W) or RGB. A frame's alpha is ignored."""
    try:
        with Image.open(path) as image:
            check_size(image.height, image.width, str(path))
            if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:  # MPO: a camera's JPEG
                raise InputError(f"{path} holds several images: save each as a file of its own")
            if re.search(";16[BLN]|65535", str([tile[3] for tile in image.tile])):
                return _read_16_bits(path)
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode == "F" or image.mode.startswith("I"):
                pixels = np.array(image)
                return pixels.astype(np.uint16) if image.format == "PPM" else pixels
            if clear_is_black and image.has_transparency_data:  # a mask painted on a clear layer
                pixels = np.array(image.convert("RGBA"))
                return pixels[..., :3] * (pixels[..., 3:] > 0)
            image.info.pop("transparency", None)
            mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
            return np.array(image if image.mode == mode else image.convert(mode))
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, cv2.error, Image.DecompressionBombError) as error:
        cause = str(error).strip().split(" '")[0]
        raise InputError(f"{path} is unreadable ({cause}): replace or remove it") from error


def _read_16_bits(path: Path) -> Array:
    """Pillow would keep only the high byte of 16-bit colour."""
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if pixels is None:
        raise OSError("damaged 16-bit image")
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def read_images(paths: Sequence[Path], part: slice) -> Iterator[tuple[str, Array]]:
    """The chosen images, each with its name for messages."""
    return ((str(path), read_image(path)) for path in paths[part])


def list_images(folder: Path) -> list[Path]:
    """The images in a folder, hidden files left out."""
    return [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in (SUFFIXES + RARE if re.search(r"\d", path.stem) else SUFFIXES)
        and not (path.name.startswith(".") or path.is_dir())
    ]


def in_order(paths: list[Path]) -> list[Path]:
    """Sort one series of images by the numbers in their names, or say why that is unsafe."""
    natural = natsort_keygen(alg=ns.IGNORECASE)
    keys = {path: natural(path.stem) for path in paths}
    paths = sorted(paths, key=keys.__getitem__)
    for a, b in zip(paths, paths[1:], strict=False):
        if keys[a] == keys[b]:
            raise InputError(f"{a} and {b.name} have the same number: keep one of them")

    series = [key[::2] if len(key) > 1 else None for key in keys.values()]  # the words of a name
    usual, count = Counter(series).most_common(1)[0] if series else (None, 0)
    if len(paths) > count > len(paths) / 10 and count > 1:  # all unlike: names that hold a hash
        named = dict(zip(series, keys, strict=True))
        odd = next(path for words, path in named.items() if words != usual)
        raise InputError(f"{odd} is named unlike {named[usual].name}: keep one series in a folder")

    if _order_in_doubt(paths):
        raise InputError(
            f"the numbers in names like {paths[-1]} leave the order in doubt: "
            "rename the files so that each has one whole number"
        )
    return paths


def _order_in_doubt(paths: list[Path]) -> bool:
    """Whether another fair reading of the names would sort them differently."""
    counters = [c for c in _columns(paths) if sorted(c) == list(range(min(c), min(c) + len(c)))]
    counters = [c for c in counters if (min(c), len(c)) != (0, 60)]  # a clock's seconds wrap round
    if len(paths) > 2 and counters and all(c != sorted(c) for c in counters):  # id83_frame1
        return True
    if not any(re.search(r"\d\.\d", path.stem) for path in paths):
        return False
    values = list(map(natsort_keygen(alg=ns.IGNORECASE | ns.FLOAT), (p.stem for p in paths)))
    return len(set(values)) == len(values) and values != sorted(values)  # .5 before or after .25?


def frame_numbers(paths: list[Path]) -> list[int] | None:
    """The last number in the names that rises from each file to the next, if there is one."""
    return next((column for column in _columns(paths) if column == sorted(set(column))), None)


def _columns(paths: list[Path]) -> list[list[int]]:
    """The last number of every name, then the last but one, and so on."""
    rows = [[int(digits) for digits in re.findall(r"\d+", path.stem)][::-1] for path in paths]
    return [list(column) for column in zip(*rows, strict=False)]
