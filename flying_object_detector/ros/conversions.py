"""Between the stages' data and our own messages, whose fields have the same names."""

from __future__ import annotations

import math
from array import array
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np
from sensor_msgs.msg import Image

from ..datatypes import CLASSES, Approach, Array, CameraMotion, Frame, Track
from ..lens import Lens
from ..stages import cube_layout as cube

Data = TypeVar("Data")

_NESTED: dict[str, type] = {"frame": Frame, "motion": CameraMotion, "lens": Lens, "approach": Approach}
# Messages hold arrays flat. These are the shapes that they return to.
_SHAPES: dict[str, tuple[int, ...]] = {
    "matrix": (3, 3),
    "orientation": (3, 3),
    "homographies": (-1, 3, 3),
    "boxes": (-1, 4),
    "velocities": (-1, 2),
    "class_scores": (-1, len(CLASSES)),
    "context": (-1, cube.CONTEXT_VALUES),
    "Cubes.patches": (-1, len(cube.PATCH_SLOTS), cube.PATCH_PX, cube.PATCH_PX),
    "Candidates.patches": (-1, cube.PATCH_PX, cube.PATCH_PX),
}


def fill(message: Any, data: Any) -> Any:
    """Copy a dataclass into a message. Every number is cast, since rclpy garbles one of the wrong type."""
    for name in (field.name for field in fields(data)):
        slot, value = getattr(message, name), getattr(data, name)
        if value is None:
            if isinstance(slot, float):
                setattr(message, name, math.nan)
        elif is_dataclass(value):
            fill(slot, value)
        elif isinstance(slot, Image):
            fill_image(slot, value)
        elif isinstance(slot, array):
            slot.frombytes(np.ascontiguousarray(value, slot.typecode).ravel().data.cast("B"))
        else:
            setattr(message, name, type(slot)(value))
    return message


def read(kind: type[Data], message: Any) -> Data:
    """The dataclass that `fill` put into a message."""
    return kind(**{field.name: _value(field.name, message, kind) for field in fields(kind)})  # type: ignore[arg-type]


def read_lens(message: Any) -> Lens | None:
    """A `Lens` message, which has a width of 0 when there is no calibration."""
    return read(Lens, message) if message.width else None


def fill_image(message: Image, image: Array) -> Image:
    """Copy an 8-bit image of any number of channels into a message."""
    channels = image.shape[2] if image.ndim == 3 else 1
    message.height, message.width, message.step = image.shape[0], image.shape[1], image.shape[1] * channels
    message.encoding = {1: "mono8", 3: "bgr8"}.get(channels, f"8UC{channels}")
    message.data.frombytes(np.ascontiguousarray(image, np.uint8).data.cast("B"))
    return message


def _value(name: str, message: Any, kind: type) -> Any:
    value = getattr(message, name)
    if name in _NESTED:
        return read_lens(value) if name == "lens" else read(_NESTED[name], value)
    if isinstance(value, Image):
        if not value.height:
            return None
        image = np.frombuffer(value.data, bool if name == "visible" else np.uint8).reshape(
            value.height, value.width, -1
        )
        return image[..., 0] if image.shape[2] == 1 else image
    if not isinstance(value, array):
        return None if kind is Approach and isinstance(value, float) and math.isnan(value) else value
    if kind is Track:
        return tuple(value)
    if name == "orientation" and not value:
        return None
    return np.asarray(value).reshape(_SHAPES.get(f"{type(message).__name__}.{name}") or _SHAPES.get(name, (-1,)))
