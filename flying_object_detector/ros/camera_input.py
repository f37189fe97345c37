"""The camera's side of the first node: images of either type under any QoS, calibration and attitude."""

from __future__ import annotations

import statistics
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, Imu
from std_msgs.msg import Header

from ..avoidance.attitude import AttitudeHistory, rotation_of
from ..datatypes import LOOKING, Array, Frame
from ..io.encodings import image_of, seconds_of
from ..lens import Lens
from .environment import PROFILE, PROFILE_VARIABLES
from .health import ERROR, WARN
from .node import NEWEST, DetectorNode

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
WATCH_S = 0.2  # between looks at who publishes the image topic
BEST_EFFORT_REMEDY = (
    "a best-effort publisher loses large images under default DDS settings: make it reliable, "
    f"or start it with {PROFILE_VARIABLES[0]}={PROFILE}"
)

Process = Callable[[Header, Array, float, Lens | None, Array | None], Frame]


class CameraInput:
    """Subscribes to `image` in whichever way its publishers need, and hands each image on."""

    def __init__(self, node: DetectorNode, process: Process) -> None:
        self._node, self._process = node, process
        self._topic = node.resolve_topic_name("image")
        self._lens: Lens | None = None
        self._last: Frame | None = None
        self._attitudes, self._has_imu = AttitudeHistory(), False
        self._periods_s: deque[float] = deque(maxlen=15)
        self._choice: tuple[type, ReliabilityPolicy] | None = None
        self._subscription: Any = None
        node.subscribe(CameraInfo, "camera_info", self._on_info, qos_profile_sensor_data)
        node.subscribe(Imu, "imu", self._on_imu, QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT))
        node.every(WATCH_S, self._watch)
        self._watch()

    def _watch(self) -> None:
        """Reliable delivery loses no large image, but a best-effort publisher cannot offer it."""
        node = self._node
        publishers = [one for one in node.get_publishers_info_by_topic(self._topic) if one.topic_type in IMAGE_TYPES]
        if self._choice and not publishers:
            return
        best_effort = any(one.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for one in publishers)
        kind = IMAGE_TYPES[min(one.topic_type for one in publishers)] if publishers else Image
        choice = (kind, ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE)
        if choice != self._choice:
            if self._subscription:
                node.destroy_subscription(self._subscription)
            self._choice = choice
            self._subscription = node.listen(
                kind, "image", self._on_image, QoSProfile(depth=NEWEST.depth, reliability=choice[1])
            )
            node.waiting_for = self._waiting_for

    def _waiting_for(self) -> str:
        node, publishers = self._node, self._node.get_publishers_info_by_topic(self._topic)
        others = [name for name, kinds in node.get_topic_names_and_types() if set(kinds) & set(IMAGE_TYPES)]
        others = [name for name in others if node.get_publishers_info_by_topic(name)]
        if not publishers:
            cause = "nothing publishes it"
        elif publishers[0].topic_type not in IMAGE_TYPES:
            cause = f"it carries {publishers[0].topic_type}, not images"
        else:
            cause = "its publisher is silent, and the QoS matches" + (
                f", but {BEST_EFFORT_REMEDY}" if self._best_effort else ""
            )
        return f"waiting for images on {self._topic}: {cause}. Image topics: {', '.join(sorted(others)) or 'none'}"

    @property
    def _best_effort(self) -> bool:
        return self._choice is not None and self._choice[1] == ReliabilityPolicy.BEST_EFFORT

    def _on_info(self, info: CameraInfo) -> None:
        self._lens = None  # and stays so if this one is refused
        self._lens = Lens.of_camera_info(info, self._node.settings.rectified)

    def _on_imu(self, imu: Imu) -> None:
        turn, rate, stamp_s = imu.orientation, imu.angular_velocity, seconds_of(imu.header.stamp) or self._node.now_s
        self._has_imu = True
        # A gyro alone marks its orientation as absent, or just leaves it unset.
        if imu.orientation_covariance[0] == -1 or not any((turn.x, turn.y, turn.z)):
            self._attitudes.add_rate(stamp_s, np.array([rate.x, rate.y, rate.z]))
        else:
            self._attitudes.add(stamp_s, rotation_of((turn.x, turn.y, turn.z, turn.w)))

    def _on_image(self, message: Image | CompressedImage) -> Frame:
        stamp_s, health = seconds_of(message.header.stamp) or self._node.now_s, self._node.health
        frame = self._process(message.header, image_of(message), stamp_s, self._lens, self._attitudes.at(stamp_s))
        if frame.view != LOOKING:
            health.complain("view", ERROR, f"not looking: the image is {frame.view}")
        if self._lens and not self._lens.fitted(*frame.grey.shape[::-1]):
            health.complain(
                "lens", WARN, f"camera_info is ignored: it is for {self._lens.width}x{self._lens.height} images"
            )
        if self._has_imu and frame.orientation is None and frame.index > 10:
            health.complain("imu", WARN, "imu is ignored: none of its stamps is near the image's")
        if self._last:
            self._check_continuity(self._last, frame)
        self._last = frame
        return frame

    def _check_continuity(self, last: Frame, frame: Frame) -> None:
        health, elapsed_s = self._node.health, frame.stamp_s - last.stamp_s
        if frame.grey.shape != last.grey.shape:
            health.complain(
                "break", WARN, "the image size changed to {}x{}: tracks start afresh".format(*frame.grey.shape[::-1])
            )
        elif not 0 <= elapsed_s <= self._node.settings.max_gap_s + 1e-3:
            health.complain(
                "break",
                WARN,
                f"time jumped {'back' if elapsed_s < 0 else 'ahead by more than max_gap_s'}: tracks start afresh",
            )
        elif elapsed_s == 0:
            health.complain("break", WARN, "images repeat one stamp, and no track is confirmed while time stands still")
        else:
            # Images carry no numbers, so a loss shows only as a gap in their stamps.
            self._periods_s.append(elapsed_s)
            missing = int(elapsed_s / statistics.median_low(self._periods_s) - 0.75)
            if missing > 0 and len(self._periods_s) == self._periods_s.maxlen:
                cause = BEST_EFFORT_REMEDY if self._best_effort else "the camera skips, or this node is overloaded"
                health.lost(missing, f"images are missing; {cause}")
