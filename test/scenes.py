"""Small generated videos whose contents are known."""

from functools import cache

import cv2
import numpy as np

from flying_object_detector.datatypes import CLASSES, Approach, CameraMotion, Detections, Track
from flying_object_detector.geometry import boxes_around
from flying_object_detector.io.video import VideoWriter
from flying_object_detector.lens import LOOKING_FORWARD, attitude
from flying_object_detector.simulation.airframes import AIRFRAMES
from flying_object_detector.simulation.solids import picture
from flying_object_detector.simulation.sprites import paste
from flying_object_detector.simulation.world import noise

SIZE = (320, 240)


@cache
def sprite(label="drone"):
    airframe = AIRFRAMES[CLASSES.index(label)](np.random.default_rng(3), 40)
    return picture(airframe(0), LOOKING_FORWARD @ attitude(0.5, 0.2, 0), 150)


def sky(number, size=SIZE):
    """A BGR gradient with fresh sensor noise."""
    grey = np.linspace(150, 200, size[1])[:, None] + np.random.default_rng(number).normal(0, 1, size[::-1])
    return (grey[..., None] * (1.15, 1, 0.9)).astype(np.uint8)


def with_target(image, centre, length_px=18, label="drone"):
    """Draws a target in place, and returns its box."""
    centre = np.array(centre, float)
    return boxes_around(
        centre, paste(image, sprite(label), centre, np.eye(2) * length_px / sprite(label).length, 0.5)[0]
    )


def crossing(frames=24, fps=30, size=SIZE, speed_px_s=60):
    """Yields each image, its time and the target's box."""
    for number in range(frames):
        image = sky(number, size)
        yield image, number / fps, with_target(image, (size[0] / 4 + speed_px_s * number / fps, size[1] / 2))


def write_clip(path, frames=24, labelled=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    video, rows = VideoWriter(path, 30), []
    for number, (image, _, box) in enumerate(crossing(frames), 1):
        video.write(image)
        rows.append(f"{number},1,{','.join(f'{value:.1f}' for value in box)},1,1,1\n")
    video.close()
    if labelled:
        path.with_suffix(".txt").write_text("".join(rows))
    return path


@cache
def texture(side=1024):
    return cv2.convertScaleAbs(noise(np.random.default_rng(1), side, 0.8) * 35 + 110)


def motion(index, fps=30, step=None, size=(640, 480)):
    """Camera motion for a frame, with the same homography at every step."""
    ages = np.arange(1, min(index, 31))
    chain = np.array([np.linalg.matrix_power(np.eye(3) if step is None else step, age) for age in ages]).reshape(
        -1, 3, 3
    )
    return CameraMotion(index, index / fps, *size, "homography", 1.0, index - ages, ages / fps, chain)


def detections(*rows, length_px=20.0, kind=0):
    """From rows of x, y, score and optionally a velocity. No two frames share a lead."""
    table = np.array([(*row, 0, 0)[:5] for row in rows], float).reshape(-1, 5)
    count, boxes = len(table), boxes_around(table[:, :2], np.full((len(table), 2), length_px))
    detections.lead += count
    leads, patches = detections.lead - np.arange(count), np.zeros((count, 32, 32), np.uint8)
    return Detections(boxes, table[:, 2], np.eye(4)[[kind] * count], table[:, 3:], leads, patches, np.full(count, 40.0))


detections.lead = 0


def track(number=1, label="drone", **approach):
    """A track on a collision course, 100 m ahead and 5 s away, unless told otherwise."""
    values = {"threat": "warning", "time_to_collision_s": 5.0, "azimuth_rad": 0.0, "elevation_rad": 0.0}
    values |= {"azimuth_rate_rad_s": 0.0, "elevation_rate_rad_s": 0.0, "span_m": 1.0}
    values |= {"range_m": 100.0, "range_min_m": 90.0, "range_max_m": 110.0}
    return Track(number, (0, 0, 9, 9), 0.9, label, (0, 0), 2.0, 0.0, 0, (1, 0, 0, 0), Approach(**values | approach))
