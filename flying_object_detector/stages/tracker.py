"""Stage 6: give each object one identity, and confirm it only once the evidence has built up."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..datatypes import LABELS, UNKNOWN, Array, CameraMotion, Detections, Track
from ..geometry import centres_of, inside, long_sides
from ..settings import Settings
from .assignment import assign
from .following import Followed, others

SUPPORT_SHARE = 0.4  # of confirm_score: a detection this good starts a track, or keeps one alive
HOLD_SCORE = 0.05  # a weaker detection may not even steer a confirmed track
TENTATIVE_S = 0.25  # how long an unconfirmed track survives without support
VELOCITY_S = 0.1  # smoothing time
MIN_CLASS_SHARE = 0.4  # of the votes; with less, no class leads clearly
MAX_STEP_S = 0.15  # one detection is worth no more evidence than this, however slow the camera


@dataclass(frozen=True)
class _Tracks(Followed):
    ids: Array  # 0 until confirmed
    leads: Array
    scores: Array
    evidence_s: Array
    class_votes: Array
    age_s: Array
    unsupported_s: Array
    detections: Array


class Tracker:
    """Follows detections from frame to frame, and returns the confirmed tracks."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._tracks: _Tracks | None = None
        self._index, self._stamp_s, self._next_id = 0, 0.0, 1
        self.looming: list[int] = []  # leads that grow on a steady bearing: evidence, where looks alone leave doubt

    def __call__(self, found: Detections, motion: CameraMotion) -> list[Track]:
        homography, elapsed_s = motion.since(self._index), motion.stamp_s - self._stamp_s
        self._index, self._stamp_s = motion.index, motion.stamp_s
        if not self._tracks or homography is None:
            tracks = self._started(found, np.empty(0, int))
        else:
            tracks = self._tracks.advanced(homography, elapsed_s)
            tracks = self._updated(tracks, found, elapsed_s)
            lifetimes_s = np.where(tracks.ids > 0, self.settings.coast_s, TENTATIVE_S)
            in_view = inside(centres_of(tracks.boxes), motion.width, motion.height) | (tracks.detections >= 0)
            tracks = tracks[(tracks.unsupported_s <= lifetimes_s + 1e-6) & (in_view | (tracks.unseen_s < TENTATIVE_S))]
        unheld = others(len(found), tracks.detections[tracks.detections >= 0])
        if len(new := np.flatnonzero(unheld & self._supports(found.scores))):
            tracks = _Tracks.join([tracks, self._started(found, new)])
        ripe = (tracks.ids == 0) & (tracks.evidence_s >= self.settings.confirm_s)
        tracks.ids[ripe] = self._next_id + np.arange(ripe.sum())
        self._tracks, self._next_id = tracks, self._next_id + int(ripe.sum())
        return [_reported(tracks, row) for row in np.flatnonzero(tracks.ids).tolist()]

    def _supports(self, scores: Array) -> Array:
        return scores >= SUPPORT_SHARE * self.settings.confirm_score

    def _votes(self, found: Detections) -> Array:
        """A speck has no vote on the class, and a larger view counts for more."""
        lengths = long_sides(found.boxes)
        weights = (lengths >= self.settings.min_class_px) * found.scores * np.minimum(lengths, 40)
        return np.asarray(found.class_scores * weights[:, None])

    def _started(self, found: Detections, rows: Array) -> _Tracks:
        new, zeros = found[rows], np.zeros(len(rows))
        return _Tracks(
            new.boxes, new.velocities, centres_of(new.boxes), np.zeros_like(new.velocities), zeros, zeros.astype(int),
            new.leads, new.scores, zeros, self._votes(new), zeros, zeros, rows,
        )  # fmt: skip

    def _updated(self, tracks: _Tracks, found: Detections, elapsed_s: float) -> _Tracks:
        rows, columns = assign(_costs(tracks, found))
        seen, threshold = found[columns], self.settings.confirm_score
        # A certain detection adds its time in full, one at the threshold adds nothing, and a miss takes time away.
        scores = np.zeros(len(tracks))
        scores[rows] = np.maximum([lead in self.looming for lead in seen.leads.tolist()], seen.scores)
        gains = np.maximum((scores - threshold) / (1 - threshold), -1) * min(elapsed_s, MAX_STEP_S)
        tracks = replace(
            tracks,
            evidence_s=np.maximum(tracks.evidence_s + gains, 0),
            age_s=tracks.age_s + elapsed_s,
            unsupported_s=np.where(self._supports(scores), 0, tracks.unsupported_s + elapsed_s),
            detections=np.full(len(tracks), -1),
        )
        tracks.image_velocities[rows] = tracks.image_velocities_to(rows, seen.boxes)
        tracks.velocities[rows] += (seen.velocities - tracks.velocities[rows]) * min(1, elapsed_s / VELOCITY_S)
        tracks.class_votes[rows] += self._votes(seen)
        tracks.boxes[rows], tracks.held[rows], tracks.unseen_s[rows] = seen.boxes, centres_of(seen.boxes), 0
        tracks.leads[rows], tracks.scores[rows], tracks.detections[rows] = seen.leads, seen.scores, columns
        return tracks


def _costs(tracks: _Tracks, found: Detections) -> Array:
    """Within reach, a confirmed track comes before a tentative one, and a strong detection before a weak one."""
    costs = tracks.costs(found.boxes) * np.where(tracks.leads[:, None] == found.leads, 0.4, 1)
    ranked = 0.35 * costs + 0.3 * (1 - found.scores) + 0.35 * (tracks.ids == 0)[:, None]
    return np.where((costs < 1) & (found.scores >= HOLD_SCORE), ranked, 1)


def _reported(tracks: _Tracks, row: int) -> Track:
    votes = tracks.class_votes[row]
    return Track(
        id=int(tracks.ids[row]),
        box=tuple(tracks.boxes[row].tolist()),
        score=float(tracks.scores[row]),
        label=LABELS[votes.argmax()] if votes.max() > MIN_CLASS_SHARE * votes.sum() else UNKNOWN,
        velocity=tuple(tracks.velocities[row].tolist()),
        age_s=float(tracks.age_s[row]),
        unseen_s=float(tracks.unseen_s[row]),
        detection=int(tracks.detections[row]),
        class_scores=tuple((votes / max(votes.sum(), 1e-9)).tolist()),
    )
