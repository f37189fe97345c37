"""Predicting where things have moved to, and how well they fit what is seen there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ..datatypes import Array, Rows
from ..geometry import boxes_around, centres_of, distances, long_sides, transform

FollowedT = TypeVar("FollowedT", bound="Followed")

GATE_PX = 7.0  # the error of a position, whatever the object's size
GATE_PER_LENGTH = 0.5
GATE_PER_TRAVEL = 0.4  # the share of a predicted step that may be wrong
GATE_PX_PER_S = 45.0  # an unseen manoeuvre
SIZE_COST = 0.25  # for each factor of e between two lengths


@dataclass(frozen=True)
class Followed(Rows):
    """Things followed from frame to frame."""

    boxes: Array
    velocities: Array  # px/s against the stabilised background
    held: Array  # where each would be by now had it kept its motion in the image
    image_velocities: Array
    unseen_s: Array

    def advanced(self: FollowedT, homography: Array, elapsed_s: float) -> FollowedT:
        """The same things one frame later."""
        centres = transform(homography, centres_of(self.boxes) + self.velocities * elapsed_s)
        return replace(
            self,
            boxes=boxes_around(centres, self.boxes[:, 2:]),
            velocities=self.velocities @ homography[:2, :2].T / homography[2, 2],
            held=self.held + self.image_velocities * elapsed_s,
            unseen_s=self.unseen_s + elapsed_s,
        )

    def costs(self, boxes: Array) -> Array:
        """How unlike each thing each box is; 1 or more rules the pair out.

        The nearer of two predictions counts. One trusts the stabiliser. The other ignores it, since it can fail
        in a hard bank, and since a camera that chases something keeps it in view.
        """
        centres, lengths = centres_of(boxes), long_sides(self.boxes)
        apart = np.minimum(distances(centres_of(self.boxes), centres), distances(self.held, centres))
        speeds = np.hypot(*self.velocities.T)
        gates = GATE_PX + GATE_PER_LENGTH * lengths + (GATE_PX_PER_S + GATE_PER_TRAVEL * speeds) * self.unseen_s
        return np.asarray(apart / gates[:, None] + SIZE_COST * np.abs(np.log(lengths[:, None] / long_sides(boxes))))

    def image_velocities_to(self, rows: Array, boxes: Array) -> Array:
        """Some things' motion in the image, now that each has been seen at its box."""
        surprise = (centres_of(boxes) - self.held[rows]) / np.maximum(self.unseen_s[rows, None], 1e-3)
        return np.asarray(self.image_velocities[rows] + 0.6 * surprise)


def others(count: int, taken: Array) -> Array:
    """A mask of the rows that are not in `taken`."""
    mask = np.ones(count, bool)
    mask[taken] = False
    return mask
