"""The motion compensator's memory of where objects just were, so that it looks there again."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..datatypes import Array, CameraMotion
from ..geometry import centres_of, distinct, inside
from .assignment import assign
from .following import Followed, others
from .proposer import MIN_LOGIT, Proposals, sigmoid

MEMORY_S = 0.35  # how fast a lead's strength fades
STRONG = 0.55  # a lead this strong always gets a cube
LIKELY, MOST_LIKELY = 0.36, 30  # so does one this strong, unless clutter offers more than so many
LOOK_AGAIN = 0.12  # and one this strong is examined even where the proposer sees nothing
UNPROPOSED_SCORE = float(sigmoid(np.array(MIN_LOGIT - 0.5)))
SAME_PLACE_PX = 5.0


@dataclass(frozen=True)
class Leads(Followed):
    """The places to examine in one frame."""

    ids: Array
    scores: Array  # the proposer's, in this frame
    strengths: Array  # its recent scores
    frames: Array  # in which it has been examined


class LeadKeeper:
    """Joins each frame's proposals to the last frame's leads."""

    def __init__(self, max_leads: int, weak_leads: int) -> None:
        """Weak leads only fill the places, up to `weak_leads`, that strong ones leave."""
        self._max_leads, self._weak_leads = max_leads, weak_leads
        self._leads: Leads | None = None
        self._index, self._stamp_s, self._next_id = 0, 0.0, 1

    def choose(self, proposals: Proposals, motion: CameraMotion) -> Leads:
        """This frame's leads, strongest first."""
        leads = self._fresh(proposals[distinct(proposals.boxes, proposals.scores, SAME_PLACE_PX)])
        homography, elapsed_s = motion.since(self._index), motion.stamp_s - self._stamp_s
        self._index, self._stamp_s = motion.index, motion.stamp_s
        if self._leads is not None and homography is not None:
            leads = _continued(self._leads.advanced(homography, elapsed_s), leads, np.exp(-elapsed_s / MEMORY_S))
        in_view = inside(centres_of(leads.boxes), motion.width, motion.height)
        priority = np.maximum(leads.scores, leads.strengths) * in_view
        likely = min(int((priority >= LIKELY).sum()), MOST_LIKELY)
        count = min(max(int((priority >= STRONG).sum()), likely, self._weak_leads), self._max_leads, int(in_view.sum()))
        return leads[np.argsort(-priority, kind="stable")[:count]]

    def keep(self, leads: Leads, boxes: Array, velocities: Array) -> None:
        """Remember the chosen leads, as centring measured them."""
        unseen_s = np.zeros(len(leads))
        self._leads = replace(
            leads,
            boxes=boxes,
            velocities=velocities,
            held=centres_of(boxes),
            unseen_s=unseen_s,
            frames=leads.frames + 1,
        )

    def _fresh(self, proposals: Proposals) -> Leads:
        count, boxes, scores = len(proposals), proposals.boxes, proposals.scores
        ids, self._next_id = self._next_id + np.arange(count), self._next_id + count
        velocities = np.zeros((count, 2))
        return Leads(
            boxes,
            velocities,
            centres_of(boxes),
            velocities.copy(),
            np.zeros(count),
            ids,
            scores,
            scores / 2,
            np.zeros(count, int),
        )


def _continued(old: Leads, new: Leads, fading: float) -> Leads:
    """New leads take over the old ones that they match; old ones that were strong stay on unmatched."""
    costs = old.costs(new.boxes)
    # Between two proposals within reach, prefer the stronger; between two leads, likewise.
    rows, columns = assign(np.where(costs < 1, 0.6 * costs + 0.2 * (2 - new.scores - old.strengths[:, None]), 1))
    new.ids[columns], new.frames[columns] = old.ids[rows], old.frames[rows]
    new.strengths[columns] = fading * old.strengths[rows] + (1 - fading) * new.scores[columns]
    new.image_velocities[columns] = old.image_velocities_to(rows, new.boxes[columns])
    new.velocities[columns] = old.velocities[rows]
    lost = old[others(len(old), rows) & (old.strengths >= LOOK_AGAIN) & (costs > 0.5).all(1)]
    return Leads.join(
        [new, replace(lost, scores=np.full(len(lost), UNPROPOSED_SCORE), strengths=fading * lost.strengths)]
    )
