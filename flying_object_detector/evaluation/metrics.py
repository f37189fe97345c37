"""The figures that `evaluate` prints."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from ..datatypes import CLASSES, Array
from ..errors import InputError
from ..geometry import long_sides
from .clips import WARM_UP_FRAMES, ScoredClip
from .matching import FALSE, IGNORED, by_centre, by_overlap, match, rows_by

FALSE_PER_FRAME = 0.1  # where the miss rate is read
MIN_OVERLAP_LABEL_PX = 10  # overlap means little on anything smaller
MIN_CLASSED_TRACK_PX = 15
MAX_TRACK_GAP_S = 1.0  # an id that vanishes for longer, or leaps further, has become another track
MAX_TRACK_LEAP_PX = 150


@dataclass(frozen=True)
class Ranking:
    """The results that count, best score first."""

    scores: Array
    hits: Array
    labels: int

    @classmethod
    def of(cls, clips: list[ScoredClip], outcomes: list[Array], labels: int) -> Ranking:
        """Rank the results of all clips together. A tie in score is settled against the detector."""
        outcome, scores = np.concatenate(outcomes), np.concatenate([clip.results.scores for clip in clips])
        scores, hits = scores[outcome != IGNORED], outcome[outcome != IGNORED] >= 0
        order = np.lexsort((hits, -scores))
        return cls(scores[order], hits[order], labels)

    @property
    def recall(self) -> Array:
        """After each result."""
        return np.cumsum(self.hits) / max(self.labels, 1)

    @property
    def precision(self) -> Array:
        """After each result: the best that this recall, or any higher one, allows."""
        plain = np.cumsum(self.hits) / (1 + np.arange(len(self.hits)))
        return np.flip(np.maximum.accumulate(np.flip(plain)))

    @property
    def false_alarms(self) -> Array:
        """After each result."""
        return np.cumsum(~self.hits)

    @property
    def average_precision(self) -> float:
        """The area under the precision-recall curve."""
        return float(self.precision[self.hits].sum() / max(self.labels, 1))

    def within(self, false_alarms: float) -> int:
        """How many results can be taken for this many false alarms."""
        return int(np.searchsorted(self.false_alarms, false_alarms, side="right"))


def centre_ranking(clips: list[ScoredClip]) -> Ranking:
    """By the centre rule."""
    return Ranking.of(clips, [clip.outcomes for clip in clips], sum(int((c.labels.scores > 0).sum()) for c in clips))


def overlap_ranking(clips: list[ScoredClip]) -> Ranking:
    """By 50% overlap, ignoring the smallest labels."""
    labels = [
        replace(c.labels, scores=c.labels.scores * (long_sides(c.labels.boxes) >= MIN_OVERLAP_LABEL_PX)) for c in clips
    ]
    outcomes = [match(clip.results, large, by_overlap) for clip, large in zip(clips, labels, strict=True)]
    return Ranking.of(clips, outcomes, sum(int((large.scores > 0).sum()) for large in labels))


def class_confusion(clips: list[ScoredClip]) -> Counter[tuple[str, str]]:
    """Tracks by their label's class and their own last one: those mostly on a labelled object, and large enough."""
    confusion: Counter[tuple[str, str]] = Counter()
    for clip in clips:
        for track, rows in rows_by(clip.results.ids).items():
            outcomes = clip.outcomes[rows]
            classes = clip.labels.classes[outcomes[outcomes >= 0]]
            classes, large = (
                classes[classes >= 0],
                np.median(long_sides(clip.results.boxes[rows])) >= MIN_CLASSED_TRACK_PX,
            )
            if track in clip.track_classes and large and len(classes) > (outcomes == FALSE).sum():
                confusion[CLASSES[np.bincount(classes).argmax()], clip.track_classes[track]] += 1
    return confusion


def figures(clips: list[ScoredClip]) -> dict[str, float]:
    """Every figure that these clips support."""
    frames, tracked = sum(clip.frames for clip in clips), sum(map(_track_counts, clips), Counter[str]())
    if not frames:
        raise InputError(f"there is nothing to score: the first {WARM_UP_FRAMES} frames of a clip do not count")
    found = {
        "frames": frames,
        "false_tracks": tracked["false"],
        "false_tracks_per_min": 60 * tracked["false"] / sum(clip.frames / clip.recording.fps for clip in clips),
        "false_tracked_per_frame": tracked["wrong_rows"] / frames,
    }
    ranking = centre_ranking(clips)
    if ranking.labels:
        found["ap"] = ranking.average_precision
        found["miss_at_0.1_fppi"] = 1 - ranking.hits[: ranking.within(FALSE_PER_FRAME * frames)].sum() / ranking.labels
        found["ap_iou50"] = overlap_ranking(clips).average_precision
        found["tracked_recall"] = tracked["right_rows"] / ranking.labels
        found["tracks_per_object"] = tracked["pairs"] / max(tracked["objects"], 1)
    if confusion := class_confusion(clips):
        found["classed_tracks"] = confusion.total()
        found["track_class_accuracy"] = sum(confusion[name, name] for name in CLASSES) / confusion.total()
    return {name: value if isinstance(value, int) else round(float(value), 3) for name, value in found.items()}


def _track_counts(clip: ScoredClip) -> Counter[str]:
    held = clip.results[clip.results.ids > 0]
    held = held[np.lexsort((held.frames, held.ids))]
    starts = np.ones(len(held), bool)
    starts[1:] = (np.diff(held.ids) != 0) | (np.diff(held.frames) > MAX_TRACK_GAP_S * clip.recording.fps)
    starts[1:] |= np.linalg.norm(np.diff(held.boxes[:, :2], axis=0), axis=1) > MAX_TRACK_LEAP_PX
    tracks, outcomes = np.cumsum(starts), match(held, clip.labels, by_centre)
    right, wrong = outcomes >= 0, outcomes == FALSE
    objects = clip.labels.ids[outcomes[right]].tolist()
    return Counter(
        right_rows=int(right.sum()),
        wrong_rows=int(wrong.sum()),
        false=int((np.bincount(tracks, wrong.astype(int) - right) > 0).sum()),
        pairs=len(set(zip(objects, tracks[right].tolist(), strict=True))),
        objects=len(set(objects)),
    )
