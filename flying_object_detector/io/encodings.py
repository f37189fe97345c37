"""ROS image messages as arrays. Any object with the message's fields will do, so bags need no ROS."""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np

from ..datatypes import Array
from ..errors import InputError
from .images import decode_image


class _Encoding(NamedTuple):
    bytes_per_value: int
    channels: int
    to_bgr: int | None = None  # None if the data are grey or BGR already
    planar: bool = False  # half as many rows of colour follow the image's own


# OpenCV names a Bayer pattern by its second row and column, and ROS by its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
ENCODINGS = {
    **dict.fromkeys(("yuv422", "uyvy"), _Encoding(1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Encoding(1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv21": _Encoding(1, 1, cv2.COLOR_YUV2BGR_NV21, True),
    "nv12": _Encoding(1, 1, cv2.COLOR_YUV2BGR_NV12, True),
    **{
        name.format(8 * size): _Encoding(size, *layout)
        for size in (1, 2)
        for name, layout in {
            **dict.fromkeys(("mono{}", "{}uc1"), (1, None)),
            **dict.fromkeys(("bgr{}", "{}uc3"), (3, None)),
            **dict.fromkeys(("bgra{}", "{}uc4"), (4, cv2.COLOR_BGRA2BGR)),
            "rgb{}": (3, cv2.COLOR_RGB2BGR),
            "rgba{}": (4, cv2.COLOR_RGBA2BGR),
            **{f"bayer_{pattern}{{}}": (1, code) for pattern, code in _BAYER.items()},
        }.items()
    },
}


def image_of(message: Any) -> Array:
    """An `Image` or a `CompressedImage` as grey or BGR, of 8 or 16 bits. It may share the message's memory."""
    data = np.frombuffer(message.data, np.uint8)
    if hasattr(message, "format"):
        return decode_image(data, f"a compressed image of format {message.format!r}", keep_depth=True)
    encoding = ENCODINGS.get(message.encoding.lower())
    if encoding is None:
        raise InputError(f"image encoding {message.encoding!r} is not one of {', '.join(ENCODINGS)}")
    width, height, step = int(message.width), int(message.height), int(message.step)
    rows, row_bytes = (
        height * 3 // 2 if encoding.planar else height,
        width * encoding.channels * encoding.bytes_per_value,
    )
    described = f"a {width}x{height} {message.encoding} image"
    if not rows or not row_bytes or step < row_bytes or len(data) < rows * step:
        raise InputError(f"{described} needs {rows} rows of {row_bytes} bytes, but has {len(data)} in rows of {step}")
    values = np.dtype(f"{'>' if message.is_bigendian else '<'}u{encoding.bytes_per_value}")
    packed = np.ascontiguousarray(data[: rows * step].reshape(rows, step)[:, :row_bytes])
    image = packed.view(values).astype(values.newbyteorder("="), copy=False).reshape(rows, width, encoding.channels)
    if encoding.to_bgr is None:
        return image[..., 0] if encoding.channels == 1 else image
    try:
        return cv2.cvtColor(image, encoding.to_bgr)
    except cv2.error as error:
        raise InputError(f"{described} cannot exist: this encoding needs even sides") from error


def seconds_of(stamp: Any) -> float:
    """A `builtin_interfaces/Time` in seconds."""
    return float(stamp.sec + stamp.nanosec * 1e-9)
