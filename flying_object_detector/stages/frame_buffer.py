"""Stage 1: number each image, and reduce it once to what the later stages read."""

from __future__ import annotations

import math
from pathlib import Path

import cv2
import numpy as np

from ..datatypes import BLANK, FROZEN, LOOKING, Array, Frame
from ..errors import InputError
from ..io.images import ToneMapper, as_bgr, is_grey, read_image
from ..lens import Lens, mounting
from ..settings import Settings

MIN_SIDE_PX = 32
MAX_SIDE_PX = 8192
THUMBNAIL_PX = 160
THUMBNAIL_STEP_PX = 16  # the scene labeller's coarsest stride
MASK_PX = 320
BLACK = 24  # a capped lens reads up to this, with noise and video's raised black level
MIN_CONTRAST = 3
FEW_ROWS = slice(None, None, 64)  # which nearly always settle a question about the whole image


class FrameBuffer:
    """Turns grey, BGR or BGRA images into numbered frames, and notices when the camera has stopped seeing."""

    def __init__(self, settings: Settings, thumbnail_px: int = THUMBNAIL_PX) -> None:
        self.settings, self._thumbnail_px = settings, thumbnail_px
        self._visible = _read_mask(settings.mask) if settings.mask else None
        self._to_eight_bits = ToneMapper()
        self._index, self._changed_s = 0, 0.0
        self._last_grey: Array = np.empty(0)

    def __call__(self, image: Array, stamp_s: float, lens: Lens | None = None, attitude: Array | None = None) -> Frame:
        """`attitude` is the rotation from the vehicle's axes to fixed ones, when the image was taken."""
        _check(image, stamp_s)
        image, (height, width) = self._to_eight_bits(image, stamp_s), image.shape[:2]
        if (
            self._visible is not None
            and abs(math.log(self._visible.shape[1] / self._visible.shape[0] * height / width)) > 0.05
        ):
            raise InputError(f"the mask {self.settings.mask} is not the shape of the {width}x{height} images")
        # A copy either way: callers reuse their buffers, and later stages keep the past.
        grey = image.reshape(height, width).copy() if is_grey(image) else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        lens = lens.fitted(width, height) if lens else None
        if not lens and self.settings.hfov_deg:
            lens = Lens.of_view(self.settings.hfov_deg, width, height)
        orientation = None if attitude is None else attitude @ mounting(self.settings)
        self._index += 1
        view, thumbnail = self._view(grey, stamp_s), thumbnail_of(image, self._thumbnail_px)
        return Frame(self._index, float(stamp_s), grey, thumbnail, view, self._visible, lens, orientation)

    def _view(self, grey: Array, stamp_s: float) -> str:
        # Even a still scene changes a little from frame to frame, unless the camera has hung.
        if stamp_s < self._changed_s or not all(
            np.array_equal(grey[rows], self._last_grey[rows]) for rows in (FEW_ROWS, slice(None))
        ):
            self._last_grey, self._changed_s = grey, stamp_s
        if _blank(grey[FEW_ROWS]) and _blank(grey):
            return BLANK
        return FROZEN if stamp_s - self._changed_s > self.settings.max_gap_s else LOOKING


def _blank(grey: Array) -> bool:
    darkest, brightest, _, _ = cv2.minMaxLoc(grey)
    return bool(brightest < BLACK or brightest - darkest < MIN_CONTRAST)


def _read_mask(name: str) -> Array:
    blocked = (read_image(Path(name).expanduser()).max(2) < 128).astype(np.float32)
    scale = min(1.0, MASK_PX / max(blocked.shape))
    visible = cv2.resize(blocked, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) == 0
    if not visible.any():
        raise InputError(f"the mask {name} hides the whole view: it must be white where the camera can see")
    return visible


def thumbnail_of(image: Array, long_side_px: int = THUMBNAIL_PX) -> Array:
    """A small BGR copy in the size that the scene labeller reads."""
    steps = long_side_px / THUMBNAIL_STEP_PX / max(image.shape[:2])
    height, width = (max(1, round(side * steps)) * THUMBNAIL_STEP_PX for side in image.shape[:2])
    # Averaging every source pixel would cost ten times as much as averaging these samples.
    small = cv2.resize(cv2.resize(image, (2 * width, 2 * height)), (width, height), interpolation=cv2.INTER_AREA)
    return as_bgr(small)


def _check(image: Array, stamp_s: float) -> None:
    if not isinstance(image, np.ndarray):
        raise InputError(f"an image must be a NumPy array, not {type(image).__name__}")
    if image.dtype not in (np.uint8, np.uint16) or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"an image must be 8- or 16-bit grey, BGR or BGRA, not {image.dtype} of shape {image.shape}")
    height, width = image.shape[:2]
    if min(width, height) < MIN_SIDE_PX or max(width, height) > MAX_SIDE_PX:
        raise InputError(f"an image's sides must be {MIN_SIDE_PX} to {MAX_SIDE_PX} px, not {width}x{height}")
    if not math.isfinite(stamp_s):
        raise InputError(f"an image's time must be a finite number of seconds, not {stamp_s}")
