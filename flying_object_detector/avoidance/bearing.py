"""How fast the direction to an object turns, with the camera's own rotation removed."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

from ..datatypes import Array, CameraMotion

WINDOW_S = 1.0
MIN_WINDOW_S = 0.25
DRIFT_RAD_S = 0.001  # of the stabiliser or the gyro, which no number of samples averages out


class Turning(NamedTuple):
    """The change of a unit ray each second, in the camera's present axes, and its standard error."""

    rate: Array
    sigma: float


class BearingHistory:
    """One object's recent directions, in fixed axes."""

    def __init__(self) -> None:
        self._seen: deque[tuple[float, Array]] = deque()

    def see(self, ray: Array, motion: CameraMotion) -> None:
        """Add this frame's direction."""
        if motion.orientation is not None:
            self._seen.append((motion.stamp_s, motion.orientation @ ray))

    def turning(self, motion: CameraMotion) -> Turning | None:
        """From a straight-line fit; None until the camera's rotation has been known for long enough."""
        while self._seen and motion.stamp_s - self._seen[0][0] > min(WINDOW_S, motion.oriented_s) + 1e-3:
            self._seen.popleft()
        if motion.orientation is None or len(self._seen) < 3 or self._seen[-1][0] - self._seen[0][0] < MIN_WINDOW_S:
            return None
        times_s = np.array([stamp_s - motion.stamp_s for stamp_s, _ in self._seen])
        rays = np.array([ray for _, ray in self._seen])
        times_s, rays = times_s - times_s.mean(), rays - rays.mean(0)
        rate = times_s @ rays / (times_s @ times_s)
        scatter = ((rays - np.outer(times_s, rate)) ** 2).sum() / (len(rays) - 2)
        return Turning(motion.orientation.T @ rate, float(np.sqrt(scatter / (times_s @ times_s) + DRIFT_RAD_S**2)))
