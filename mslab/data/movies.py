"""Video files, through PyAV. FFmpeg passes over damage in silence, so its output is checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from mslab.equations import Array
from mslab.errors import InputError
from mslab.frames import check_size

TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would draw these as ANSI art
MATROSKA_SEGMENT = bytes.fromhex("18538067")  # holds the whole recording: what follows is a trailer


@contextmanager
def _video_stream(path: Path) -> Iterator[Any]:
    try:
        container = av.open(str(path.absolute()), metadata_errors="replace")
    except av.FFmpegError as error:
        raise InputError(
            f"{path} is not a video, or is damaged or truncated ({error.strerror}; 0 frames read): "
            "copy or export it again"
        ) from error
    with container:
        cover = av.stream.Disposition.attached_pic
        streams = [s for s in container.streams.video if not s.disposition & cover]
        if not streams or container.format.name in TEXT_FORMATS:
            raise InputError(f"{path} holds no video: pass a video file or a folder of frames")
        stream = max(streams, key=lambda s: s.width * s.height if s.codec_context else 0)
        if not stream.codec_context:
            raise InputError(f"{path} has an unknown codec: export it as H.264")
        if stream.width:
            check_size(stream.height, stream.width, str(path))
        try:
            yield stream
        except av.FFmpegError as error:
            raise InputError(
                f"{path} cannot be turned into RGB ({error.strerror}): export it as ordinary H.264"
            ) from error


def probe(path: Path) -> tuple[float | None, int | None, float]:
    """The header's frame rate and length, which may be wrong, and a pixel's width over height."""
    with _video_stream(path) as stream:
        rate = float(stream.average_rate or stream.guessed_rate or 0)
        length = stream.frames or round(rate * (stream.container.duration or 0) / av.time_base)
        aspect = float(stream.sample_aspect_ratio or 1)
        opening = list(islice(_decoded(stream), 2))
        if len(opening) < 2 or opening[1] is None:
            list(read_movie(path, slice(0, 2, 1)))  # if the cause is damage, this says so
            raise InputError(f"{path} is a still image: pass a video or a folder of frames")
        if opening[0] is not None and _orientation(opening[0])[0]:
            aspect = 1 / aspect
    return rate or None, length if length > 0 else None, aspect


def read_movie(path: Path, part: slice) -> Iterator[tuple[str, Array]]:
    """The chosen frames, upright, each with its name for messages."""
    with _video_stream(path) as stream:
        stream.thread_type, stream.thread_count = "AUTO", 2  # each thread holds frames in memory
        converter, orientation, count = VideoReformatter(), None, 0
        for frame in _decoded(stream):
            if frame is None or frame.is_corrupt:
                if count >= part.start:
                    raise _damaged(path, count, "truncated or damaged")
            elif count >= part.start and (count - part.start) % part.step == 0:
                orientation = orientation or _orientation(frame)
                yield f"frame {count} of {path}", _upright(_pixels(frame, converter), *orientation)
            count += 1
            if count == part.stop:
                return
        # A count in the header proves nothing by itself: many whole files have a wrong one.
        form = stream.container.format.name.split(",")[0]
        if _ends_early(path, form) and not (form == "avi" and count == stream.frames):
            raise _damaged(path, count, "truncated")
        if count == 0:
            raise InputError(f"{path} holds no frame that can be decoded: export it again")


def _damaged(path: Path, count: int, how: str) -> InputError:
    remedy = f", or use only those (--stop {count})" if count > 1 else ""
    return InputError(f"{path} is {how}, {count} frames were read: copy it again{remedy}")


def _decoded(stream: Any) -> Iterator[Any]:
    """The stream's frames, with None in place of each that is lost."""
    begun = False  # a recording of a live stream may open with frames that nothing can decode
    try:
        for packet in stream.container.demux(stream):
            if packet.size == 0 and packet.dts is not None:  # the camera dropped a frame
                continue
            begun = begun or packet.is_keyframe
            try:
                if not packet.is_corrupt:
                    yield from packet.decode()
                    continue
            except av.FFmpegError:
                if not begun:
                    continue
            yield from stream.decode(None)  # the good frames that the decoder still holds
            stream.codec_context.flush_buffers()
            yield None
    except av.FFmpegError:
        yield None


def _pixels(frame: Any, converter: VideoReformatter) -> Array:
    """Grey or RGB. A phone's 10 bits become 8, which is far quicker; a sensor's 12 or 16 stay."""
    deep = frame.format.components[0].bits > 10
    if frame.format.name.startswith("gray"):
        form = "gray16le" if deep else "gray"
    else:
        form = "rgb48le" if deep else "rgb24"
    return converter.reformat(frame, format=form).to_ndarray()


def _orientation(frame: Any) -> tuple[bool, int, int]:
    """From the display matrix: whether to transpose, then the direction of rows and columns."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(matrix, np.int32)[:5]
    turned = bool(abs(b) > abs(a))
    down, right = (b, c) if turned else (d, a)
    return turned, -1 if down < 0 else 1, -1 if right < 0 else 1


def _upright(pixels: Array, turned: bool, down: int, right: int) -> Array:
    return np.ascontiguousarray((pixels.swapaxes(0, 1) if turned else pixels)[::down, ::right])


def _ends_early(path: Path, form: str) -> bool:
    """Whether the file stops inside a block whose size the container has declared."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if form == "gif":
            file.seek(max(0, size - 64))
            return not file.read().rstrip(b"\0\r\n").endswith(b"\0;")
        if form == "mpegts":
            return all(size % packet for packet in (188, 192, 204))
        end = 0
        while end < size and (block := _block_size(file, form, size - end)):
            end = file.seek(end + block)
        return end > size


def _block_size(file: BinaryIO, form: str, left: int) -> int:
    """The bytes from here to the next block; 0 if unknown, as for a camera's own trailer."""
    head = file.read(16).ljust(16, b"\0")
    if form == "avi" and head[:4] == b"RIFF" and head[4:8] != b"\xff" * 4:
        return 8 + int.from_bytes(head[4:8], "little")
    if form == "mov" and head[4:8].isalpha():
        size = int.from_bytes(head[:4])
        size = int.from_bytes(head[8:]) if size == 1 else size
        return size if head[4:8].islower() else 0
    if form == "matroska" and head[0] >= 16:  # an id and a size, their lengths in leading zeros
        start = 9 - head[0].bit_length()
        length = 9 - head[start].bit_length()
        unknown = 2 ** (7 * length) - 1  # a live recording: go on to the blocks inside
        size = int.from_bytes(head[start : start + length]) & unknown
        if size == unknown:
            return start + length
        return max(start + length + size, left if head[:4] == MATROSKA_SEGMENT else 0)
    return 0
