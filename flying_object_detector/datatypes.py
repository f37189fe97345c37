"""What the stages hand to each other.

Boxes are `[x, y, w, h]` in source pixels, where pixel 0 spans 0 to 1. Points and homographies follow OpenCV,
where the centre of pixel 0 is at 0. `geometry` converts between the two.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from .lens import Lens

Array = NDArray[Any]
RowsT = TypeVar("RowsT", bound="Rows")

CLASSES = ("drone", "airplane", "helicopter", "bird")
UNKNOWN, VEHICLE = "unknown", "vehicle"
LABELS = (*CLASSES, VEHICLE)  # only the ground_movers method has a column for the last
SCENE_CLASSES = ("sky", "tree", "grass", "road", "building", "water", "land", "object")
GROUND_SCENE_CLASSES = (*SCENE_CLASSES, VEHICLE, "shadow")  # of the ground_movers method
SKY = SCENE_CLASSES.index("sky")
NONE, CAUTION, WARNING = "none", "caution", "warning"  # threats; with too little evidence, UNKNOWN
LOOKING, BLANK, FROZEN = "looking", "blank", "frozen"  # states of the view


@dataclass(frozen=True)
class Rows:
    """A table: every field is an array with one row per object."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self: RowsT, rows: Array | slice) -> RowsT:
        return type(self)(*[column[rows] for column in vars(self).values()])

    @classmethod
    def join(cls: type[RowsT], tables: list[RowsT]) -> RowsT:
        """The rows of one or more tables, in order."""
        return cls(**{name: np.concatenate([getattr(table, name) for table in tables]) for name in vars(tables[0])})


class Pyramid:
    """An image at halving sizes, each made when first asked for."""

    def __init__(self, image: Array) -> None:
        self._levels = [image]

    def __getitem__(self, level: int) -> Array:
        while len(self._levels) <= level:
            finer = self._levels[-1]
            height, width = (max(1, side // 2) for side in finer.shape[:2])
            # Dropping an odd last row or column keeps the factor at exactly two.
            even = finer[: 2 * height, : 2 * width]
            self._levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
        return self._levels[level]


@dataclass(frozen=True)
class Frame:
    """One camera image, decoded and numbered from 1."""

    index: int
    stamp_s: float
    grey: Array
    thumbnail: Array  # small BGR copy, for the scene labeller
    view: str = LOOKING
    visible: Array | None = None  # a small mask over the whole frame, False where the view is blocked
    lens: Lens | None = None
    orientation: Array | None = None  # rotation from the camera's axes to fixed ones, from a gyro or attitude

    @cached_property
    def pyramid(self) -> Pyramid:
        """Of the grey image. Stages in one process share it."""
        return Pyramid(self.grey)


@dataclass(frozen=True)
class CameraMotion:
    """How the background moved into this frame from each recent one, so that any stage may skip frames."""

    index: int
    stamp_s: float
    width: int
    height: int
    model: str  # of the latest step: "homography", "similarity", "attitude" or "none"
    quality: float  # share of the view whose points agree with that step, 0 to 1
    past_indices: Array  # newest first; empty after a break in the video
    past_ages_s: Array
    homographies: Array  # (past, 3, 3), each from a past frame to this one
    view: str = LOOKING  # in any other state nothing is detected, and that says nothing about the sky
    lens: Lens | None = None
    orientation: Array | None = None  # rotation from the camera's axes to fixed ones; None without a lens
    oriented_s: float = 0.0  # for how long every turn of the camera has been measured

    def since(self, index: int) -> Array | None:
        """The homography from an earlier frame to this one, or None if a break lies between them."""
        found = np.flatnonzero(self.past_indices == index)
        return self.homographies[found[0]] if len(found) else None


@dataclass(frozen=True)
class StabilizedFrame:
    """A frame with the camera's motion and a coarse map of what the scene holds."""

    frame: Frame
    motion: CameraMotion
    scene: Array  # (rows, columns, SCENE_CLASSES) shares from 0 to 255, covering the whole frame


@dataclass(frozen=True)
class Cubes(Rows):
    """St-cubes around the places worth a closer look. `stages.cube_layout` describes patches and context."""

    boxes: Array
    patches: Array
    context: Array
    proposal_scores: Array
    velocities: Array  # px/s against the stabilised background
    leads: Array  # equal on successive frames while the same place is followed


@dataclass(frozen=True)
class ScoredCubes(Cubes):
    """Cubes with the classifier's verdict."""

    scores: Array
    class_scores: Array  # (cubes, CLASSES), each row summing to 1, or to 0 where the method names no class


@dataclass(frozen=True)
class Detections(Rows):
    """The flying objects of one frame, best score first."""

    boxes: Array
    scores: Array
    class_scores: Array
    velocities: Array
    leads: Array
    patches: Array  # each object, centred, for measuring its growth
    fields_px: Array  # the side of the square that each patch shows

    @classmethod
    def of(cls, cubes: ScoredCubes, boxes: Array, patches: Array, fields_px: Array) -> Detections:
        """One for each cube."""
        return cls(boxes, cubes.scores, cubes.class_scores, cubes.velocities, cubes.leads, patches, fields_px)

    @property
    def classes(self) -> list[str]:
        """The likeliest class of each detection."""
        return [LABELS[row.argmax()] if row.any() else UNKNOWN for row in self.class_scores]

    def reaching(self, min_score: float) -> Detections:
        """Those with at least this score."""
        return self[self.scores >= min_score]


@dataclass(frozen=True)
class Approach:
    """Where a track is and whether it will hit. None is unknown. Angles are from the camera's axis."""

    threat: str = UNKNOWN
    growth_per_s: float | None = None  # of its apparent size; also its closing speed over its range
    time_to_collision_s: float | None = None  # None unless it is clearly closing, like the next three
    closest_approach_s: float | None = None
    closest_approach_spans: float | None = None
    closest_approach_m: float | None = None
    azimuth_rad: float | None = None  # positive to the right
    elevation_rad: float | None = None  # positive upwards
    azimuth_rate_rad_s: float | None = None  # with the camera's own rotation removed
    elevation_rate_rad_s: float | None = None
    range_m: float | None = None
    range_min_m: float | None = None
    range_max_m: float | None = None
    span_m: float | None = None  # the size that range_m rests on


@dataclass(frozen=True)
class Track:
    """A confirmed object."""

    id: int
    box: tuple[float, float, float, float]
    score: float
    label: str  # one of LABELS, or UNKNOWN
    velocity: tuple[float, float]  # px/s against the stabilised background
    age_s: float
    unseen_s: float  # 0 when detected in this frame; otherwise the box is a prediction
    detection: int  # row of this frame's candidates, or -1 while coasting
    class_scores: tuple[float, ...]  # its votes for CLASSES, summing to 1; all 0 for a speck
    approach: Approach = Approach()


@dataclass(frozen=True)
class Result:
    """What was found in one frame."""

    frame: Frame
    motion: CameraMotion
    candidates: Detections  # everything that the tracker saw, however weak
    detections: Detections  # the first candidates: those that reach `min_score`
    tracks: list[Track]
