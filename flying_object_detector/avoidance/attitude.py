"""The vehicle's attitude at the moment an image was taken."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from ..datatypes import Array
from ..errors import InputError

MAX_GAP_S = 0.15  # from the nearest sample; a vehicle can bank by degrees in that time
KEPT_SAMPLES = 1000


def rotation_of(quaternion: Sequence[float]) -> Array:
    """The matrix of a quaternion given as x, y, z, w."""
    norm = float(np.linalg.norm(quaternion))
    if not 0.9 < norm < 1.1:
        raise InputError("its orientation is not a unit quaternion")
    x, y, z, w = np.array(quaternion) / norm
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


class AttitudeHistory:
    """Recent rotations from the vehicle's axes to fixed ones."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, Array]] = deque(maxlen=KEPT_SAMPLES)
        self._rate: Array = np.zeros(3)

    def add(self, stamp_s: float, rotation: Array) -> None:
        """Add an attitude. If time has gone back, the old ones are forgotten."""
        if self._samples and stamp_s < self._samples[-1][0]:
            self._samples.clear()
        if not self._samples or stamp_s > self._samples[-1][0]:
            self._samples.append((stamp_s, rotation))

    def add_rate(self, stamp_s: float, rate_rad_s: Array) -> None:
        """Add a gyro reading, in the vehicle's axes."""
        if not np.isfinite(rate_rad_s).all():
            raise InputError("its angular velocity is not finite")
        last_s, rotation = self._samples[-1] if self._samples else (stamp_s, np.eye(3))
        mean, self._rate = (self._rate + rate_rad_s) / 2, rate_rad_s
        self.add(stamp_s, rotation @ cv2.Rodrigues(mean * np.clip(stamp_s - last_s, 0, 2 * MAX_GAP_S))[0])

    def at(self, stamp_s: float) -> Array | None:
        """Between two samples, or a little past the last. None if no sample is near enough."""
        if len(self._samples) < 2:
            return None
        later = len(self._samples) - 1
        while later > 1 and self._samples[later - 1][0] > stamp_s:
            later -= 1
        (first_s, first), (second_s, second) = self._samples[later - 1], self._samples[later]
        if min(abs(stamp_s - first_s), abs(stamp_s - second_s)) > MAX_GAP_S:
            return None
        # Two samples close together say too little about the rate to carry it far.
        share = np.clip((stamp_s - first_s) / (second_s - first_s), -5, 6)
        return first @ cv2.Rodrigues(cv2.Rodrigues(first.T @ second)[0] * share)[0]
