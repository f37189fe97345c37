"""MAVROS's side of the bridge: its topics, types and QoS, and what it turns each message into for the autopilot."""

import math
import time

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from mavros_msgs.msg import ADSBVehicle, Altitude, CompanionProcessStatus, StatusText
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import LaserScan, NavSatFix
from std_msgs.msg import Header

from flying_object_detector.ros.camera_output import stamp_at

UNKNOWN = 65535
LATITUDE, LONGITUDE, AMSL_M, GEOID_M = 47.4, 8.5, 500.0, 48.0
RELIABLE = QoSProfile(depth=10)


class Mavros:
    def __init__(self, rig):
        self.namespace = f"{rig.namespace}/mavros"
        self.traffic, self.obstacles = [], []
        self.texts = rig.collect(StatusText, "mavros/statustext/send", qos_profile_sensor_data)
        self.heartbeats = rig.collect(CompanionProcessStatus, "mavros/companion_process/status", RELIABLE)
        rig.node.create_subscription(ADSBVehicle, "mavros/adsb/send", self._on_traffic, RELIABLE)
        self.plugin, self.accepts_frame = rig.add_node("obstacle", self.namespace), True
        self.plugin.declare_parameter("mav_frame", "GLOBAL")
        self.plugin.add_on_set_parameters_callback(
            lambda new: SetParametersResult(successful=self.accepts_frame or new[0].value == "GLOBAL")
        )
        self.plugin.create_subscription(LaserScan, "~/send", self._on_scan, RELIABLE)
        kinds = {"local_position/pose": PoseStamped, "local_position/velocity_local": TwistStamped}
        kinds |= {"global_position/global": NavSatFix, "altitude": Altitude}
        self._state = {
            name: rig.node.create_publisher(kind, f"mavros/{name}", qos_profile_sensor_data)
            for name, kind in kinds.items()
        }
        self.heading_deg, self.bank_deg, self.velocity, self.withheld, self.has_fix = 0, 0, (0.0, 0.0, 0.0), set(), True

    def forget_frame(self):
        """As a restart would."""
        self.plugin.set_parameters([Parameter("mav_frame", value="GLOBAL")])

    def publish_state(self):
        """Heading is clockwise from north; the pose is in east, north and up, and the fix above the ellipsoid."""
        header = Header(stamp=stamp_at(time.time()))
        pose, twist = PoseStamped(header=header), TwistStamped(header=header)
        turn, linear = pose.pose.orientation, twist.twist.linear
        turn.x, turn.y, turn.z, turn.w = (
            Rotation.from_euler("ZYX", (90 - self.heading_deg, 0, self.bank_deg), True).as_quat().tolist()
        )
        linear.x, linear.y, linear.z = self.velocity
        fix = NavSatFix(header=header, latitude=LATITUDE, longitude=LONGITUDE, altitude=AMSL_M + GEOID_M)
        fix.status.status = 0 if self.has_fix else -1
        for (name, publisher), message in zip(
            self._state.items(), (pose, twist, fix, Altitude(header=header, amsl=AMSL_M)), strict=True
        ):
            if name not in self.withheld:
                publisher.publish(message)

    def _on_traffic(self, report):
        """ADSB_VEHICLE's integers, which wrap without complaint, as metres from our vehicle."""
        latitude, longitude = int(report.latitude * 1e7) / 1e7, int(report.longitude * 1e7) / 1e7
        self.traffic.append({
            "address": report.icao_address,
            "north": (latitude - LATITUDE) * 111178.5,
            "east": (longitude - LONGITUDE) * 75486.0,
            "up": int(report.altitude * 1e3) / 1e3 - AMSL_M,
            "course": int(report.heading * 1e2) % 65536 / 1e2,
            "speed": int(report.hor_velocity * 1e2) % 65536 / 1e2,
            "climb": int(report.ver_velocity * 1e2) / 1e2,
            "message": report,
        })  # fmt: skip

    def _on_scan(self, scan):
        """OBSTACLE_DISTANCE: no turning of the bins, float32 arithmetic, and truncated centimetres."""
        centimetres = (np.array(scan.ranges, np.float32).astype(float) * 1e2).astype(np.float32)
        usable = (centimetres >= 0) & (centimetres < UNKNOWN)
        self.obstacles.append({
            "distances": np.where(usable, centimetres, UNKNOWN).astype(np.uint16),
            "increment": np.float32(math.degrees(scan.angle_increment)),
            "offset": math.degrees(scan.angle_min),
            "min": int(scan.range_min * 1e2),
            "max": int(scan.range_max * 1e2) % 65536,
            "frame": self.plugin.get_parameter("mav_frame").value,
        })  # fmt: skip
