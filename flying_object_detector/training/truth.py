"""What is known about the objects of a training shot."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..datatypes import Array, Rows


@dataclass(frozen=True)
class Truth(Rows):
    """One row for each object, with a column for each frame."""

    boxes: Array  # (objects, frames, 4); NaN where the object is absent
    certain: Array  # (objects, frames); False where it is too faint to learn from, or marked to be ignored
    tight: Array  # (objects, frames); whether the box's size and centre can be trusted
    flying: Array  # False for the look-alikes on the ground
    kinds: Array  # index in CLASSES, or NO_CLASS
    real: Array  # filmed, not pasted

    @classmethod
    def blank(cls, objects: int, frames: int) -> Truth:
        """Pasted, flying objects that are absent from every frame."""
        certain, tight = np.zeros((objects, frames), bool), np.zeros((objects, frames), bool)
        boxes = np.full((objects, frames, 4), np.nan)
        return cls(boxes, certain, tight, np.ones(objects, bool), np.zeros(objects, int), np.zeros(objects, bool))

    def aircraft_in(self, frame: int) -> Truth:
        """The flying objects that a frame, counted from 0, has a box for."""
        return self[self.flying & np.isfinite(self.boxes[:, frame, 0])]
