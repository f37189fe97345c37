"""Video files and image folders, read as timed images; and writing video."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from ..datatypes import Array
from ..errors import InputError
from ..lens import Lens
from .images import ToneMapper, as_bgr, images_in, read_image

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # a failure is reported once, in our words
if hasattr(cv2.utils, "logging"):
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".ts", ".mts", ".wmv"}
DEFAULT_FPS = 30.0
FPS_LIMITS = (0.1, 1000.0)
_TEXT_CODEC = int.from_bytes(b"ansi", "little")  # FFmpeg "plays" a text file by drawing it

log = logging.getLogger(__name__)


class Picture(NamedTuple):
    """One image of any input, with whatever the input knows about it."""

    image: Array
    stamp_s: float
    lens: Lens | None = None
    header: Any = None  # the image's own, if it comes from a bag


class Recording:
    """A video file or an image folder. Iterating gives each BGR image with its time in seconds from the start."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        """`fps` replaces a video's own times, and times an image folder."""
        if fps is not None and not FPS_LIMITS[0] <= fps <= FPS_LIMITS[1]:
            raise InputError(f"the frame rate must be from {FPS_LIMITS[0]:g} to {FPS_LIMITS[1]:g} Hz, not {fps:g}")
        if not path.exists():
            raise InputError(f"{path} does not exist")
        self.path, self._own_times = path, fps is None
        self.name = name_of(path)
        if path.is_dir():
            self._images = images_in(path)
            if not self._images:
                raise InputError(f"{path} holds no images")
            self.fps, self.frames = fps or DEFAULT_FPS, len(self._images)
            self.height, self.width = read_image(self._images[0]).shape[:2]
            return
        capture = self._open()
        readable, image = capture.read()
        if not readable or capture.get(cv2.CAP_PROP_FOURCC) == _TEXT_CODEC:
            raise InputError(f"{path} is not a readable video")
        stated = capture.get(cv2.CAP_PROP_FPS)
        self.fps = fps or (stated if math.isfinite(stated) and stated > 0 else DEFAULT_FPS)
        self.frames = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))  # as the file states it; 0 if it does not
        self.height, self.width = image.shape[:2]

    def __iter__(self) -> Iterator[tuple[Array, float]]:
        return self.starting_at(0)

    def pictures(self) -> Iterator[Picture]:
        """Every image, with a warning if a video ends long before it says it does."""
        count, stamp_s = 0, 0.0
        for image, stamp_s in self:
            count += 1
            yield Picture(image, stamp_s)
        # Some containers only estimate their length, from a nominal frame rate.
        if count < 0.97 * self.frames - 2 and not (self._own_times and stamp_s > 0.97 * self.frames / self.fps):
            log.warning("%s ends after %d of its %d frames: it is truncated or damaged", self.path, count, self.frames)

    def starting_at(self, first: int) -> Iterator[tuple[Array, float]]:
        """The images from this one on, counted from 0."""
        if self.path.is_dir():
            to_eight_bits = ToneMapper()
            for number, path in enumerate(self._images[first:], first):
                yield as_bgr(to_eight_bits(read_image(path, keep_depth=True), number / self.fps)), number / self.fps
            return
        capture, number, last_s = self._open(), first, -math.inf
        if first:
            capture.set(cv2.CAP_PROP_POS_FRAMES, first)
        while (image := capture.read()[1]) is not None:
            stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 if self._own_times else number / self.fps
            last_s = stamp_s if stamp_s > last_s else last_s + 1 / self.fps  # raw streams carry no times
            yield image, last_s
            number += 1

    def _open(self) -> cv2.VideoCapture:
        # An absolute path can never be taken for one of FFmpeg's network protocols.
        threads = [cv2.CAP_PROP_N_THREADS, cv2.getNumThreads()] if hasattr(cv2, "CAP_PROP_N_THREADS") else []
        capture = cv2.VideoCapture(str(self.path.resolve()), cv2.CAP_FFMPEG, threads)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        return capture


def name_of(path: Path) -> str:
    """What an input's results are called. A MOTChallenge sequence keeps its frames in `NAME/img1`."""
    if not path.is_dir():
        return path.stem
    folder = Path(os.path.abspath(path))
    return folder.parent.name if folder.name == "img1" else folder.name


def recordings_under(folder: Path) -> list[Path]:
    """Every video file in a folder, at any depth, and every folder in it that holds images and no videos."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name[0] != "."]
        videos = [
            Path(parent, name) for name in names if Path(name).suffix.lower() in VIDEO_SUFFIXES and name[0] != "."
        ]
        found += videos or [Path(parent)] * bool(images_in(Path(parent)))
    if not found:
        raise InputError(f"{folder} holds no video files or image folders")
    return sorted(found)


class VideoWriter:
    """Writes MPEG-4 video in the size of the first image."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path, self._fps = path, fps
        self._writer: cv2.VideoWriter | None = None
        self._size = (0, 0)

    def write(self, image: Array) -> None:
        """Add one BGR image."""
        if self._writer is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._size = (image.shape[1], image.shape[0])
            codec, path = cv2.VideoWriter.fourcc(*"mp4v"), str(self._path.resolve())
            self._writer = cv2.VideoWriter(path, cv2.CAP_FFMPEG, codec, self._fps, self._size)
            if not self._writer.isOpened():
                raise InputError(
                    f"cannot write a video to {self._path}; it must be a writable .mp4, .avi, .mkv or .mov"
                )
        self._writer.write(image if image.shape[1::-1] == self._size else cv2.resize(image, self._size))

    def close(self) -> None:
        """Finish the file."""
        if self._writer:
            self._writer.release()
