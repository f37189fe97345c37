"""Bodies built of convex parts, and their pictures from any side."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..datatypes import Array
from .sprites import Sprite

Point = Sequence[float]  # forward, left, up
MAX_PICTURE_PX = 320
MIN_OUTLINED_OPACITY = 0.3  # fainter parts, such as a spinning rotor, are outside the object's box

_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
_HEIGHTS = np.linspace(-1, 1, 28)
_TURNS = np.arange(28) * math.pi * (3 - math.sqrt(5))
_SPHERE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS), _HEIGHTS])
_SPHERE[:, :2] *= np.sqrt(1 - _HEIGHTS**2)[:, None]


class Part(NamedTuple):
    """A convex part: the hull of its points."""

    points: Array
    tone: float  # grey level
    opacity: float = 1.0


def block(centre: Point, half_sides: Point, tone: float, opacity: float = 1.0) -> Part:
    """A box along the body's axes."""
    return Part(_CORNERS * half_sides + centre, tone, opacity)


def ball(centre: Point, radii: Point, tone: float, opacity: float = 1.0) -> Part:
    """An ellipsoid."""
    return Part(_SPHERE * radii + centre, tone, opacity)


def strut(start: Point, end: Point, half_start: Point | float, half_end: Point | float, tone: float) -> Part:
    """A tapering bar or wing between two boxes."""
    return Part(np.vstack([_CORNERS * half_start + start, _CORNERS * half_end + end]), tone)


def mirrored(*parts: Part) -> list[Part]:
    """The parts, and their twins on the other side."""
    return [*parts, *(part._replace(points=part.points * (1, -1, 1)) for part in parts)]


def picture(parts: list[Part], to_camera: Array, px_per_unit: float, shading: float = 0.3) -> Sprite:
    """A body seen from afar, lit from above. The picture is coarser than asked if it would be very large."""
    ends = np.cumsum([len(part.points) for part in parts])
    points = np.vstack([part.points for part in parts]) @ to_camera.T
    points *= min(px_per_unit, MAX_PICTURE_PX / max(np.ptp(points[:, :2], axis=0).max(), 1e-6))
    points[:, :2] += 2 - points[:, :2].min(0)
    width, height = (points[:, :2].max(0) + 3).astype(int).tolist()
    layers, placed = np.zeros((height, width, 2), np.float32), np.split(points.astype(np.float32), ends[:-1])
    order = sorted(range(len(parts)), key=lambda number: (parts[number].opacity == 1, -placed[number][:, 2].mean()))
    for number in order:
        hull = cv2.convexHull((placed[number][:, :2] * 16).astype(np.int32))
        _, tone, opacity = parts[number]
        cv2.fillConvexPoly(layers, hull, (tone * opacity, opacity), shift=4)
    layers[..., 0] *= np.linspace(1 + shading, 1 - shading, height, dtype=np.float32)[:, None]
    solid = [seen[:, :2] for seen, part in zip(placed, parts, strict=True) if part.opacity >= MIN_OUTLINED_OPACITY]
    return Sprite(layers, cv2.convexHull(np.vstack(solid))[:, 0].astype(float))
