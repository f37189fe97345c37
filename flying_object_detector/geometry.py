"""Boxes, points and homographies."""

from __future__ import annotations

import numpy as np

from .datatypes import Array


def centres_of(boxes: Array) -> Array:
    """Box centres as OpenCV points."""
    return boxes[..., :2] + boxes[..., 2:4] / 2 - 0.5


def boxes_around(centres: Array, sizes: Array) -> Array:
    """Boxes of the given widths and heights around OpenCV points."""
    return np.concatenate([centres + 0.5 - sizes / 2, sizes], axis=-1)


def long_sides(boxes: Array) -> Array:
    """The larger of each box's width and height."""
    return np.asarray(np.maximum(boxes[..., 2], boxes[..., 3]))


def transform(homography: Array, points: Array) -> Array:
    """Map points by one homography, or by one each."""
    mapped = (homography[..., :2] @ points[..., None])[..., 0] + homography[..., 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def scaling(x: float, y: float) -> Array:
    """The homography from an image to its copy resized by these factors."""
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def rescaled(homography: Array, x: float, y: float) -> Array:
    """The same motion, between copies of the two images resized by these factors."""
    return np.asarray(scaling(x, y) @ homography @ scaling(1 / x, 1 / y))


def inside(points: Array, width: float, height: float) -> Array:
    """Which points lie in an image."""
    x, y = points[..., 0] + 0.5, points[..., 1] + 0.5
    return np.asarray((x >= 0) & (y >= 0) & (x < width) & (y < height))


def looked_up(grid: Array, points: Array, image_size: tuple[int, ...]) -> Array:
    """The cells at some points of an image, from a grid of any size that covers it."""
    cells = np.array(grid.shape[1::-1])
    columns, rows = ((points + 0.5) * cells / image_size).astype(int).clip(0, cells - 1).T
    return grid[rows, columns]


def distances(first: Array, second: Array) -> Array:
    """The distance from every first point to every second one."""
    return np.asarray(np.sqrt((first[:, :1] - second[:, 0]) ** 2 + (first[:, 1:] - second[:, 1]) ** 2))


def shared_areas(first: Array, second: Array) -> Array:
    """The area that every first box shares with every second one."""
    near = np.maximum(first[:, None, :2], second[None, :, :2])
    far = np.minimum(first[:, None, :2] + first[:, None, 2:4], second[None, :, :2] + second[None, :, 2:4])
    return np.asarray((far - near).clip(0).prod(-1))


def overlaps(first: Array, second: Array) -> Array:
    """Intersection over union of every first box with every second one."""
    shared = shared_areas(first, second)
    return np.asarray(shared / (first[:, None, 2:4].prod(-1) + second[None, :, 2:4].prod(-1) - shared).clip(1e-9))


def distinct(boxes: Array, scores: Array, min_reach_px: float, growth: float = 1.1) -> Array:
    """Rows left, best first, once each box has absorbed the weaker ones that are the same object.

    A weaker box is the same object when its centre lies in the stronger box, which counts as `growth` times as
    large, and as reaching at least `min_reach_px` from its own centre.
    """
    order = np.argsort(-scores, kind="stable")
    centres, reach = centres_of(boxes[order]), np.maximum(boxes[order, 2:4] * growth / 2, min_reach_px)
    across, down = (np.abs(centres[:, axis, None] - centres[:, axis]) <= reach[:, axis, None] for axis in (0, 1))
    stronger, weaker = np.divmod((across & down).ravel().nonzero()[0], max(len(order), 1))
    kept, ranked = np.ones(len(order), bool), stronger < weaker
    for first, second in zip(stronger[ranked].tolist(), weaker[ranked].tolist(), strict=True):
        if kept[first]:
            kept[second] = False
    return order[kept]
