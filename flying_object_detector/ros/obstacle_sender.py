"""Obstacle sectors for MAVROS, sent only while it is safe to send them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from ..avoidance import sectors
from ..datatypes import Array, Track
from ..errors import InputError
from ..lens import Lens
from .health import ERROR, WARN
from .node import RESULTS, DetectorNode

PERIOD_S = 0.1
FRAME_PARAMETER, BODY_FRAME = "mav_frame", "BODY_FRD"
CONFIRMATION_S = 0.35  # a restarted MAVROS is back in its north-aligned frame, so the answer is not trusted long
CALL_S = 1.0  # an unanswered call is given up after this
RANGE_MIN_M = 0.2  # PX4 keeps at least this far from everything
RANGE_LIMIT_M = 650.0  # MAVROS's centimetres overflow soon after
CLEAR_MARGIN_M = 0.02  # "clear" is one centimetre past the range, after MAVROS has truncated both


class Sight(NamedTuple):
    """What the camera sees at present."""

    tracks: list[Track]
    lens: Lens
    camera_to_level: Array


class ObstacleSender:
    """Merges the camera's targets with a lidar, or with an assumed clear view, at a fixed rate."""

    def __init__(self, node: DetectorNode, sight: Callable[[], Sight | None]) -> None:
        settings, mavros = node.settings, node.settings.mavros.rstrip("/")
        if bool(settings.lidar_topic) == settings.assume_clear:
            raise InputError(
                "obstacles needs either lidar_topic or assume_clear, since a camera cannot vouch for walls"
            )
        self._node, self._sight = node, sight
        self._topics = [
            node.resolve_topic_name(f"{mavros}/{name}/send") for name in ("obstacle", "obstacle_distance_3d")
        ]
        self._output = node.create_publisher(LaserScan, self._topics[0], RESULTS)
        self._setter = node.create_client(SetParameters, f"{mavros}/obstacle/set_parameters")
        self._getter = node.create_client(GetParameters, f"{mavros}/obstacle/get_parameters")
        self._call: tuple[Any, Any, float] | None = None
        self._confirmed_s = self._lidar_s = -math.inf
        self._lidar, self._range_m = sectors.unknown_sectors(), settings.obstacle_range_m
        if settings.lidar_topic:
            node.subscribe(LaserScan, settings.lidar_topic, self._on_lidar, qos_profile_sensor_data)
        node.every(PERIOD_S, self._send)

    def _on_lidar(self, scan: LaserScan) -> None:
        limits = (scan.angle_min, scan.angle_increment, scan.range_min, min(scan.range_max, RANGE_LIMIT_M))
        if not (np.isfinite(limits).all() and limits[3] > 2 * RANGE_MIN_M and abs(scan.angle_increment) < math.pi):
            raise InputError("its angles or its range_max are not usable")
        self._lidar = sectors.lidar_sectors(np.array(scan.ranges, float), *limits)
        self._lidar_s, self._range_m = time.monotonic(), limits[3]

    def _send(self) -> None:
        node = self._node
        self._check_frame()
        if sum(node.count_publishers(topic) for topic in self._topics) > 1:
            node.health.complain(
                "obstacles", ERROR, f"no obstacles are sent: another node also sends them to {node.settings.mavros}"
            )
        elif time.monotonic() - self._confirmed_s > CONFIRMATION_S:
            node.health.complain(
                "obstacles", ERROR, f"no obstacles are sent: MAVROS has not confirmed {FRAME_PARAMETER} {BODY_FRAME}"
            )
        else:
            self._output.publish(self._scan(self._distances()))

    def _distances(self) -> Array:
        node, distances, sight = self._node, sectors.unknown_sectors(), self._sight()
        if time.monotonic() - self._lidar_s <= node.settings.stale_s:
            distances = self._lidar
        elif node.settings.lidar_topic:
            node.health.complain("lidar", WARN, f"no bin is clear: {node.settings.lidar_topic} is missing or stale")
        if not sight:
            node.health.complain(
                "sectors", WARN, "the camera's bins are unknown: they need fresh tracks, a lens and the vehicle's pose"
            )
            return distances
        if node.settings.assume_clear:
            distances[sectors.sectors_in_view(sight.lens, sight.camera_to_level)] = np.inf
        merged = sectors.with_targets(distances, sight.tracks, sight.camera_to_level, node.settings.height_band_m)
        # A target beyond the range must not make its bin clear when nothing has vouched for what is nearer.
        return np.where(merged > self._range_m, distances, merged)

    def _scan(self, distances: Array) -> LaserScan:
        """MAVROS passes the bins on unturned, and autopilots read them clockwise, unlike ROS."""
        range_m = math.floor(self._range_m * 100) / 100 + 0.001  # so that float32 cannot lose a centimetre
        scan = LaserScan(angle_increment=sectors.BIN_RAD, angle_max=sectors.BIN_RAD * (sectors.BINS - 1))
        scan.header.stamp, scan.header.frame_id = self._node.get_clock().now().to_msg(), "base_link_frd"
        scan.range_min, scan.range_max, scan.scan_time = RANGE_MIN_M, range_m, PERIOD_S
        near = distances.clip(
            RANGE_MIN_M + CLEAR_MARGIN_M, range_m - CLEAR_MARGIN_M
        )  # ArduPilot skips anything outside
        scan.ranges = np.where(np.isinf(distances), range_m + CLEAR_MARGIN_M, near).tolist()
        return scan

    def _check_frame(self) -> None:
        """Keep reading the frame back, and set it whenever it is wrong."""
        if self._call and not self._call[1].done():
            if time.monotonic() - self._call[2] < CALL_S:
                return
            self._call[0].remove_pending_request(self._call[1])
        self._ask(self._getter, GetParameters.Request(names=[FRAME_PARAMETER]), self._on_frame)

    def _on_frame(self, future: Any) -> None:
        if [value.string_value for value in future.result().values] == [BODY_FRAME]:
            self._confirmed_s = time.monotonic()
            return
        self._confirmed_s, wanted = -math.inf, Parameter(FRAME_PARAMETER, value=BODY_FRAME).to_parameter_msg()
        self._ask(self._setter, SetParameters.Request(parameters=[wanted]), lambda _: None)

    def _ask(self, client: Any, request: Any, answered: Callable[[Any], None]) -> None:
        self._call = (client, client.call_async(request), time.monotonic()) if client.service_is_ready() else None
        if self._call:
            self._call[1].add_done_callback(answered)
