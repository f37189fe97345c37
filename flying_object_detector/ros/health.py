"""A node's account of itself on `/diagnostics`: rate, latency, drops and state."""

from __future__ import annotations

import math
import time
from collections import deque

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
REPORT_S = 1.0
WINDOW_S = 2.0  # of the rate and the latency; also how long a complaint stands
SILENCE_S = 1.5


class Health:
    """Counts a node's work, and holds its complaints."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._recent: deque[tuple[float, float, float]] = deque(maxlen=1000)  # when, time spent, age of the frame
        self._complaints: dict[str, tuple[bytes, str, float]] = {}
        self._heard_s, self._index = time.monotonic(), 0
        self.processed = self.dropped = 0

    @property
    def silent(self) -> bool:
        """Whether input has stopped, or never began."""
        return time.monotonic() - self._heard_s > SILENCE_S

    def heard(self) -> float:
        """Note that input has arrived, and return the time."""
        self._heard_s = time.monotonic()
        return self._heard_s

    def finished(self, index: int, stamp_s: float, started_s: float) -> None:
        """Count a frame. A gap in the numbers is frames that this node or an earlier one had no time for."""
        if not index:  # word that there is no frame
            return
        self.processed, now_s = self.processed + 1, time.monotonic()
        if self._index and index > self._index + 1:
            self.lost(index - self._index - 1, "overloaded: frames are being dropped to keep up")
        self._index = index
        self._recent.append((now_s, now_s - started_s, self._node.get_clock().now().nanoseconds * 1e-9 - stamp_s))

    def lost(self, frames: int, reason: str) -> None:
        """Count dropped frames."""
        self.dropped += frames
        self.complain("drops", WARN, reason)

    def complain(self, subject: str, level: bytes, text: str) -> None:
        """Raise or renew a complaint. It is logged when it is new, and lapses unless it is renewed."""
        if self._complaints.get(subject, (OK, ""))[1] != text:
            # rclpy ties a severity to the line of source that first logged with it.
            if level == ERROR:
                self._node.get_logger().error(text)
            else:
                self._node.get_logger().warning(text)
        self._complaints[subject] = (level, text, time.monotonic())

    def report(self) -> None:
        """Publish the present state."""
        since_s = time.monotonic() - WINDOW_S
        self._complaints = {subject: held for subject, held in self._complaints.items() if held[2] > since_s}
        complaints = sorted(self._complaints.values(), reverse=True)
        recent = [frame for frame in self._recent if frame[0] > since_s]
        _, spent_s, age_s = (
            (sum(column) / len(recent) for column in zip(*recent, strict=True)) if recent else [math.nan] * 3
        )
        values = {
            "state": "waiting" if self.silent else "running" if recent else "idle",
            "rate_hz": f"{len(recent) / WINDOW_S:.1f}",
            "processing_ms": f"{spent_s * 1e3:.1f}",
            "latency_ms": f"{age_s * 1e3:.1f}",
            "processed": str(self.processed),
            "dropped": str(self.dropped),
        }
        status = DiagnosticStatus(
            level=complaints[0][0] if complaints else OK if recent else DiagnosticStatus.STALE,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(text for _, text, _ in complaints)
            or ("running" if recent else "no frame has been processed lately"),
            hardware_id="flying_object_detector",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
