"""The footage that a training folder holds."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..io.images import images_in
from ..io.labels import Labels, labels_beside, read_labels
from ..io.video import Recording, recordings_under

STILLS = "stills"  # a folder of this name holds unrelated photographs, not the frames of a clip
MIN_FRAMES = 8


@dataclass(frozen=True)
class Clip:
    """A recording and its labels. Without a label file, nothing in it flies."""

    recording: Recording
    labels: Labels


@dataclass(frozen=True)
class Footage:
    """Everything real that training draws on."""

    labelled: list[Clip]
    empty: list[Clip]
    stills: list[Path]

    @classmethod
    def under(cls, folder: Path) -> Footage:
        """Find every clip and photograph, at any depth."""
        clips, stills = [], []
        for path in recordings_under(folder):
            if path.name.casefold() == STILLS:
                stills += images_in(path)
                continue
            recording, label_file = Recording(path), labels_beside(path)
            labels = read_labels(label_file) if label_file else Labels.of([])
            if recording.frames < MIN_FRAMES:
                raise InputError(f"{path} has {recording.frames} frames; a training clip needs {MIN_FRAMES}")
            if labels.frames.max(initial=0) > recording.frames + 1:
                raise InputError(f"{label_file} labels frame {labels.frames.max()}, but {path} has {recording.frames}")
            clips.append(Clip(recording, labels))
        return cls(
            [clip for clip in clips if len(clip.labels)], [clip for clip in clips if not len(clip.labels)], stills
        )
