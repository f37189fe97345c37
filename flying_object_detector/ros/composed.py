"""The whole pipeline in one node, for small boards."""

from __future__ import annotations

from collections import deque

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
        super().__init__(COMPOSED, (*STAGES, COMPOSED))
        self._pipeline = Pipeline(self.settings)
        self.stages += [self._pipeline.stages.scene_stabilizer, self._pipeline.stages.tracker]
        self._headers: deque[Header] = deque(maxlen=self._pipeline.stages.lag_frames + 1)
        self._frames, self._detections, self._tracks = FrameOutput(self), DetectionOutput(self), TrackOutput(self)
        self._camera = CameraInput(self, self._process)

    def _process(
        self, header: Header, image: Array, stamp_s: float, lens: Lens | None, attitude: Array | None
    ) -> Frame:
        results, waiting = self._pipeline.feed(image, stamp_s, lens, attitude), self._pipeline.waiting
        self._headers.append(header)
        for result in results:
            self._frames.publish(self._headers[0], result.frame)
            self._detections.publish(self._headers[0], result.motion, result.candidates)
            self._tracks.publish(self._headers[0], result.motion, result.tracks)
        return waiting[-1].frame if waiting else results[0].frame


if __name__ == "__main__":
    run(ComposedNode, sends_images=True)
