"""`frames`, `candidates` and `tracks` in; the annotated `debug_image` out."""

from __future__ import annotations

from collections import deque

import cv2
import numpy as np
from sensor_msgs.msg import Image

from flying_object_detector import msg

from ..datatypes import Array, Frame, Track
from ..io.drawing import annotated
from .conversions import fill_image, read
from .node import NEWEST, RESULTS, DetectorNode, run

KEPT_FRAMES = 16  # more than can be on their way through the stages


class DebugImageNode(DetectorNode):
    """Draws each frame's results, while anything listens."""

    def __init__(self) -> None:
        super().__init__("debug_image")
        self._frames: deque[msg.Frame] = deque(maxlen=KEPT_FRAMES)
        self._candidates: deque[msg.Candidates] = deque(maxlen=KEPT_FRAMES)
        self._tracks: msg.Tracks | None = None
        self._output = self.create_publisher(Image, "debug_image", NEWEST)
        self.listen(msg.Frame, "frames", self._on_frame)
        self.subscribe(msg.Candidates, "candidates", self._on_candidates, RESULTS)
        self.subscribe(msg.Tracks, "tracks", self._on_tracks, NEWEST)

    def _on_frame(self, message: msg.Frame) -> msg.Frame:
        self._frames.appendleft(message)
        self._draw()
        return message

    def _on_candidates(self, message: msg.Candidates) -> None:
        self._candidates.appendleft(message)
        self._draw()

    def _on_tracks(self, message: msg.Tracks) -> None:
        self._tracks = message
        self._draw()

    def _draw(self) -> None:
        """The three parts of a frame arrive in any order; the last one draws it."""
        tracks = self._tracks
        if not tracks or not self._output.get_subscription_count():
            return
        frame = next((one for one in self._frames if one.index == tracks.index), None)
        found = next((one for one in self._candidates if one.motion.index == tracks.index), None)
        if frame and found:
            boxes, self._tracks = np.reshape(found.boxes, (-1, 4))[: found.reported], None
            drawn = annotated(
                _coloured(read(Frame, frame)), boxes, [read(Track, one) for one in tracks.tracks], tracks.state
            )
            self._output.publish(fill_image(Image(header=tracks.header), drawn))


def _coloured(frame: Frame) -> Array:
    """The grey frame, with the thumbnail's colours."""
    colours = cv2.resize(cv2.cvtColor(frame.thumbnail, cv2.COLOR_BGR2YCrCb), frame.grey.shape[::-1])
    colours[..., 0] = frame.grey
    return cv2.cvtColor(colours, cv2.COLOR_YCrCb2BGR)


if __name__ == "__main__":
    run(DebugImageNode, sends_images=True)
