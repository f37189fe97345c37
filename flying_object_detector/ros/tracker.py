"""Node 6: `candidates` in; `tracks`, `detections_3d` and `markers` out."""

from __future__ import annotations

from flying_object_detector import msg

from ..avoidance.assessor import AssessingTracker
from ..datatypes import CameraMotion, Detections
from ..settings import TRACKER
from .conversions import read
from .node import DetectorNode, run
from .outputs import TrackOutput


class TrackerNode(DetectorNode):
    """Confirms tracks, and assesses each one's threat."""

    def __init__(self) -> None:
        super().__init__(TRACKER)
        self._track, self._output = AssessingTracker(self.settings), TrackOutput(self)
        self.stages.append(self._track)
        self.listen(msg.Candidates, "candidates", self._process)

    def _process(self, message: msg.Candidates) -> CameraMotion:
        candidates, motion = read(Detections, message), read(CameraMotion, message.motion)
        self._output.publish(message.header, motion, self._track(candidates, motion))
        return motion


if __name__ == "__main__":
    run(TrackerNode)
