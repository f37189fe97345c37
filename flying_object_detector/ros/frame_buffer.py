"""Node 1: `image`, `camera_info` and `imu` in; `frames` out."""

from __future__ import annotations

from std_msgs.msg import Header

from ..datatypes import Array, Frame
from ..lens import Lens
from ..settings import BUFFER
from ..stages.frame_buffer import FrameBuffer
from .camera_input import CameraInput
from .node import DetectorNode, run
from .outputs import FrameOutput


class FrameBufferNode(DetectorNode):
    """The one camera subscriber."""

    def __init__(self) -> None:
        super().__init__(BUFFER)
        self._buffer, self._output = FrameBuffer(self.settings), FrameOutput(self)
        self._camera = CameraInput(self, self._process)

    def _process(
        self, header: Header, image: Array, stamp_s: float, lens: Lens | None, attitude: Array | None
    ) -> Frame:
        frame = self._buffer(image, stamp_s, lens, attitude)
        self._output.publish(header, frame)
        return frame


if __name__ == "__main__":
    run(FrameBufferNode, sends_images=True)
