"""Stage 5: fit a tight box to each object from patches at several scales, and merge duplicates."""

from __future__ import annotations

import numpy as np

from ..datatypes import Array, Detections, ScoredCubes
from ..geometry import boxes_around, centres_of, distinct
from ..runtime import Network
from ..settings import Settings
from . import cube_layout as cube

CANDIDATE_SCORE = 0.01  # below this, a cube is of no use even to the tracker
SAME_OBJECT_PX = 6.0


class ScaleAdjuster:
    """Turns scored cubes into candidate detections, weak ones included."""

    def __init__(self, settings: Settings) -> None:
        self._network = Network("scale", settings)

    def __call__(self, cubes: ScoredCubes) -> Detections:
        cubes = cubes[cubes.scores >= CANDIDATE_SCORE]
        boxes, fields_px = self.fitted(cubes), cubes.context[:, cube.FIELD.start].astype(float)
        found = Detections.of(cubes, boxes, cubes.patches[:, cube.CENTRED.start], fields_px)
        return found[distinct(boxes, cubes.scores, SAME_OBJECT_PX)]

    def fitted(self, cubes: ScoredCubes) -> Array:
        """Each cube's tight box."""
        output = self._network(cubes.patches, cubes.context) if len(cubes) else np.empty((0, 4))
        fields_px = cubes.context[:, cube.FIELD].astype(float)
        return boxes_around(centres_of(cubes.boxes) + output[:, :2] * fields_px, np.exp(output[:, 2:]) * fields_px)
