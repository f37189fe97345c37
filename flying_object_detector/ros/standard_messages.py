"""Results as the messages that other packages and RViz understand."""

from __future__ import annotations

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from vision_msgs.msg import Detection2D, Detection2DArray, Detection3D, Detection3DArray, ObjectHypothesisWithPose
from visualization_msgs.msg import Marker, MarkerArray

from ..datatypes import Array, Detections, Track
from ..io.drawing import THREAT_COLOURS, caption
from ..lens import bearing_axes

MARKER_LIFETIME_NS = 500_000_000  # so that they vanish if the tracker does
MIN_MARKER_RAD = 0.015


def detections_2d(header: Header, found: Detections) -> Detection2DArray:
    """Boxes in source pixels, each with its likeliest class and its score."""
    message = Detection2DArray(header=header)
    for (x, y, width, height), score, label in zip(
        found.boxes.tolist(), found.scores.tolist(), found.classes, strict=True
    ):
        detection = Detection2D(header=header, results=[_hypothesis(label, score)])
        detection.bbox.center.position.x, detection.bbox.center.position.y = x + width / 2, y + height / 2
        detection.bbox.size_x, detection.bbox.size_y = width, height
        message.detections.append(detection)
    return message


def boxes_of(message: Detection2DArray) -> Array:
    """The boxes that `detections_2d` was given."""
    boxes = [one.bbox for one in message.detections]
    rows = [(b.center.position.x - b.size_x / 2, b.center.position.y - b.size_y / 2, b.size_x, b.size_y) for b in boxes]
    return np.reshape(rows, (-1, 4))


def detections_3d(header: Header, tracks: list[Track]) -> Detection3DArray:
    """Tracks with a range, in the camera's frame. The covariance stretches along the ray, over the range interval."""
    message = Detection3DArray(header=header)
    for track, ray, (near, middle, far), span_m in _ranged(tracks):
        result = _hypothesis(track.label, track.score)
        result.pose.pose.position = _point(ray * middle)
        covariance = result.pose.covariance.reshape(6, 6)
        covariance[:3, :3] = ray[:, None] * ray * ((far - near) / 4) ** 2
        covariance[range(3), range(3)] += (span_m / 2) ** 2
        detection = Detection3D(header=header, id=str(track.id), results=[result])
        detection.bbox.center, detection.bbox.size = result.pose.pose, Vector3(x=span_m, y=span_m, z=span_m)
        message.detections.append(detection)
    return message


def markers(header: Header, tracks: list[Track]) -> MarkerArray:
    """For each track with a range: a ball, a line over its range interval, and a caption, coloured by threat."""
    message = MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL)])
    for track, ray, (near, middle, far), span_m in _ranged(tracks):
        blue, green, red = (value / 255 for value in THREAT_COLOURS[track.approach.threat])
        size = max(span_m, MIN_MARKER_RAD * middle)
        ball = Marker(ns="target", type=Marker.SPHERE, scale=Vector3(x=size, y=size, z=size))
        line = Marker(
            ns="range",
            type=Marker.LINE_STRIP,
            scale=Vector3(x=size / 5),
            points=[_point(ray * near), _point(ray * far)],
        )
        text = Marker(ns="caption", type=Marker.TEXT_VIEW_FACING, scale=Vector3(z=size), text="\n".join(caption(track)))
        ball.pose.position, text.pose.position = _point(ray * middle), _point(ray * middle - (0, 3 * size, 0))
        for marker in (ball, line, text):
            marker.header, marker.id, marker.color = header, track.id, ColorRGBA(r=red, g=green, b=blue, a=0.9)
            marker.lifetime.nanosec = MARKER_LIFETIME_NS
            message.markers.append(marker)
    return message


def _ranged(tracks: list[Track]) -> list[tuple[Track, Array, tuple[float, float, float], float]]:
    return [
        (
            track,
            bearing_axes(a.azimuth_rad or 0, a.elevation_rad or 0)[0],
            (a.range_min_m, a.range_m, a.range_max_m),
            a.span_m,
        )
        for track in tracks
        if (a := track.approach).range_m and a.range_min_m and a.range_max_m and a.span_m
    ]


def _hypothesis(label: str, score: float) -> ObjectHypothesisWithPose:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = label, score
    return result


def _point(position: Array) -> Point:
    x, y, z = position.tolist()
    return Point(x=x, y=y, z=z)
