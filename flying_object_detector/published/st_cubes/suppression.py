"""Stage 5: one box for each object, out of the many windows, scales and slices that found it."""

from __future__ import annotations

import cv2
import numpy as np

from ...datatypes import Detections, ScoredCubes
from ...geometry import distinct, long_sides
from ...settings import Settings
from ...stages.cube_layout import PATCH_PX
from ...stages.scale_adjuster import CANDIDATE_SCORE, SAME_OBJECT_PX
from .slices import SLOT
from .windows import FIELD_PER_SIZE

MAX_CANDIDATES = 2000  # suppression compares every pair


class ScaleSuppressor:
    """A cube absorbs the weaker ones whose centres lie in its window."""

    def __init__(self, settings: Settings) -> None:
        self._most = settings.max_cubes

    def __call__(self, cubes: ScoredCubes) -> Detections:
        best = np.argsort(-cubes.scores, kind="stable")[:MAX_CANDIDATES]
        best = best[cubes.scores[best] >= CANDIDATE_SCORE]
        found = cubes[
            best[distinct(cubes.boxes[best], cubes.scores[best], SAME_OBJECT_PX, FIELD_PER_SIZE)][: self._most]
        ]
        present = found.patches[np.arange(len(found)), found.context[:, SLOT]]
        patches = np.array([cv2.resize(patch, (PATCH_PX, PATCH_PX)) for patch in present], np.uint8)
        return Detections.of(
            found, found.boxes, patches.reshape(-1, PATCH_PX, PATCH_PX), long_sides(found.boxes) * FIELD_PER_SIZE
        )
