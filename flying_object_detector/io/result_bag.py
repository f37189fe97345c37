"""Detections as a ROS 2 bag, written without ROS."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Final

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ..datatypes import Result

BAG_VERSION: Final = 8  # the newest that Humble's tools also read
ARRAY = "vision_msgs/msg/Detection2DArray"
# No type store holds vision_msgs, so these are its fields.
FIELDS = {
    "Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
    "Detection2D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox2D bbox\nstring id",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "BoundingBox2D": "Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "Pose2D": "Point2D position\nfloat64 theta",
    "Point2D": "float64 x\nfloat64 y",
}


class ResultBag:
    """Holds `/detections`, as the nodes publish it, and `/tracked_detections`: the tracks, with their ids."""

    def __init__(self, path: Path) -> None:
        self._store = get_typestore(Stores.ROS2_JAZZY)
        for name, fields in FIELDS.items():
            self._store.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))
        self._writer = Writer(path, version=BAG_VERSION, storage_plugin=StoragePlugin.SQLITE3)
        self._writer.open()
        topics = ("/detections", "/tracked_detections")
        self._connections = [self._writer.add_connection(topic, ARRAY, typestore=self._store) for topic in topics]
        pose = self._new(
            "geometry_msgs/Pose",
            self._new("geometry_msgs/Point", 0.0, 0.0, 0.0),
            self._new("geometry_msgs/Quaternion", 0.0, 0.0, 0.0, 1.0),
        )
        self._no_pose = self._new("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))

    def write(self, result: Result, camera_header: Any) -> None:
        """Add one frame, under the camera's header if it had one."""
        stamp_ns, found = round(result.motion.stamp_s * 1e9), result.detections
        time = (camera_header.stamp.sec, camera_header.stamp.nanosec) if camera_header else divmod(stamp_ns, 10**9)
        header = self._new(
            "std_msgs/Header",
            self._new("builtin_interfaces/Time", *time),
            camera_header.frame_id if camera_header else "",
        )
        detections = [
            (*row, "") for row in zip(found.boxes.tolist(), found.scores.tolist(), found.classes, strict=True)
        ]
        tracks = [(list(track.box), track.score, track.label, str(track.id)) for track in result.tracks]
        for connection, rows in zip(self._connections, (detections, tracks), strict=True):
            message = self._new("vision_msgs/Detection2DArray", header, [self._detection(header, *row) for row in rows])
            self._writer.write(connection, stamp_ns, self._store.serialize_cdr(message, ARRAY))

    def close(self) -> None:
        """Finish the bag."""
        self._writer.close()

    def _detection(self, header: Any, box: list[float], score: float, label: str, name: str) -> Any:
        x, y, width, height = box
        centre = self._new("vision_msgs/Pose2D", self._new("vision_msgs/Point2D", x + width / 2, y + height / 2), 0.0)
        hypothesis = self._new("vision_msgs/ObjectHypothesis", label, score)
        results = [self._new("vision_msgs/ObjectHypothesisWithPose", hypothesis, self._no_pose)]
        return self._new(
            "vision_msgs/Detection2D",
            header,
            results,
            self._new("vision_msgs/BoundingBox2D", centre, width, height),
            name,
        )

    def _new(self, kind: str, *values: Any) -> Any:
        return self._store.types[kind.replace("/", "/msg/")](*values)
