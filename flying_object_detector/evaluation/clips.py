"""Pairing each labelled clip with the results for it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..datatypes import Array
from ..errors import InputError
from ..io.labels import Labels, labels_beside, read_labels
from ..io.results import read_track_classes
from ..io.video import Recording, recordings_under
from .matching import by_centre, match

WARM_UP_FRAMES = 10  # a causal detector has no past yet, so these are not scored


@dataclass(frozen=True)
class ScoredClip:
    """One clip's labels and results, past the warm-up."""

    recording: Recording
    labels: Labels
    results: Labels
    track_classes: dict[int, str]

    @cached_property
    def outcomes(self) -> Array:
        """What each result found, by the centre rule."""
        return match(self.results, self.labels, by_centre)

    @property
    def frames(self) -> int:
        """How many frames are scored. One that an ignored region covers from side to side is not."""
        blanked = (self.labels.scores == 0) & (self.labels.boxes[:, 2] >= self.recording.width)
        return max(0, self.recording.frames - WARM_UP_FRAMES - int(blanked.sum()))


def read_clips(label_folder: Path, result_folder: Path) -> list[ScoredClip]:
    """Every clip in the label folder. One with no label file holds nothing that flies."""
    clips: dict[str, ScoredClip] = {}
    for path in recordings_under(label_folder):
        recording, label_file = Recording(path), labels_beside(path)
        result_file = result_folder / f"{recording.name}.txt"
        if recording.name in clips:
            raise InputError(
                f"{path} and {clips[recording.name].recording.path} share one result file; score each folder alone"
            )
        if not result_file.is_file():
            raise InputError(f"{result_file} does not exist, so {path} has no results")
        labels, results = read_labels(label_file) if label_file else Labels.of([]), read_labels(result_file)
        held = np.column_stack([results.frames, results.ids])[results.ids > 0]
        if len(np.unique(held, axis=0)) < len(held):
            raise InputError(f"{result_file} gives one track two boxes in one frame")
        labels, results = labels[labels.frames > WARM_UP_FRAMES], results[results.frames > WARM_UP_FRAMES]
        clips[recording.name] = ScoredClip(recording, labels, results, read_track_classes(result_file))
    return list(clips.values())
