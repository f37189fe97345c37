"""The background's motion between two frames: KLT points, then the richest model that they support."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from ..datatypes import Array
from ..geometry import looked_up

GRID_CELLS = 120  # one point a cell, so that no single textured patch decides the motion
MIN_CORNER_STRENGTH = 4e-5  # just above sensor noise and compression blocks in bare sky
KLT_WINDOW = (12, 12)
KLT_LEVELS = 3
KLT_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)
INLIER_PX = 0.8
MIN_ALLOWED_POINTS = 24  # with fewer on firm ground, clouds and water are better than nothing
MIN_HOMOGRAPHY_POINTS = 18
MIN_SIMILARITY_POINTS = 7  # more than one aircraft in bare sky can supply
MIN_SPREAD = 0.09  # of the short side; a homography fitted to a thinner strip is wild outside it
MAX_ZOOM = 1.5  # between two frames; more is a failed fit


class Step(NamedTuple):
    """The motion from one frame to the next."""

    homography: Array
    model: str
    quality: float


STILL = Step(np.eye(3), "none", 0.0)


def estimate_step(previous: Array, current: Array, allowed: Array, visible: Array | None) -> Step:
    """The motion between two small grey images. The masks, of any size, cover the previous one."""
    points = _grid_corners(previous)
    if visible is not None:
        points = points[looked_up(visible, points, previous.shape[::-1])]
    firm = looked_up(allowed, points, previous.shape[::-1])
    if firm.sum() >= MIN_ALLOWED_POINTS:
        points = points[firm]
    moved, found = followed(previous, current, points)
    return _fit(points[found], moved[found], min(current.shape))


def followed(previous: Array, current: Array, points: Array) -> tuple[Array, Array]:
    """Where KLT finds some points again, and which of them it found."""
    if not len(points):
        return points, np.empty(0, bool)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        previous, current, points, points.copy(), winSize=KLT_WINDOW, maxLevel=KLT_LEVELS, criteria=KLT_STOP
    )
    return moved, found.ravel() > 0


def _grid_corners(image: Array) -> Array:
    """The strongest corner of each grid cell that has one."""
    cell = max(4, round((image.size / GRID_CELLS) ** 0.5))
    margin = 3
    strength = cv2.cornerMinEigenVal(image, 3)[margin:-margin, margin:-margin]
    rows, columns = strength.shape[0] // cell, strength.shape[1] // cell
    top, left = (strength.shape[0] - rows * cell) // 2, (strength.shape[1] - columns * cell) // 2
    cells = strength[top : top + rows * cell, left : left + columns * cell]
    cells = cells.reshape(rows, cell, columns, cell).swapaxes(1, 2).reshape(rows * columns, cell * cell)
    best, number = cells.argmax(1), np.arange(rows * columns)
    x = margin + left + number % max(columns, 1) * cell + best % cell
    y = margin + top + number // max(columns, 1) * cell + best // cell
    return np.asarray(np.stack([x, y], 1)[cells[number, best] > MIN_CORNER_STRENGTH], np.float32)


def _fit(points: Array, moved: Array, short_side: int) -> Step:
    if len(points) >= MIN_HOMOGRAPHY_POINTS:
        # MAGSAC++ scores a model by its likelihood, as MLESAC does, without fixing the noise level.
        homography, mask = cv2.findHomography(points, moved, cv2.USAC_MAGSAC, INLIER_PX, maxIters=200)
        if homography is not None and plausible(homography):
            inliers = points[mask.ravel() > 0]
            if len(inliers) >= MIN_HOMOGRAPHY_POINTS and _thickness(inliers) >= MIN_SPREAD * short_side:
                return Step(homography, "homography", min(1.0, len(inliers) / GRID_CELLS))
    if len(points) >= MIN_SIMILARITY_POINTS:
        affine, mask = cv2.estimateAffinePartial2D(points, moved, ransacReprojThreshold=INLIER_PX, maxIters=200)
        if affine is not None and plausible(affine) and mask.sum() >= MIN_SIMILARITY_POINTS:
            return Step(np.vstack([affine, (0, 0, 1)]), "similarity", min(1.0, int(mask.sum()) / GRID_CELLS))
    return STILL


def _thickness(points: Array) -> float:
    """The points' standard deviation across their narrowest direction."""
    return float(np.sqrt(max(cv2.PCACompute2(points, None)[2][-1, 0], 0)))


def plausible(matrix: Array) -> bool:
    """Whether a camera could move so between two frames."""
    return bool(MAX_ZOOM**-2 < np.linalg.det(matrix[:2, :2]) < MAX_ZOOM**2)
