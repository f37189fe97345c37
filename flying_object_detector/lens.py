"""From pixels to directions: the camera's calibration and mounting.

A camera's axes are right, down and ahead. A vehicle's are forward, left and up.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from .datatypes import Array
from .errors import InputError
from .geometry import scaling
from .settings import Settings

LOOKING_FORWARD = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])  # from a vehicle's axes to a forward camera's
DISTORTION_VALUES = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
_UNDISTORT_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)  # OpenCV's 5 steps miss by pixels


@dataclass(frozen=True)
class Lens:
    """A calibration for images of one size."""

    matrix: Array
    distortion: Array  # empty for none
    fisheye: bool
    width: int
    height: int

    @classmethod
    def of_view(cls, hfov_deg: float, width: int, height: int) -> Lens:
        """An ideal lens with this horizontal field of view."""
        focal = width / 2 / math.tan(math.radians(hfov_deg) / 2)
        matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        return cls(matrix, np.empty(0), False, width, height)

    @classmethod
    def of_camera_info(cls, info: Any, rectified: bool = False) -> Lens | None:
        """From a ROS 1 or ROS 2 `CameraInfo`; None if it says that the camera is not calibrated."""
        k, d, p = (np.array(getattr(info, name if hasattr(info, name) else name.upper()), float) for name in "kdp")
        matrix, model = p.reshape(3, 4)[:, :3] if rectified else k.reshape(3, 3), info.distortion_model
        if matrix[0, 0] == 0:
            return None
        if not (
            np.isfinite(np.append(matrix, d)).all() and min(matrix[0, 0], matrix[1, 1], info.width, info.height) > 0
        ):
            raise InputError("the calibration has a size or focal length that is not a positive number")
        fisheye = model == "equidistant" and not rectified
        if rectified or not (d.any() or fisheye):
            d = np.empty(0)
        elif len(d) not in DISTORTION_VALUES.get(model, ()):
            raise InputError(f"distortion {model!r} with {len(d)} values is not one of {', '.join(DISTORTION_VALUES)}")
        roi, across, down = info.roi, max(info.binning_x, 1), max(info.binning_y, 1)
        cropped = matrix - np.array([[0, 0, roi.x_offset], [0, 0, roi.y_offset], [0, 0, 0]])
        width, height = (roi.width or info.width) // across, (roi.height or info.height) // down
        return cls(scaling(1 / across, 1 / down) @ cropped, d, fisheye, max(width, 1), max(height, 1))

    def fitted(self, width: int, height: int) -> Lens | None:
        """The calibration for a resized image; None if the shape differs, since nobody knows what was cropped."""
        across, down = width / self.width, height / self.height
        if abs(across / down - 1) > 0.01:
            return None
        return replace(self, matrix=scaling(across, down) @ self.matrix, width=width, height=height)

    def rays(self, points: Array) -> Array:
        """The unit direction that each point of the image looks in."""
        flat = (points - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        if len(self.distortion) and len(points):
            shaped = np.ascontiguousarray(points, float).reshape(-1, 1, 2)
            if self.fisheye:
                return _fisheye_rays(flat, self.distortion)
            undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 5 merged the two
            flat = undistort(shaped, self.matrix, self.distortion, R=None, P=None, criteria=_UNDISTORT_STOP).reshape(
                -1, 2
            )
        rays = np.column_stack([flat, np.ones(len(flat))])
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)


def _fisheye_rays(flat: Array, distortion: Array) -> Array:
    """OpenCV's own inverse ends on a plane, so it cannot reach 90 degrees from the axis, which fisheyes pass."""
    angles = np.linspace(0, math.pi, 2000)
    radii = np.maximum.accumulate(angles * np.polyval(np.append(distortion[::-1], 1), angles**2))
    radius = np.linalg.norm(flat, axis=1, keepdims=True).clip(1e-12)
    angle = np.interp(radius, radii, angles)
    return np.hstack([flat / radius * np.sin(angle), np.cos(angle)])


def attitude(yaw: float, pitch: float, roll: float) -> Array:
    """The rotation from a body's axes to the world's, for angles in radians. Positive pitch is nose down."""
    about_z, about_y, about_x = (cv2.Rodrigues(axis)[0] for axis in np.diag([roll, pitch, yaw]).astype(float)[::-1])
    return about_z @ about_y @ about_x


def yaw_pitch_roll(rotation: Array) -> tuple[float, float, float]:
    """The angles that `attitude` would make this rotation from."""
    yaw, pitch = math.atan2(rotation[1, 0], rotation[0, 0]), math.atan2(-rotation[2, 0], math.hypot(*rotation[:2, 0]))
    rest = attitude(yaw, pitch, 0).T @ rotation  # unlike the usual formula, this holds when pitch is a right angle
    return yaw, pitch, math.atan2(rest[2, 1], rest[1, 1])


def mounting(settings: Settings) -> Array:
    """The rotation from the camera's axes to the vehicle's."""
    angles = np.radians([settings.mount_yaw_deg, settings.mount_pitch_deg, settings.mount_roll_deg])
    return attitude(*angles) @ LOOKING_FORWARD.T


def bearing_of(ray: Array) -> tuple[float, float]:
    """Azimuth to the right and elevation upwards, in radians from the camera's axis."""
    return math.atan2(ray[0], ray[2]), math.atan2(-ray[1], math.hypot(ray[0], ray[2]))


def bearing_axes(azimuth: float, elevation: float) -> Array:
    """Three rows: the ray at a bearing, then its change for a radian of azimuth, and of elevation."""
    (sin_az, sin_el), (cos_az, cos_el) = np.sin([azimuth, elevation]), np.cos([azimuth, elevation])
    return np.array([
        [cos_el * sin_az, -sin_el, cos_el * cos_az],
        [cos_el * cos_az, 0, -cos_el * sin_az],
        [-sin_el * sin_az, -cos_el, -sin_el * cos_az],
    ])  # fmt: skip
