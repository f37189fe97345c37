"""The whole pipeline in one node, for small boards."""

from __future__ import annotations

from std_msgs.msg import Header

from ..datatypes import Array, Frame
from ..lens import Lens
from ..pipeline import Pipeline
from ..settings import COMPOSED, STAGES
from .camera_input import CameraInput
from .node import DetectorNode, run
from .outputs import DetectionOutput, FrameOutput, TrackOutput


class ComposedNode(DetectorNode):
    """Has the separate nodes' inputs, results and settings."""

    def __init__(self) -> None:
        super().__init__(COMPOSED, STAGES)
        self._pipeline = pipeline = Pipeline(self.settings)
        self.stages += [pipeline.scene_stabilizer, pipeline.tracker, pipeline.assessor]
        self._frames, self._detections, self._tracks = FrameOutput(self), DetectionOutput(self), TrackOutput(self)
        self._camera = CameraInput(self, self._process)

    def _process(
        self, header: Header, image: Array, stamp_s: float, lens: Lens | None, attitude: Array | None
    ) -> Frame:
        result = self._pipeline(image, stamp_s, lens, attitude)
        self._frames.publish(header, result.frame)
        self._detections.publish(header, result.motion, result.candidates)
        self._tracks.publish(header, result.motion, result.tracks)
        return result.frame


if __name__ == "__main__":
    run(ComposedNode, sends_images=True)
