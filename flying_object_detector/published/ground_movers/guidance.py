"""Scene labels as a guide to segmentation, before the components are formed."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ...datatypes import Array, StabilizedFrame
from ...geometry import long_sides, scaling
from .labels import CAR, TREE

SURE, DOUBTFUL = 230, 25  # of 255; a doubtful label must neither hide a vehicle nor join two
MOVING_SHARE, MAX_VEHICLE_SHARE = 0.15, 0.15  # of a vehicle's pixels, and of the image's longer side


def behind_trees(frames: Sequence[StabilizedFrame]) -> Array:
    """Ground that a tree hides in the last frame, or hid in the first. It changes though nothing on it moves."""
    motion, (rows, columns) = frames[-1].motion, frames[-1].scene.shape[:2]
    to_frame, since = scaling(motion.width / columns, motion.height / rows), motion.since(frames[0].frame.index)
    now, before = (
        cv2.warpPerspective(_trees_in(one.scene), matrix, (motion.width, motion.height), flags=cv2.INTER_NEAREST)
        for one, matrix in ((frames[-1], to_frame), (frames[0], to_frame if since is None else since @ to_frame))
    )
    return np.asarray(now | before, bool)


def _trees_in(scene: Array) -> Array:
    """The cells that are surely tree, with the doubtful ones at their edges."""
    sure = (scene[..., TREE] > SURE).view(np.uint8)
    return np.asarray(cv2.dilate(sure, None, iterations=2) & (scene[..., TREE] > DOUBTFUL))


def moving_vehicles(moving: Array, scene: Array) -> Array:
    """The whole of each vehicle-sized region labelled vehicle that moves in part. A plain roof shows no change."""
    count, regions, stats, _ = cv2.connectedComponentsWithStats((scene[..., CAR] > SURE).view(np.uint8))
    shares = cv2.resize(moving * np.uint8(255), regions.shape[::-1], interpolation=cv2.INTER_AREA) / 255
    moves = np.bincount(regions.ravel(), shares.ravel(), count) > MOVING_SHARE * stats[:, cv2.CC_STAT_AREA]
    moves &= (long_sides(stats[:, :4]) < MAX_VEHICLE_SHARE * max(regions.shape)) & (np.arange(count) > 0)
    return cv2.resize(moves.view(np.uint8)[regions], moving.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
