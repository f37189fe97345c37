"""Stage 1: number each image, and reduce it once to what the later stages read."""

from __future__ import annotations

import math

import cv2
import numpy as np

from ..datatypes import Array, Frame
from ..errors import InputError

MIN_SIDE_PX = 32
MAX_SIDE_PX = 8192
THUMBNAIL_PX = 160
THUMBNAIL_STEP_PX = 16  # the scene labeller's coarsest stride


class FrameBuffer:
    """Turns grey, BGR or BGRA images into numbered frames."""

    def __init__(self) -> None:
        self._index = 0

    def __call__(self, image: Array, stamp_s: float) -> Frame:
        _check(image, stamp_s)
        self._index += 1
        # A copy either way: callers reuse their buffers, and later stages keep the past.
        grey = image.reshape(image.shape[:2]).copy() if _is_grey(image) else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        return Frame(self._index, float(stamp_s), grey, thumbnail_of(image))


def thumbnail_of(image: Array) -> Array:
    """A small BGR copy in the size that the scene labeller reads."""
    steps = THUMBNAIL_PX / THUMBNAIL_STEP_PX / max(image.shape[:2])
    height, width = (max(1, round(side * steps)) * THUMBNAIL_STEP_PX for side in image.shape[:2])
    # Averaging every source pixel would cost ten times as much as averaging these samples.
    small = cv2.resize(cv2.resize(image, (2 * width, 2 * height)), (width, height), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(small, cv2.COLOR_GRAY2BGR) if _is_grey(image) else np.ascontiguousarray(small[..., :3])


def _is_grey(image: Array) -> bool:
    return image.shape[2:] in ((), (1,))


def _check(image: Array, stamp_s: float) -> None:
    if not isinstance(image, np.ndarray):
        raise InputError(f"an image must be a NumPy array, not {type(image).__name__}")
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"an image must be 8-bit grey, BGR or BGRA, not {image.dtype} of shape {image.shape}")
    height, width = image.shape[:2]
    if min(width, height) < MIN_SIDE_PX or max(width, height) > MAX_SIDE_PX:
        raise InputError(f"an image's sides must be {MIN_SIDE_PX} to {MAX_SIDE_PX} px, not {width}x{height}")
    if not math.isfinite(stamp_s):
        raise InputError(f"an image's time must be a finite number of seconds, not {stamp_s}")
