"""MLESAC (Torr and Zisserman): the homography under which the points are likeliest, as inliers among outliers."""

from __future__ import annotations

import cv2
import numpy as np

from ...datatypes import Array

SAMPLES = 120  # finds four inliers 95 times in 100 when four points in ten are inliers
EM_STEPS = 5
SIGMA_PX = 0.35  # of an inlier's symmetric transfer error, along each axis
OUTLIER_WINDOW_PX2 = 400.0  # the area that an outlier's error is spread over
REFINEMENTS = 2


def mlesac(points: Array, moved: Array) -> tuple[Array, float] | None:
    """The homography and its mixing weight, which is the share of inliers; None if no four points give one."""
    picks = np.random.default_rng(0).random((SAMPLES, len(points))).argpartition(3, 1)[:, :4]
    models = np.array([cv2.getPerspectiveTransform(points[four], moved[four]) for four in picks])
    models = models[np.abs(np.linalg.det(models)) > 1e-3]  # points in a line give a singular one
    if not len(models):
        return None
    for refinement in range(REFINEMENTS + 1):
        likelihoods, inlier_odds = _mixture(models, points, moved)
        best = int(likelihoods.argmax())
        inliers = inlier_odds[best] > 0.5
        if refinement == REFINEMENTS or inliers.sum() < 4:
            break
        refined = cv2.findHomography(points[inliers], moved[inliers])[0]
        if refined is None or abs(np.linalg.det(refined)) < 1e-3:
            break
        models = np.array([models[best], refined])
    return models[best], float(inlier_odds[best].mean())


def _mixture(models: Array, points: Array, moved: Array) -> tuple[Array, Array]:
    """Each model's log likelihood, and each point's chance of being its inlier, with the mixing weight from EM."""
    squared = _transfer_errors(models, points, moved) + _transfer_errors(np.linalg.inv(models), moved, points)
    inlying = np.exp(-np.fmin(squared / (2 * SIGMA_PX**2), 50)) / (2 * np.pi * SIGMA_PX**2)
    mixing = np.full((len(models), 1), 0.5)
    for _ in range(EM_STEPS):
        density = mixing * inlying + (1 - mixing) / OUTLIER_WINDOW_PX2
        odds = mixing * inlying / density
        mixing = odds.mean(1, keepdims=True).clip(1e-3, 1 - 1e-3)
    return np.log(density).sum(1), odds


def _transfer_errors(models: Array, points: Array, moved: Array) -> Array:
    mapped = models[..., :2] @ points.T + models[..., 2:]
    with np.errstate(all="ignore"):
        return ((mapped[:, :2] / mapped[:, 2:] - moved.T) ** 2).sum(1)
