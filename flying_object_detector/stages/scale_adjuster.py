"""Stage 5: fit a tight box to each object from patches at several scales, and merge duplicates."""

from __future__ import annotations

import numpy as np

from ..datatypes import Detections, ScoredCubes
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
        fitted = self._network(cubes.patches, cubes.context) if len(cubes) else np.empty((0, 4))
        fields_px = cubes.context[:, cube.FIELD].astype(float)
        boxes = boxes_around(centres_of(cubes.boxes) + fitted[:, :2] * fields_px, np.exp(fitted[:, 2:]) * fields_px)
        present = cubes.patches[:, cube.CENTRED.start]
        found = Detections(
            boxes, cubes.scores, cubes.class_scores, cubes.velocities, cubes.leads, present, fields_px[:, 0]
        )
        return found[distinct(boxes, cubes.scores, SAME_OBJECT_PX)]
