"""Still images and folders of them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from ..datatypes import Array
from ..errors import InputError

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}
TONE_S = 2.0  # slow enough that the stages never see the scaling change between two frames
MIN_BAND = 128  # counts; stretching a narrower band would only magnify noise


def decode_image(data: Array, name: str, keep_depth: bool = False) -> Array:
    """The bytes of an image file as 8-bit BGR, or else with the file's own depth and colour."""
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR if keep_depth else cv2.IMREAD_COLOR
    try:
        image = cv2.imdecode(data, flags)
    except cv2.error:  # empty, or past OpenCV's limit on size
        image = None
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{name} is not a readable image of 8 or 16 bits")
    return image


def read_image(path: Path, keep_depth: bool = False) -> Array:
    """Decode an image file."""
    if not path.is_file():
        raise InputError(f"the image {path} does not exist")
    return decode_image(np.fromfile(path, np.uint8), str(path), keep_depth)


def as_bgr(image: Array) -> Array:
    """A grey, BGR or BGRA image as BGR."""
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if is_grey(image) else np.ascontiguousarray(image[..., :3])


def is_grey(image: Array) -> bool:
    """Whether an image has one channel."""
    return image.shape[2:] in ((), (1,))


class ToneMapper:
    """Brings a 16-bit video to 8 bits by stretching the band of values that it uses."""

    def __init__(self) -> None:
        self._band: Array | None = None
        self._stamp_s = 0.0

    def __call__(self, image: Array, stamp_s: float) -> Array:
        if image.dtype == np.uint8:
            return image
        step = max(1, min(image.shape[:2]) // 100)
        low, middle, high = np.percentile(image[::step, ::step], (0.2, 50, 99.8))
        # The margin keeps a hot or cold speck, which the percentiles miss, distinct from its background.
        band = (low + high) / 2 + np.array([-0.5, 0.5]) * max(1.2 * (high - low), MIN_BAND)
        elapsed_s, self._stamp_s = stamp_s - self._stamp_s, stamp_s
        # Start afresh when the scene has left the old band, as after a thermal camera recalibrates.
        if self._band is not None and elapsed_s >= 0 and self._band[0] < middle < self._band[1]:
            band += (self._band - band) * math.exp(-elapsed_s / TONE_S)
        self._band, gain = band, 255 / (band[1] - band[0])
        return cv2.addWeighted(image, gain, image, 0, -gain * band[0], dtype=cv2.CV_8U)


def images_in(folder: Path) -> list[Path]:
    """A folder's images, in order."""
    return naturally_sorted(
        path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."
    )


def naturally_sorted(paths: Iterable[Path]) -> list[Path]:
    """As a person would order them: 2 before 10, whatever the letter case."""
    return sorted(paths, key=lambda path: (_natural(path.name), path.name))


def _natural(name: str) -> list[int | str]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", name.casefold()))]
