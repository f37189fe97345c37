"""Node 3: `stabilized_frames` in; `cubes` out."""

from __future__ import annotations

from flying_object_detector import msg

from ..datatypes import StabilizedFrame
from ..settings import COMPENSATOR
from ..stages.motion_compensator import MotionCompensator
from .conversions import fill, read
from .node import NEWEST, DetectorNode, run


class MotionCompensatorNode(DetectorNode):
    """Proposes places, and cuts centred st-cubes."""

    def __init__(self) -> None:
        super().__init__(COMPENSATOR)
        self._compensate = MotionCompensator(self.settings)
        self._output = self.create_publisher(msg.Cubes, "cubes", NEWEST)
        self.listen(msg.StabilizedFrame, "stabilized_frames", self._process)

    def _process(self, message: msg.StabilizedFrame) -> msg.CameraMotion:
        cubes = self._compensate(read(StabilizedFrame, message))
        self._output.publish(fill(msg.Cubes(header=message.header, motion=message.motion), cubes))
        return message.motion


if __name__ == "__main__":
    run(MotionCompensatorNode, sends_images=True)
