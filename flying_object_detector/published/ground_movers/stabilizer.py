"""Stage 2: label every frame, and fit the ground's homography to the points that lie on the ground."""

from __future__ import annotations

import cv2
import numpy as np

from ...datatypes import Array, StabilizedFrame
from ...geometry import looked_up
from ...settings import Settings
from ...stages.homography import MIN_HOMOGRAPHY_POINTS, STILL, Step, followed, plausible
from ...stages.scene_stabilizer import SceneStabilizer
from .labels import classes_in, labeller_of
from .mlesac import mlesac

POINTS = 300
MIN_GROUND_POINTS = 40  # with fewer, points from anywhere are better
WINDOW_MARGIN = np.ones((7, 7), np.uint8)  # a point beside a tree would follow the tree


def corners(image: Array, count: int, allowed: Array | None = None) -> Array:
    """The points that KLT follows best. The mask, of any size, covers the image."""
    mask = None
    if allowed is not None:
        mask = cv2.resize(allowed.astype(np.uint8), image.shape[::-1], interpolation=cv2.INTER_NEAREST)
        mask = cv2.erode(mask, WINDOW_MARGIN)
    found = cv2.goodFeaturesToTrack(image, count, 0.003, 0.4 * (image.size / count) ** 0.5, mask=mask)
    return np.empty((0, 2), np.float32) if found is None else found.reshape(-1, 2)


class GroundStabilizer(SceneStabilizer):
    """The default stabiliser's bookkeeping, with the paper's labels, points and estimator."""

    klt_max_side_px = 1000

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, labeller_of(settings))
        self._ground = classes_in(settings, "ground_classes")

    def labels_last_s(self) -> float:
        return 0.0  # a vehicle would drive out from under a carried label

    def step(self, last: StabilizedFrame, previous: Array, current: Array) -> Step:
        points = corners(previous, POINTS, self._ground[last.scene.argmax(2)])
        if len(points) < MIN_GROUND_POINTS:
            points = corners(previous, POINTS)
        moved, found = followed(previous, current, points)
        if last.frame.visible is not None:
            found &= looked_up(last.frame.visible, points, previous.shape[::-1])
        points, moved = points[found], moved[found]
        fitted = mlesac(points, moved) if len(points) >= MIN_HOMOGRAPHY_POINTS else None
        if not fitted or not plausible(fitted[0]) or fitted[1] * len(points) < MIN_HOMOGRAPHY_POINTS / 2:
            return STILL
        return Step(fitted[0], "homography", fitted[1])
