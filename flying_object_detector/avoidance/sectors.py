"""Obstacle distances all around the vehicle, in level bins that run clockwise from its nose.

A bin holds metres, infinity where it is known to be clear, or NaN where nothing is known.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from ..datatypes import Array, Track
from ..lens import Lens, bearing_of
from .traffic import cautious_range_m, direction_of

BINS = 72
BIN_RAD = 2 * math.pi / BINS
_CENTRES = np.arange(BINS) * BIN_RAD


def unknown_sectors() -> Array:
    """Bins of which nothing is known."""
    return np.full(BINS, np.nan)


def sectors_in_view(lens: Lens, camera_to_level: Array) -> Array:
    """Which bins have their level direction in the image, from edge to edge."""
    along, corners = np.linspace(0, 1, 12, endpoint=False)[:, None], np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    border = np.vstack([corners[side] + along * (corners[side + 1] - corners[side]) for side in range(4)])
    outline = np.array([bearing_of(ray) for ray in lens.rays(border * (lens.width, lens.height) - 0.5)], np.float32)
    edges = _CENTRES - BIN_RAD / 2
    rays = np.column_stack([np.cos(edges), -np.sin(edges), np.zeros(BINS)]) @ camera_to_level
    seen = np.array([cv2.pointPolygonTest(outline, bearing_of(ray), False) > 0 for ray in rays])
    return seen & np.roll(seen, -1)


def lidar_sectors(ranges: Array, angle_min: float, angle_increment: float, range_min: float, range_max: float) -> Array:
    """From a ROS laser scan, whose angles run anticlockwise. Each bin takes its nearest beam."""
    ranges = np.where(np.isneginf(ranges), range_min, ranges)  # too near to measure
    ranges = np.where(ranges > range_max, np.inf, np.where(ranges < range_min, np.nan, ranges))
    ranges[ranges == 0] = np.nan  # how many drivers say that a beam failed
    # A beam that stands for more than a bin's angle fills every bin that it covers.
    parts = math.ceil(abs(angle_increment) / BIN_RAD - 1e-3) or 1
    clockwise = -(angle_min + angle_increment * ((np.arange(len(ranges) * parts) + 0.5) / parts - 0.5))
    sectors = unknown_sectors()
    np.fmin.at(sectors, np.rint(clockwise / BIN_RAD).astype(int) % BINS, ranges.repeat(parts))
    return sectors


def with_targets(sectors: Array, tracks: list[Track], camera_to_level: Array, height_band_m: float) -> Array:
    """The bins with the tracks added; the nearest wins. A track with no range yet makes a clear bin unknown."""
    sectors = sectors.copy()
    for track in tracks:
        direction, range_m = direction_of(track, camera_to_level), cautious_range_m(track)
        if direction is None or (range_m and abs(direction[2]) * range_m > height_band_m):
            continue
        half_rad = math.atan2((track.approach.span_m or 0) / 2, track.approach.range_m or 1)
        apart = (_CENTRES - math.atan2(-direction[1], direction[0]) + math.pi) % (2 * math.pi) - math.pi
        covered = np.abs(apart) <= BIN_RAD / 2 + half_rad
        if range_m:
            sectors[covered] = np.fmin(sectors[covered], range_m * math.hypot(direction[0], direction[1]))
        else:
            sectors[covered & np.isinf(sectors)] = np.nan
    return sectors
