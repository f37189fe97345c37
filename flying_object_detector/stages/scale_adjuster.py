"""Stage 5: fit a tight box to each object from patches at several scales, and merge duplicates."""

from __future__ import annotations

import numpy as np

from ..datatypes import Array, Detections, ScoredCubes
from ..geometry import boxes_around, centres_of, distinct
from ..runtime import Network
from ..settings import Settings
from . import cube_layout as cube

CANDIDATE_SCORE = 0.01  # below this, a cube is of no use even to the tracker
FITTED_SCORE = 0.1  # and below this it is nearly always clutter, and keeps the proposer's box
LAST_SIZE_SHARE = 0.5  # a size is noisier than it is changeable, so the lead's last one has a say
MAX_SIZE_CHANGE = 0.7  # as a log ratio; more is another object
SAME_OBJECT_PX = 6.0


class ScaleAdjuster:
    """Turns scored cubes into candidate detections, weak ones included."""

    def __init__(self, settings: Settings) -> None:
        self._network = Network("scale", settings)
        self._sizes: dict[int, Array] = {}  # by lead, in the last frame

    def __call__(self, cubes: ScoredCubes) -> Detections:
        cubes = cubes[cubes.scores >= CANDIDATE_SCORE]
        boxes, fields_px = self.fitted(cubes), cubes.context[:, cube.FIELD.start].astype(float)
        found = Detections.of(cubes, boxes, cubes.patches[:, cube.CENTRED.start], fields_px)
        return found[distinct(boxes, cubes.scores, SAME_OBJECT_PX)]

    def fitted(self, cubes: ScoredCubes) -> Array:
        """Each cube's tight box."""
        boxes, rows = cubes.boxes.copy(), np.flatnonzero(cubes.scores >= FITTED_SCORE)
        if len(rows):
            output, fields_px = self._network(cubes.patches[rows], cubes.context[rows]), cubes.context[rows, cube.FIELD]
            centres = centres_of(boxes[rows]) + output[:, :2] * fields_px
            sizes, leads = np.exp(output[:, 2:]) * fields_px, cubes.leads[rows].tolist()
            ratios = np.array([self._sizes.get(lead, size) for lead, size in zip(leads, sizes, strict=True)]) / sizes
            sizes *= ratios ** (LAST_SIZE_SHARE * (np.abs(np.log(ratios)) < MAX_SIZE_CHANGE))
            boxes[rows], self._sizes = boxes_around(centres, sizes), dict(zip(leads, sizes, strict=True))
        return boxes
