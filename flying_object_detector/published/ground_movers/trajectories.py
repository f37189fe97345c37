"""KLT trajectories over the last frames, for the two segmenters that group points by their motion."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...datatypes import Array, StabilizedFrame
from ...geometry import transform
from ...stages.homography import followed
from .stabilizer import corners

POINTS = 4000  # a vehicle gets a handful
MAX_ROUND_TRIP_PX = 1.0


def trajectories(frames: Sequence[StabilizedFrame]) -> Array:
    """(points, frames, 2), newest first, with the ground held still as the last frame shows it."""
    now = frames[-1]
    paths = corners(now.frame.grey, POINTS)[:, None]
    for later, earlier in pairwise(reversed(frames)):
        there = followed(later.frame.grey, earlier.frame.grey, paths[:, -1].copy())[0]
        back = followed(earlier.frame.grey, later.frame.grey, there)[0]
        paths = np.hstack([paths, there[:, None]])[np.linalg.norm(back - paths[:, -1], axis=1) < MAX_ROUND_TRIP_PX]
    return transform(np.concatenate([np.eye(3)[None], now.motion.homographies[: len(frames) - 1]]), paths)
