"""The camera's own rotation: from a gyro or attitude when there is one, otherwise from the background."""

from __future__ import annotations

import numpy as np

from ..datatypes import SKY, Array, Frame, StabilizedFrame
from ..geometry import transform
from .homography import Step

MIN_SKYLINE_SHARE = 0.4  # of the view's short side


def steadied(step: Step, last: Frame, frame: Frame) -> Step:
    """The step, with the measured rotation in its place where the image gave no motion, as in bare sky."""
    turn = _measured_turn(last, frame)
    if step.model != "none" or turn is None or not frame.lens:
        return step
    return Step(frame.lens.matrix @ turn.T @ np.linalg.inv(frame.lens.matrix), "attitude", 0.0)


def orientation_after(last: StabilizedFrame | None, frame: Frame, step: Step) -> tuple[Array | None, float]:
    """The camera's orientation in fixed axes, and for how long every turn has been measured."""
    if not frame.lens:
        return None, 0.0
    if not last or last.motion.orientation is None:
        return np.eye(3), 0.0
    turn = _measured_turn(last.frame, frame)
    if turn is None and step.model == "none":
        return last.motion.orientation, 0.0
    if turn is None:
        points = _far_points(last)
        before, after = frame.lens.rays(points), frame.lens.rays(transform(step.homography, points))
        left, _, right = np.linalg.svd(before.T @ after)
        turn = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    return last.motion.orientation @ turn, last.motion.oriented_s + frame.stamp_s - last.frame.stamp_s


def _measured_turn(last: Frame, frame: Frame) -> Array | None:
    """From this frame's axes to the last one's."""
    return None if last.orientation is None or frame.orientation is None else last.orientation.T @ frame.orientation


def _far_points(stabilized: StabilizedFrame) -> Array:
    """The skyline, where a ground plane's homography is rotation alone. Without one, the whole view."""
    sky = stabilized.scene[..., SKY] > 127
    edges = np.zeros_like(sky)
    edges[1:] |= sky[1:] != sky[:-1]
    edges[:, 1:] |= sky[:, 1:] != sky[:, :-1]
    cells = np.argwhere(edges)
    if len(cells) < 2 or np.ptp(cells, axis=0).max() < MIN_SKYLINE_SHARE * min(sky.shape):
        cells = np.argwhere(np.ones_like(sky)[::4, ::4]) * 4 + 2
    return cells[:, ::-1] * (stabilized.motion.width, stabilized.motion.height) / sky.shape[::-1] - 0.5
