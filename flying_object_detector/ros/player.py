"""Plays a video, an image folder or a bag as a camera, in real time, then exits."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rosgraph_msgs.msg import Clock as ClockMessage
from std_msgs.msg import Header

from ..io.images import ToneMapper
from ..io.inputs import open_input
from ..settings import COMPOSED
from .camera_output import CAMERA_FRAME, CameraOutput, stamp_at
from .node import run

CHAIN = ("image", "frames", "stabilized_frames", "cubes", "scored_cubes", "candidates")
DISCOVERY_S = 3.0  # before the first image, so that a recorder which is already running has found the nodes
FINISH_S = 1.0  # after the last
MAX_WAIT_S = 2.0  # between two images, whatever their stamps say
TICK_S = 0.002


class PlayerNode(Node):
    """Parameters: `input`, a path; `topic`, in a bag of several cameras; `rectified`; `loop`."""

    def __init__(self) -> None:
        super().__init__("player")
        path, topic, rectified, self._loop = (
            self.declare_parameter(name, default).value
            for name, default in (("input", ""), ("topic", ""), ("rectified", False), ("loop", False))
        )
        self._source = open_input(Path(path).expanduser(), topic=topic or None, rectified=rectified)
        self._camera, self._simulated = CameraOutput(self), self.get_parameter("use_sim_time").value
        self._clock_output = self.create_publisher(ClockMessage, "/clock", 10) if self._simulated else None
        self._script, self._due_s = self._play(), time.monotonic()
        self._timer = self.create_timer(TICK_S, self._step, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _step(self) -> None:
        """Run the script up to its next wait, and sleep until that ends."""
        self._due_s = max(self._due_s + next(self._script), time.monotonic() - MAX_WAIT_S / 10)
        self._timer.timer_period_ns = round(max(self._due_s - time.monotonic(), TICK_S) * 1e9)
        self._timer.reset()

    def _play(self) -> Iterator[float]:
        """Publishes, and yields each time to wait."""
        while not self._detector_ready():
            yield 0.1
        yield DISCOVERY_S
        yield from self._once()
        while self._loop:
            yield from self._once()
        yield FINISH_S
        self.get_logger().info(f"reached the end of {self._source.path}")
        raise SystemExit(0)

    def _detector_ready(self) -> bool:
        """Something publishes tracks, and every link before it has a listener. A composed node has only the first."""
        senders = [one.node_name for one in self.get_publishers_info_by_topic(self.resolve_topic_name("tracks"))]
        links = CHAIN[:1] if COMPOSED in senders else CHAIN
        return all(self.count_subscribers(self.resolve_topic_name(topic)) for topic in links) and bool(senders)

    def _once(self) -> Iterator[float]:
        to_eight_bits, last_s, started_s = ToneMapper(), None, 0.0
        for picture in self._source.pictures():
            image = to_eight_bits(picture.image, picture.stamp_s)
            yield 1 / self._source.fps if last_s is None else min(max(picture.stamp_s - last_s, 0), MAX_WAIT_S)
            if last_s is None:
                # A bag keeps its own times under simulated time. Anything else happens now.
                started_s = 0 if picture.header and self._simulated else time.time() - picture.stamp_s
            last_s, frame_id = picture.stamp_s, picture.header.frame_id if picture.header else CAMERA_FRAME
            header = Header(stamp=stamp_at(started_s + picture.stamp_s), frame_id=frame_id)
            if self._clock_output:
                self._clock_output.publish(ClockMessage(clock=header.stamp))
            self._camera.publish(image, header, picture.lens)


if __name__ == "__main__":
    run(PlayerNode, sends_images=True)
