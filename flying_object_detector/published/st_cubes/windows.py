"""The sliding window. A window is a row of x, y and the side of the square that it shows, in source pixels."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...datatypes import Array, Pyramid
from ...stages.stack import Stack

FIELD_PER_SIZE = 2.0
FIELDS_PX = np.geomspace(20, 200, 8)  # for the paper's objects of 10 to 100 px
CHUNK = 256  # patches worked on at once: few enough to stay in the cache
PROBE_PX = 16
MIN_CONTRAST = 10  # grey levels; a window with less is bare sky


def grid(width: int, height: int, fields_px: Array) -> Array:
    """Windows that tile the image once at each scale."""
    windows = []
    for field_px in fields_px:
        counts = np.ceil(np.array([width, height]) / field_px)
        x, y = (
            (np.arange(n) - (n - 1) / 2) * field_px + side / 2 for n, side in zip(counts, (width, height), strict=True)
        )
        windows.append(np.stack(np.broadcast_arrays(x, y[:, None], field_px), 2).reshape(-1, 3))
    return np.concatenate(windows)


def in_chunks(work: Callable[[Array], Array], rows: Array) -> Array:
    """`work` on any number of rows but none."""
    return np.concatenate([work(rows[first : first + CHUNK]) for first in range(0, len(rows), CHUNK)])


def patches_of(image: Pyramid, windows: Array, side: int, zooms: Array | float = 1.0) -> Array:
    """What each window shows, with its field multiplied by each zoom, as (windows, zooms, side, side)."""
    return Stack.alone(image).cut(np.array(0), windows[:, None, :2], windows[:, 2:] * zooms, side)


def busy(image: Pyramid, windows: Array) -> Array:
    """Which windows show anything at all."""
    return in_chunks(lambda some: has_contrast(patches_of(image, some, PROBE_PX)[:, 0]), windows)


def has_contrast(patches: Array) -> Array:
    """Which patches are more than bare sky."""
    return np.asarray(np.ptp(patches, (1, 2)) >= MIN_CONTRAST)


def cubes_of(images: list[Pyramid], paths: Array, side: int) -> Array:
    """The cubes along paths, which have a window for each image."""
    cubes = np.empty((len(paths), len(images), side, side), np.uint8)
    for first in range(0, len(paths), CHUNK):
        for slot, image in enumerate(images):
            cubes[first : first + CHUNK, slot] = patches_of(image, paths[first : first + CHUNK, slot], side)[:, 0]
    return cubes
