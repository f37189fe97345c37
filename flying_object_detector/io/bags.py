"""ROS 1 and ROS 2 bags as timed images, read without ROS."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from ..errors import InputError
from ..lens import Lens
from .encodings import image_of, seconds_of
from .topics import camera_info_beside
from .video import DEFAULT_FPS, Picture, name_of

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
log = logging.getLogger(__name__)


class Bag:
    """One image topic of a bag, with its calibration."""

    def __init__(self, path: Path, topic: str | None = None, rectified: bool = False) -> None:
        self.path, self.name, self._rectified = path, name_of(path), rectified
        with self._reader() as reader:
            topics = {name: info for name, info in reader.topics.items() if info.msgcount}
            duration_s = reader.duration * 1e-9
        candidates = sorted(name for name, info in topics.items() if info.msgtype in IMAGE_TYPES)
        chosen = [name for name in candidates if topic is None or name.strip("/") == topic.strip("/")]
        if len(chosen) != 1:
            problem = f"no image topic {topic}" if topic else "several image topics" if chosen else "no image topic"
            remedy = (
                f"choose one of {', '.join(candidates)}"
                if candidates
                else f"it has {', '.join(topics) or 'no messages'}"
            )
            raise InputError(f"{path} has {problem}; {remedy}")
        self.topic, self.frames = chosen[0], topics[chosen[0]].msgcount
        self.fps = min(max((self.frames - 1) / duration_s, 1), 120) if self.frames > 1 and duration_s else DEFAULT_FPS
        infos = {name.strip("/"): name for name, info in topics.items() if info.msgtype == INFO_TYPE}
        self.info_topic = infos.get(camera_info_beside(self.topic).strip("/"))
        if not self.info_topic and len(candidates) == len(infos) == 1:
            self.info_topic = next(iter(infos.values()))

    def pictures(self) -> Iterator[Picture]:
        """Every image, timed by its header, or by its arrival if the header has no time."""
        info = next((message for message, _ in self._messages(self.info_topic)), None) if self.info_topic else None
        lens, count = Lens.of_camera_info(info, self._rectified) if info else None, 0
        for message, arrived_s in self._messages(self.topic, self.info_topic):
            if message.__msgtype__ == INFO_TYPE:
                lens = Lens.of_camera_info(message, self._rectified)
                continue
            count += 1
            yield Picture(image_of(message), seconds_of(message.header.stamp) or arrived_s, lens, message.header)
        if count < self.frames:
            log.warning("%s ends after %d of its %d images: it is truncated", self.path, count, self.frames)

    def _messages(self, *topics: str | None) -> Iterator[tuple[Any, float]]:
        with self._reader() as reader:
            connections = [connection for connection in reader.connections if connection.topic in topics]
            for connection, arrived_ns, raw in reader.messages(connections):
                yield reader.deserialize(raw, connection.msgtype), arrived_ns * 1e-9

    @contextmanager
    def _reader(self) -> Iterator[AnyReader]:
        try:
            # Bags from before Iron do not hold their own message definitions.
            with AnyReader([self.path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
                yield reader
        except Exception as error:  # each storage format raises errors of its own
            cause = " ".join(str(error).split())[:200] or type(error).__name__
            raise InputError(f"{self.path} is not a readable bag ({cause}); if it was cut short, reindex it") from error
