"""Tensor voting in (x, y, t, vx, vy): tokens that move alike inside one scene region reinforce each other."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ...datatypes import Array, StabilizedFrame
from ...geometry import looked_up
from ...settings import Settings
from .trajectories import trajectories

REACH_PX = 14.0  # of a vote
FRAME_PX, SPEED_PX = 3.0, 12.0  # how far apart one frame, and one pixel a frame, set two tokens
VOTERS = 24  # the nearest; the rest would add little
KEPT_SALIENCY = 0.3  # of the median token's
MIN_SPEED = 0.5  # pixels a frame, against the ground
GRID_PX = 2  # of the dense field
CELLS_AT_ONCE = 60_000


def in_moving_layers(frames: Sequence[StabilizedFrame], _settings: Settings) -> Array:
    """A mask of where the dense motion field, which the salient tokens vote for, differs from the ground's."""
    paths, grey = trajectories(frames), frames[-1].frame.grey
    if len(paths) < VOTERS or len(frames) < 2:
        return np.zeros_like(grey)
    region_map, size = _regions(frames[-1].scene.argmax(2)), grey.shape[::-1]
    velocities = paths[:, :-1] - paths[:, 1:]
    times = np.broadcast_to(np.arange(len(frames) - 1.0)[:, None], (*velocities.shape[:2], 1))
    tokens = np.dstack([paths[:, :-1], times * FRAME_PX, velocities * SPEED_PX]).reshape(-1, 5)
    regions = looked_up(region_map, paths[:, 0], size).repeat(len(frames) - 1)
    saliency = layer_saliencies(tokens, regions)
    kept = saliency >= KEPT_SALIENCY * np.median(saliency)

    pixels = np.dstack(np.meshgrid(*(np.arange(0, side, GRID_PX) for side in size)))
    places, steps = paths[:, 0].repeat(len(frames) - 1, 0)[kept], velocities.reshape(-1, 2)[kept]

    def speeds(cells: Array) -> Array:
        voters, weights = _votes(places, regions[kept], cells, looked_up(region_map, cells, size))
        return np.asarray(np.linalg.norm((weights[..., None] * steps[voters]).sum(1), axis=1) / (weights.sum(1) + 0.1))

    bands = np.array_split(pixels.reshape(-1, 2), 1 + pixels.size // (2 * CELLS_AT_ONCE))
    moving = (np.concatenate(list(map(speeds, bands))) > MIN_SPEED).reshape(pixels.shape[:2]).astype(np.uint8)
    return cv2.resize(moving, size, interpolation=cv2.INTER_NEAREST)


def layer_saliencies(tokens: Array, regions: Array) -> Array:
    """How well each token lies on a motion layer: a surface over x, y and t, which has two normals."""
    voters, weights = _votes(tokens, regions, tokens, regions)
    offsets = tokens[voters] - tokens[:, None]
    lengths = np.linalg.norm(offsets, axis=2, keepdims=True)
    directions, weights = offsets / lengths.clip(1e-9), weights * (lengths[..., 0] > 0)
    # A ball's vote says that any direction may be a normal, but the one towards the voter.
    tensors = weights.sum(1)[:, None, None] * np.eye(5) - (weights[..., None] * directions).swapaxes(1, 2) @ directions
    strengths = np.linalg.eigvalsh(tensors)
    return np.asarray(strengths[:, -2] - strengths[:, -3])


def _votes(tokens: Array, regions: Array, sites: Array, site_regions: Array) -> tuple[Array, Array]:
    """Each site's nearest tokens in its own region, and the weights of their votes."""
    from scipy.spatial import KDTree  # needs the published extra

    far = 10 * REACH_PX  # regions are set this far apart, along one more axis
    tree = KDTree(np.column_stack([tokens, regions * far]))
    distances, voters = tree.query(
        np.column_stack([sites, site_regions * far]), VOTERS, distance_upper_bound=2 * REACH_PX
    )
    return voters.clip(0, len(tokens) - 1), np.exp(-((distances / REACH_PX) ** 2))


def _regions(labels: Array) -> Array:
    """A number for each connected part of each class."""
    regions = np.zeros(labels.shape, int)
    for label in np.unique(labels):
        parts = cv2.connectedComponents((labels == label).astype(np.uint8))[1]
        regions += np.where(parts, parts + regions.max(), 0)
    return regions
