"""What MAVROS says of our own vehicle."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from mavros_msgs.msg import Altitude
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import NavSatFix

from ..avoidance.attitude import AttitudeHistory, rotation_of
from ..avoidance.geoid import Geoid
from ..avoidance.traffic import Ownship
from ..errors import InputError
from ..io.encodings import seconds_of
from ..lens import mounting
from .node import DetectorNode

POSE, VELOCITY, FIX, ALTITUDE = (
    "local_position/pose",
    "local_position/velocity_local",
    "global_position/global",
    "altitude",
)
MAX_AGE_S = 1.0  # of position and velocity, which change slowly and which ArduPilot streams slowly


class VehicleState:
    """Keeps the latest of each topic, and the recent attitudes."""

    def __init__(self, node: DetectorNode) -> None:
        self._node, self._mavros = node, node.settings.mavros.rstrip("/")
        self._latest: dict[str, Any] = {}
        self.attitudes = AttitudeHistory()
        geoid_file = Path(node.settings.geoid_file).expanduser()
        self._geoid = Geoid(geoid_file) if geoid_file.is_file() else None
        node.subscribe(PoseStamped, f"{self._mavros}/{POSE}", self._on_pose, qos_profile_sensor_data)
        for kind, name in ((TwistStamped, VELOCITY), (NavSatFix, FIX), (Altitude, ALTITUDE)):
            node.subscribe(kind, f"{self._mavros}/{name}", partial(self._keep, name), qos_profile_sensor_data)

    def at(self, stamp_s: float) -> Ownship:
        """The state when an image was taken. Raises `InputError` with the reason if it is not all known."""
        settings, attitude = self._node.settings, self.attitudes.at(stamp_s)
        if attitude is None:
            raise InputError(f"{self._mavros}/{POSE} is missing, stale, or slower than 4 Hz")
        linear, fix = self._fresh(VELOCITY, stamp_s).twist.linear, self._fresh(FIX, stamp_s)
        velocity = np.array([linear.x, linear.y, linear.z])
        if fix.status.status < 0 or not (abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180):
            raise InputError(f"{self._mavros}/{FIX} has no fix")
        # The fix is a little older or newer than the image, and the vehicle has moved in between.
        offset = velocity * (stamp_s - seconds_of(fix.header.stamp))
        offset += attitude @ (settings.mount_x_m, settings.mount_y_m, settings.mount_z_m)
        altitude_m = self._altitude_m(fix, stamp_s)
        if not np.isfinite([*offset, altitude_m]).all():
            raise InputError("the vehicle's velocity or altitude is not a number")
        return Ownship(fix.latitude, fix.longitude, altitude_m, velocity, attitude @ mounting(settings), offset)

    def _altitude_m(self, fix: NavSatFix, stamp_s: float) -> float:
        """A fix's own altitude is above the ellipsoid, which is tens of metres from sea level."""
        if self._is_fresh(ALTITUDE, stamp_s) and math.isfinite(self._latest[ALTITUDE].amsl):
            return float(self._latest[ALTITUDE].amsl)
        if not self._geoid:
            raise InputError(f"{self._mavros}/{ALTITUDE} is missing or stale, and geoid_file does not exist")
        return float(fix.altitude - self._geoid.height_m(fix.latitude, fix.longitude))

    def _is_fresh(self, name: str, stamp_s: float) -> bool:
        return name in self._latest and abs(seconds_of(self._latest[name].header.stamp) - stamp_s) <= MAX_AGE_S

    def _fresh(self, name: str, stamp_s: float) -> Any:
        if not self._is_fresh(name, stamp_s):
            raise InputError(f"{self._mavros}/{name} is {'stale' if name in self._latest else 'missing'}")
        return self._latest[name]

    def _keep(self, name: str, message: Any) -> None:
        self._latest[name] = message

    def _on_pose(self, message: PoseStamped) -> None:
        turn = message.pose.orientation
        self.attitudes.add(seconds_of(message.header.stamp), rotation_of((turn.x, turn.y, turn.z, turn.w)))
