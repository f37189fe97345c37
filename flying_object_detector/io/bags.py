"""ROS 1 and ROS 2 bags as timed images, read without ROS."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..lens import Lens
from .bag_storage import BagStorage
from .encodings import image_of, seconds_of
from .topics import camera_info_beside
from .video import DEFAULT_FPS, Picture, name_of

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"


class Bag:
    """One image topic of a bag, with its calibration."""

    def __init__(self, path: Path, topic: str | None = None, rectified: bool = False) -> None:
        self.path, self.name, self._rectified, self._storage = path, name_of(path), rectified, BagStorage(path)
        topics, duration_s = self._storage.topics, self._storage.duration_s
        candidates = sorted(name for name, one in topics.items() if one.kind in IMAGE_TYPES)
        chosen = [name for name in candidates if topic is None or name.strip("/") == topic.strip("/")]
        if len(chosen) != 1:
            problem = "several image topics" if chosen else f"no image topic {topic or ''}".strip()
            remedy = (
                f"choose one of {', '.join(candidates)}" if candidates else f"it has {', '.join(topics) or 'nothing'}"
            )
            raise InputError(f"{path} has {problem}; {remedy}")
        self._topic, self.frames = chosen[0], topics[chosen[0]].messages
        self.fps = min(max((self.frames - 1) / duration_s, 1), 120) if self.frames > 1 and duration_s else DEFAULT_FPS
        infos, beside = [name for name, one in topics.items() if one.kind == INFO_TYPE], camera_info_beside(self._topic)
        alone = len(candidates) == len(infos) == 1
        self._info_topics = [name for name in infos if alone or name.strip("/") == beside.strip("/")]

    def pictures(self) -> Iterator[Picture]:
        """Every image, timed by its header, or by its arrival if the header has no time."""
        first = next(self._storage.messages(self._info_topics), None) if self._info_topics else None
        lens, skipped, problem = self._lens(first[0]) if first else None, 0, None
        for message, arrived_s in self._storage.messages([self._topic, *self._info_topics]):
            if message.__msgtype__ == INFO_TYPE:
                lens = self._lens(message)
                continue
            try:
                image = image_of(message)
            except InputError as error:
                skipped, problem = skipped + 1, error
            else:
                yield Picture(image, seconds_of(message.header.stamp) or arrived_s, lens, message.header)
        if skipped:
            raise InputError(f"{self.path}: {skipped} of its {self.frames} images were passed over: {problem}")

    def _lens(self, info: Any) -> Lens | None:
        return Lens.of_camera_info(info, self._rectified)
