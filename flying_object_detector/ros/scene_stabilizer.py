"""Node 2: `frames` in; `stabilized_frames` out."""

from __future__ import annotations

from flying_object_detector import msg

from ..datatypes import Frame
from ..settings import STABILIZER
from ..stages.scene_stabilizer import SceneStabilizer
from .conversions import fill, fill_image, read
from .node import NEWEST, DetectorNode, run


class SceneStabilizerNode(DetectorNode):
    """Adds camera motion and scene labels to each frame."""

    def __init__(self) -> None:
        super().__init__(STABILIZER)
        self._stabilize = SceneStabilizer(self.settings)
        self.stages.append(self._stabilize)
        self._output = self.create_publisher(msg.StabilizedFrame, "stabilized_frames", NEWEST)
        self.listen(msg.Frame, "frames", self._process)

    def _process(self, message: msg.Frame) -> Frame:
        stabilized = self._stabilize(read(Frame, message))
        output = msg.StabilizedFrame(header=message.header, frame=message)
        fill(output.motion, stabilized.motion)
        fill_image(output.scene, stabilized.scene)
        self._output.publish(output)
        return stabilized.frame


if __name__ == "__main__":
    run(SceneStabilizerNode, sends_images=True)
