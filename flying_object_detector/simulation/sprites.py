"""Small translucent pictures, and laying them into a frame as a lens and a shutter would."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..datatypes import Array

SUPERSAMPLING = 2
MAX_SUPERSAMPLED_PX = 48  # a larger sprite's edges are smooth enough without


@dataclass(frozen=True)
class Sprite:
    """A grey picture with an opacity."""

    layers: Array  # (height, width, 2) float32: grey level times opacity, and opacity
    outline: Array  # points whose bounding box is the object's, under any rotation

    @cached_property
    def length(self) -> float:
        """The longer side of the object's box."""
        return float(np.ptp(self.outline, axis=0).max())

    def toned(self, level: float, gain: float) -> Sprite:
        """A copy with this mean grey level, and its shading multiplied."""
        weighted, alpha = self.layers[..., 0], self.layers[..., 1]
        mean = weighted.sum() / max(alpha.sum(), 1e-6)
        weighted = np.clip(gain * weighted + (level - gain * mean) * alpha, 0, 300 * alpha)
        return Sprite(np.dstack([weighted, alpha]).astype(np.float32), self.outline)

    def faded(self, opacity: float) -> Sprite:
        """A copy as seen through haze."""
        return Sprite(self.layers * np.float32(opacity), self.outline)


def rotation(angle: float) -> Array:
    """The 2x2 matrix that turns by this many radians, clockwise on screen."""
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def paste(
    image: Array,
    sprite: Sprite,
    centre: Array,
    linear: Array,
    blur_px: float = 0.0,
    smear: Array | None = None,
    tint: Array | None = None,
) -> tuple[Array, float]:
    """Draw a sprite in place, its box centred on a point after the 2x2 map `linear`.

    `smear` is its travel while the shutter is open; `tint` colours it in a BGR image. Returns the box's
    width and height, and how plainly the sprite shows: the root sum of squares of the change in grey levels.
    """
    outline = sprite.outline @ linear.T
    low, high = outline.min(0), outline.max(0)
    size, travel = high - low, 0.0 if smear is None else math.hypot(*smear)
    reach = size / 2 + 2 + 2 * blur_px + travel / 2 + 0.1 * size.max()
    left, top = np.maximum(centre - reach, 0).astype(int).tolist()
    right, bottom = np.minimum(centre + reach + 1, image.shape[1::-1]).astype(int).tolist()
    if right <= left or bottom <= top:
        return size, 0.0
    fine = SUPERSAMPLING if size.max() < MAX_SUPERSAMPLED_PX else 1
    shift = (centre - (low + high) / 2 - (left, top) + 0.5) * fine - 0.5
    layers = _warped(sprite.layers, linear * fine, shift, ((right - left) * fine, (bottom - top) * fine))
    if fine > 1:
        layers = cv2.resize(layers, (right - left, bottom - top), interpolation=cv2.INTER_AREA)
    if smear is not None and travel > 1.5:
        layers = cv2.filter2D(layers, -1, _streak(smear), borderType=cv2.BORDER_CONSTANT)
    if blur_px > 0.3:
        layers = cv2.GaussianBlur(layers, (0, 0), blur_px)
    behind = image[top:bottom, left:right]
    weighted, alpha = (layers[..., 0], layers[..., 1]) if image.ndim == 2 else (layers[..., :1], layers[..., 1:])
    mixed = (behind * (1 - alpha) + (weighted if tint is None else weighted * tint) + 0.5).clip(0, 255).astype(np.uint8)
    salience = cv2.norm(mixed, behind)
    behind[:] = mixed
    return size, salience


def _warped(layers: Array, linear: Array, shift: Array, size: tuple[int, int]) -> Array:
    scale = math.sqrt(abs(linear[0, 0] * linear[1, 1] - linear[0, 1] * linear[1, 0]))
    if scale < 0.7:  # average first, or thin wings would flicker
        before = np.array(layers.shape[1::-1])
        after = np.ceil(before * scale).astype(int)
        layers = cv2.resize(layers, tuple(after.tolist()), interpolation=cv2.INTER_AREA)
        shift, linear = shift + linear @ ((before / after - 1) / 2), linear * (before / after)
    return cv2.warpAffine(layers, np.column_stack([linear, shift]), size)


def _streak(smear: Array) -> Array:
    radius = math.ceil(np.abs(smear).max() / 2)
    kernel = np.zeros((2 * radius + 1, 2 * radius + 1), np.float32)
    x, y = np.rint(radius + np.linspace(-0.5, 0.5, 4 * radius + 1)[:, None] * smear).astype(int).T
    np.add.at(kernel, (y, x), 1 / len(x))
    return kernel
