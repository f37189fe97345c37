"""Histograms of oriented gradients, of patches and of cubes."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from ...datatypes import Array

AZIMUTHS = 8
ELEVATIONS = 3  # darkening, steady and brightening, which with the azimuths makes 24 orientations
STEEP = 0.35  # a third of all directions have a temporal part above this share of their spatial one
PATCH_CELLS = (1, 8, 8)
CUBE_CELLS = (2, 4, 4)  # in time, down and across; a cell grows with the cube, so one classifier serves every size
NOISE = 1.0  # grey levels a pixel, added to a cube's mean gradient before dividing by it


def hog(patches: Array) -> Array:
    """The descriptor of each (1, side, side) patch."""
    azimuths, strengths = _spatial(patches)
    return _pooled(azimuths, strengths, AZIMUTHS, PATCH_CELLS)


def hog3d(cubes: Array) -> Array:
    """The descriptor of each (frames, side, side) cube."""
    azimuths, spatial = _spatial(cubes)
    temporal = np.gradient(cubes.astype(np.float32), axis=1)
    limit = STEEP * spatial
    elevations = (temporal >= -limit).view(np.uint8) + (temporal > limit).view(np.uint8)
    strengths = np.sqrt(spatial * spatial + temporal * temporal)
    return _pooled(azimuths + AZIMUTHS * elevations, strengths, AZIMUTHS * ELEVATIONS, CUBE_CELLS)


def _spatial(cubes: Array) -> tuple[Array, Array]:
    """Each pixel's azimuth bin and gradient strength. The patches are filtered as one tall image."""
    tall = cubes.reshape(-1, cubes.shape[-1])
    across, down = (cv2.Sobel(tall, cv2.CV_32F, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
    down.reshape(cubes.shape)[:, :, [0, -1]] = 0  # where one patch meets the next
    strengths, angles = cv2.cartToPolar(across, down)
    azimuths = cv2.convertScaleAbs(angles, alpha=AZIMUTHS / (2 * np.pi)) & (AZIMUTHS - 1)
    return azimuths.reshape(cubes.shape), strengths.reshape(cubes.shape)


def _pooled(bins: Array, strengths: Array, orientations: int, cells: tuple[int, int, int]) -> Array:
    count, length = len(bins), orientations * int(np.prod(cells))
    places = _cell_numbers(bins.shape[1:], cells) * orientations + bins.reshape(count, -1)
    places += length * np.arange(count)[:, None]
    sums = np.bincount(places.ravel(), strengths.ravel(), count * length).reshape(count, length)
    return np.sqrt(sums / (sums.sum(1, keepdims=True) + NOISE * places.shape[1]), dtype=np.float32)


@cache
def _cell_numbers(shape: tuple[int, ...], cells: tuple[int, int, int]) -> Array:
    places = [axis * count // side for axis, count, side in zip(np.indices(shape), cells, shape, strict=True)]
    return np.ravel_multi_index(places, cells).ravel()
