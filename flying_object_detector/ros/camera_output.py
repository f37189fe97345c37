"""Publishing pictures as a camera driver would."""

from __future__ import annotations

from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from ..datatypes import Array
from ..lens import Lens
from .conversions import fill_image

CAMERA_FRAME = "camera_optical_frame"


def stamp_at(seconds: float) -> Time:
    """Seconds as a message's time."""
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


def camera_info_of(lens: Lens, header: Header) -> CameraInfo:
    """A calibration that serves raw and rectified images alike."""
    model = "equidistant" if lens.fisheye else "rational_polynomial" if len(lens.distortion) > 5 else "plumb_bob"
    info = CameraInfo(header=header, width=lens.width, height=lens.height, distortion_model=model)
    info.k, info.d = lens.matrix.ravel().tolist(), lens.distortion.tolist()
    info.r.reshape(3, 3)[range(3), range(3)] = 1
    info.p.reshape(3, 4)[:, :3] = lens.matrix
    return info


class CameraOutput:
    """`image` and `camera_info`."""

    def __init__(self, node: Node) -> None:
        self.images = node.create_publisher(Image, "image", 5)
        self.infos = node.create_publisher(CameraInfo, "camera_info", 5)

    def publish(self, image: Array, header: Header, lens: Lens | None = None) -> None:
        """Publish an 8-bit image, after its calibration if it has one."""
        if lens:
            self.infos.publish(camera_info_of(lens, header))
        self.images.publish(fill_image(Image(header=header), image))
