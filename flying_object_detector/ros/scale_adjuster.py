"""Node 5: `scored_cubes` in; `detections` and `candidates` out."""

from __future__ import annotations

from flying_object_detector import msg

from ..datatypes import CameraMotion, ScoredCubes
from ..settings import ADJUSTER
from ..stages.scale_adjuster import ScaleAdjuster
from .conversions import read
from .node import DetectorNode, run
from .outputs import DetectionOutput


class ScaleAdjusterNode(DetectorNode):
    """Fits the boxes, and publishes the detections."""

    def __init__(self) -> None:
        super().__init__(ADJUSTER)
        self._adjust, self._output = ScaleAdjuster(self.settings), DetectionOutput(self)
        self.listen(msg.Cubes, "scored_cubes", self._process)

    def _process(self, message: msg.Cubes) -> CameraMotion:
        motion = read(CameraMotion, message.motion)
        self._output.publish(message.header, motion, self._adjust(read(ScoredCubes, message)))
        return motion


if __name__ == "__main__":
    run(ScaleAdjusterNode)
