"""The publishers that the separate nodes and the composed one share."""

from __future__ import annotations

import time

from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from flying_object_detector import msg

from ..datatypes import LOOKING, CameraMotion, Detections, Frame, Track
from ..settings import GROUND_MOVERS
from . import standard_messages
from .conversions import fill
from .node import NEWEST, RESULTS, DetectorNode

STALE_REPEAT_S = 0.5
STALE_CHECK_S = 0.1


class FrameOutput:
    """`frames`."""

    def __init__(self, node: DetectorNode) -> None:
        self._frames = node.create_publisher(msg.Frame, "frames", NEWEST)

    def publish(self, header: Header, frame: Frame) -> None:
        """Publish one frame, if anything listens."""
        if self._frames.get_subscription_count():
            self._frames.publish(fill(msg.Frame(header=header), frame))


class DetectionOutput:
    """`detections` and `candidates`."""

    def __init__(self, node: DetectorNode) -> None:
        self._node = node
        self._detections = node.create_publisher(Detection2DArray, "detections", RESULTS)
        self._candidates = node.create_publisher(msg.Candidates, "candidates", RESULTS)

    def publish(self, header: Header, motion: CameraMotion, candidates: Detections) -> None:
        """Publish one frame's detections, even if there are none."""
        reported = candidates.reaching(self._node.settings.min_score)
        if self._candidates.get_subscription_count():
            message = msg.Candidates(header=header, motion=fill(msg.CameraMotion(), motion), reported=len(reported))
            self._candidates.publish(fill(message, candidates))
        self._detections.publish(standard_messages.detections_2d(header, reported))


class TrackOutput:
    """`tracks`, `detections_3d` and `markers`. When frames stop, `tracks` goes on, and says so."""

    def __init__(self, node: DetectorNode) -> None:
        self._node, self._frame_id = node, ""
        self._tracks = node.create_publisher(msg.Tracks, "tracks", RESULTS)
        self._detections = node.create_publisher(Detection3DArray, "detections_3d", RESULTS)
        self._markers = node.create_publisher(MarkerArray, "markers", RESULTS)
        self._due_s = time.monotonic() + node.settings.stale_s
        node.every(STALE_CHECK_S, self._check)

    def publish(self, header: Header, motion: CameraMotion, tracks: list[Track]) -> None:
        """Publish one frame's tracks."""
        message = msg.Tracks(header=header, index=motion.index, stamp_s=motion.stamp_s, state=motion.view)
        message.tracks = [fill(msg.Track(), track) for track in tracks]
        if motion.lens:
            fill(message.lens, motion.lens)
        self._tracks.publish(message)
        # This type cannot say "unknown", so without ranges or a view an empty array would claim a clear sky.
        ranged = motion.lens and self._node.settings.method != GROUND_MOVERS
        if ranged and motion.view == LOOKING and self._detections.get_subscription_count():
            self._detections.publish(standard_messages.detections_3d(header, tracks))
        if self._markers.get_subscription_count():
            self._markers.publish(standard_messages.markers(header, tracks))
        self._due_s, self._frame_id = time.monotonic() + self._node.settings.stale_s, header.frame_id

    def _check(self) -> None:
        if time.monotonic() >= self._due_s:
            header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=self._frame_id)
            self._tracks.publish(msg.Tracks(header=header, stamp_s=self._node.now_s, state=msg.Tracks.STALE))
            self._due_s = time.monotonic() + STALE_REPEAT_S - STALE_CHECK_S / 2
