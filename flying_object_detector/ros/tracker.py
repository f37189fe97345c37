"""Node 6: `candidates` in; `tracks`, `detections_3d` and `markers` out."""

from __future__ import annotations

from flying_object_detector import msg

from ..avoidance.assessor import Assessor
from ..datatypes import CameraMotion, Detections
from ..settings import TRACKER
from ..stages.tracker import Tracker
from .conversions import read
from .node import DetectorNode, run
from .outputs import TrackOutput


class TrackerNode(DetectorNode):
    """Confirms tracks, and assesses each one's threat."""

    def __init__(self) -> None:
        super().__init__(TRACKER)
        self._track, self._assess, self._output = Tracker(self.settings), Assessor(self.settings), TrackOutput(self)
        self.stages += [self._track, self._assess]
        self.listen(msg.Candidates, "candidates", self._process)

    def _process(self, message: msg.Candidates) -> CameraMotion:
        candidates, motion = read(Detections, message), read(CameraMotion, message.motion)
        tracks = self._track(candidates, motion, self._assess.looming)
        self._output.publish(message.header, motion, self._assess(tracks, candidates, motion))
        return motion


if __name__ == "__main__":
    run(TrackerNode)
