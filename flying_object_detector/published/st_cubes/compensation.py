"""The four kinds of motion compensation, and scale adjustment: moving each window onto its object."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from ...datatypes import Array, Pyramid
from ...runtime import Network
from ...settings import Settings
from ...stages.homography import KLT_STOP
from .hog import hog
from .windows import in_chunks, patches_of

FLOW_WINDOW_PX = 21


class Regressor(NamedTuple):
    """A network that answers with a window's errors: across and down in window widths, or the log of its scale."""

    role: str
    side: int
    zooms: tuple[float, ...]
    columns: slice  # the errors that it answers for
    reach: float  # the largest shift that it learns to undo
    iterations: int
    settled: float  # a shorter step is not repeated
    describe: Callable[[Array], Array] = np.asarray

    def features(self, image: Pyramid, windows: Array) -> Array:
        """What the network reads."""
        return self.describe(patches_of(image, windows, self.side, np.array(self.zooms)))


SHIFT, SIZE = slice(0, 2), slice(2, 3)
TREES = Regressor("st_cubes/trees", 40, (1.0,), SHIFT, 0.5, 5, 0.04, hog)
COARSE = Regressor("st_cubes/coarse", 50, (1.25,), SHIFT, 0.58, 3, 0.12)
FINE = Regressor("st_cubes/fine", 40, (1.0,), SHIFT, 0.16, 2, 0.05)
SCALE = Regressor("st_cubes/scale", 20, tuple(np.geomspace(0.5, 2, 7)), SIZE, 0.08, 1, 0.0)
CHAINS = {"none": (), "flow": (), "trees": (TREES,), "cnn": (COARSE, FINE)}


class Compensator:
    """Regressors treat each frame alone. Optical flow ties every frame to the middle one."""

    def __init__(self, settings: Settings) -> None:
        chain = (*CHAINS[settings.compensator], *([SCALE] if settings.adjust_scale else []))
        self._chain = [(regressor, Network(regressor.role, settings)) for regressor in chain]
        self._by_flow = settings.compensator == "flow"

    def placed(self, image: Pyramid, windows: Array) -> Array:
        """The windows, as the regressors move them in one frame."""
        return in_chunks(partial(self._regressed, image), windows) if len(windows) else windows

    def paths(self, images: list[Pyramid], placed: list[Array]) -> Array:
        """Each window in each frame of a slice, from what `placed` gave for each."""
        paths, middle = np.stack(placed, 1), len(images) // 2
        if self._by_flow:
            for slot, image in enumerate(images):
                paths[:, slot, :2] = _flowed(images[middle], image, placed[middle])
        return paths

    def _regressed(self, image: Pyramid, windows: Array) -> Array:
        windows = windows.copy()
        for regressor, network in self._chain:
            rows = np.arange(len(windows))
            for _ in range(regressor.iterations):
                if not len(rows):
                    break
                errors = np.zeros((len(rows), 3))
                errors[:, regressor.columns] = network(regressor.features(image, windows[rows]))
                windows[rows, :2] += errors[:, SHIFT] * windows[rows, 2:]
                windows[rows, 2:] *= np.exp(errors[:, SIZE].clip(-1, 1))
                rows = rows[np.abs(errors).max(1) > regressor.settled]
        return windows


def _flowed(source: Pyramid, target: Pyramid, windows: Array) -> Array:
    """Where Lucas-Kanade finds each window again, at the pyramid level where the two are about one size."""
    centres, levels = windows[:, :2].copy(), np.log2(windows[:, 2] / FLOW_WINDOW_PX).round().clip(0).astype(int)
    for level in np.unique(levels).tolist():
        rows = np.flatnonzero(levels == level)
        points = ((centres[rows] + 0.5) / 2**level - 0.5).astype(np.float32)
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            source[level], target[level], points, None, winSize=(FLOW_WINDOW_PX,) * 2, maxLevel=1, criteria=KLT_STOP
        )
        centres[rows] += np.where(found, moved - points, 0) * 2**level
    return centres
