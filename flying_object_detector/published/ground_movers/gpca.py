"""Generalised PCA (Vidal and Hartley): each rigid motion's trajectories span a subspace of their own."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations_with_replacement

import cv2
import numpy as np

from ...datatypes import Array, StabilizedFrame
from ...settings import Settings
from .trajectories import trajectories

DIMENSIONS = 5  # one more than an affine camera's rigid motion has, so that each motion is a hyperplane
MOTIONS = 3
MIN_POINTS = 100
POINT_RADIUS_PX = 4


def apart_from_the_background(frames: Sequence[StabilizedFrame], _settings: Settings) -> Array:
    """A mask of the points outside the largest motion group."""
    paths, mask = trajectories(frames), np.zeros_like(frames[-1].frame.grey)
    if len(paths) >= MIN_POINTS and 2 * len(frames) >= DIMENSIONS:
        groups = motion_groups(paths.reshape(len(paths), -1), MOTIONS)
        for point in paths[groups != np.bincount(groups).argmax(), 0].round().astype(int).tolist():
            cv2.circle(mask, point, POINT_RADIUS_PX, 1, -1)
    return mask


def motion_groups(rows: Array, motions: int) -> Array:
    """Which of some hyperplanes each row lies in, once the rows are reduced to `DIMENSIONS`."""
    points = np.linalg.svd(rows, full_matrices=False)[0][:, :DIMENSIONS]
    points = points / np.linalg.norm(points, axis=1, keepdims=True)
    # One polynomial vanishes on every hyperplane, and its gradient at a point is the normal of that point's own.
    monomials = np.array(list(combinations_with_replacement(range(DIMENSIONS), motions)))
    factors = points[:, monomials]
    coefficients = np.linalg.svd(factors.prod(2), full_matrices=False)[2][-1]
    normals = sum(
        (np.delete(factors, place, 2).prod(2) * coefficients) @ np.eye(DIMENSIONS)[monomials[:, place]]
        for place in range(motions)
    )
    normals = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)
    # The similarity of two points is the squared cosine between their normals: the product of these rows.
    embedded = (normals[:, :, None] * normals[:, None]).reshape(len(rows), -1).astype(np.float32)
    cv2.setRNGSeed(0)
    return cv2.kmeans(embedded, motions, None, (cv2.TERM_CRITERIA_COUNT, 20, 0), 3, cv2.KMEANS_PP_CENTERS)[1].ravel()
