"""Stages 3 to 5: find what moves, keep it if the scene allows a mover there, and list it."""

from __future__ import annotations

import cv2
import numpy as np

from ...datatypes import (
    LABELS,
    VEHICLE,
    Array,
    CameraMotion,
    Cubes,
    Detections,
    ScoredCubes,
    StabilizedFrame,
)
from ...geometry import centres_of, long_sides, looked_up
from ...settings import Settings
from .differencing import differing
from .gpca import apart_from_the_background
from .guidance import behind_trees, moving_vehicles
from .labels import CAR, TREE, classes_in
from .tensor_voting import in_moving_layers

# Each segmenter, and the frames that it reads if not the lag's.
SEGMENTERS = {
    "differencing": (differing, 0),
    "tensor_voting": (in_moving_layers, 4),
    "gpca": (apart_from_the_background, 10),
}
CLOSING_SHARE = 0.012  # of the image's longer side: enough to join a vehicle's front to its back
MAX_PERSISTENCE = 10  # frames; what has stopped moving is forgotten within this many
LEAST_SCORE = 0.8  # every mover that is kept can confirm a track; persistence ranks them


class MoverFinder:
    """Each cube is a connected component. It has no patches.

    Its context is its pixels, shared among the scene classes, and then those whose likeliest class is vehicle.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings, (self._segment, frames) = settings, SEGMENTERS[settings.segmenter]
        self._past_frames = frames - 1 if frames else settings.mover_lag_frames
        self._frames: list[StabilizedFrame] = []
        self._persistence: Array = np.empty(0)
        self._allowed, self._next_id = classes_in(settings, "mover_classes"), 1

    def __call__(self, stabilized: StabilizedFrame) -> Cubes:
        settings, frame, past = self._settings, stabilized.frame, stabilized.motion.past_indices[: self._past_frames]
        self._frames = [*(one for one in self._frames if one.frame.index in past), stabilized]
        size = frame.grey.shape[::-1]
        moving = self._segment(self._frames, settings)
        if not self._allowed[TREE]:
            moving[behind_trees(self._frames)] = 0
        square = np.ones((round(CLOSING_SHARE * max(size)) | 1,) * 2, np.uint8)
        moving = cv2.morphologyEx(moving, cv2.MORPH_CLOSE, square)
        if self._allowed[CAR] and not self._allowed.all():
            moving |= moving_vehicles(moving, stabilized.scene)
        count, components, stats, _ = cv2.connectedComponentsWithStats(moving)
        boxes, areas = stats[:, :4].astype(float), stats[:, cv2.CC_STAT_AREA]
        kept = (settings.mover_min_px <= areas) & (areas <= settings.mover_max_px) & (np.arange(count) > 0)
        if frame.visible is not None:
            kept &= looked_up(frame.visible, centres_of(boxes), size)

        pixels = np.flatnonzero(moving.view(bool))
        pixels = pixels[kept[components.ravel()[pixels]]]
        owners = components.ravel()[pixels]
        persistence = np.bincount(owners, self._accumulated(pixels, stabilized.motion), count) / areas.clip(1)
        shares = looked_up(stabilized.scene, np.column_stack(np.divmod(pixels, size[0])[::-1]), size)
        context = np.column_stack(
            [np.bincount(owners, weights, count) for weights in (*shares.T / 255, shares.argmax(1) == CAR)]
        )
        leads, self._next_id = self._next_id + np.arange(count), self._next_id + count
        cubes = Cubes(
            boxes, np.empty((count, 0), np.uint8), context, persistence / MAX_PERSISTENCE, np.zeros((count, 2)), leads
        )
        return cubes[kept & (persistence >= settings.mover_persistence)]

    def _accumulated(self, pixels: Array, motion: CameraMotion) -> Array:
        """Count these pixels up and all others down, in a map that moves with the ground. Returns their counts."""
        size, counts = (motion.width, motion.height), np.zeros((motion.height, motion.width), np.uint8)
        if len(self._frames) > 1:
            cv2.warpPerspective(self._persistence, motion.homographies[0], size, counts, cv2.INTER_NEAREST)
        raised = np.minimum(counts.ravel()[pixels] + 1, MAX_PERSISTENCE)
        self._persistence = cv2.subtract(counts, 1)
        self._persistence.ravel()[pixels] = raised
        return raised


class SceneFilter:
    """Scores 0 for a mover that is not where a vehicle can be."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._allowed = settings, classes_in(settings, "mover_classes")

    def __call__(self, cubes: Cubes, _motion: CameraMotion) -> ScoredCubes:
        shared, vehicle_px = cubes.context[:, :-1], cubes.context[:, -1]
        valid = shared[:, self._allowed].sum(1) > self._settings.mover_class_share * shared.sum(1)
        valid &= vehicle_px >= self._settings.mover_vehicle_px
        scores = valid * (LEAST_SCORE + (1 - LEAST_SCORE) * cubes.proposal_scores)
        classes = np.tile([label == VEHICLE for label in LABELS], (len(cubes), 1)).astype(float)
        return ScoredCubes(**vars(cubes), scores=scores, class_scores=classes)


class MoverLister:
    """The valid movers, most persistent first. Each box is its component's."""

    def __init__(self, settings: Settings) -> None:
        self._most = settings.max_cubes

    def __call__(self, cubes: ScoredCubes) -> Detections:
        found = cubes[np.argsort(-cubes.scores, kind="stable")[: min(self._most, np.count_nonzero(cubes.scores))]]
        return Detections.of(found, found.boxes, found.patches, long_sides(found.boxes))
