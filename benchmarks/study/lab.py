"""What the parts of the study share: running and scoring clips, keeping measurements, tables and plots."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from flying_object_detector import Pipeline, Recording, Settings
from flying_object_detector.datatypes import Array, Result
from flying_object_detector.evaluation.clips import WARM_UP_FRAMES, ScoredClip
from flying_object_detector.io.labels import Labels, labels_beside, read_labels
from flying_object_detector.io.results import mot_rows
from flying_object_detector.workers import spread

Figures = dict[str, Any]


@dataclass(frozen=True)
class Lab:
    """Where the study reads and writes."""

    val: Path
    out: Path
    model: str

    def settings(self, **values: Any) -> Settings:
        """With every candidate reported."""
        return Settings(model=self.model, min_score=0.01, **values)

    def measured(
        self, work: Callable[..., Figures], cases: Iterable[tuple[str, ...]]
    ) -> dict[tuple[str, ...], Figures]:
        """`work(lab, *case)` for each case, on every core."""
        listed = list(cases)
        return dict(zip(listed, spread(partial(self._kept, work), listed), strict=True))

    def _kept(self, work: Callable[..., Figures], case: tuple[str, ...]) -> Figures:
        path = self.out / (re.sub(r"\W+", "_", " ".join((work.__name__, *case))).strip("_") + ".json")
        if not path.exists():
            path.write_text(json.dumps(work(self, *case)))
        return dict(json.loads(path.read_text()))

    def plot(self, name: str, groups: Sequence[str], panels: Mapping[str, Mapping[str, Sequence[float]]]) -> None:
        """A bar chart for each panel, with a bar for each series in each group."""
        figure = Figure(figsize=(2 + 3.6 * len(panels), 1.4 + 0.5 * len(groups)), layout="constrained")
        for axes, (title, series) in zip(
            figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items(), strict=True
        ):
            for rank, (label, values) in enumerate(series.items()):
                places = np.arange(len(groups)) + 0.8 * ((rank + 0.5) / len(series) - 0.5)
                axes.barh(places, values, 0.8 / len(series), label=label)
            axes.set(xlabel=title, yticks=range(len(groups)), yticklabels=groups, ylim=(len(groups) - 0.5, -0.5))
            axes.grid(axis="x", alpha=0.3)
            if len(series) > 1:
                axes.legend(fontsize=8, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
        figure.savefig(self.out / f"{name}.png", dpi=80)


def results_of(pipeline: Pipeline, frames: Iterable[tuple[Array, float]]) -> Iterator[Result]:
    """One for each frame."""
    for image, stamp_s in frames:
        yield from pipeline.feed(image, stamp_s)
    yield from pipeline.finish()


def scored(pipeline: Pipeline, path: Path, frames: int | None = None, label_file: Path | None = None) -> ScoredClip:
    """A clip, or its first frames, as `detect` and `evaluate` would treat it."""
    recording, label_file = Recording(path), label_file or labels_beside(path)
    recording.frames = min(frames or recording.frames, recording.frames)
    text = "".join(map(mot_rows, results_of(pipeline, islice(recording, frames))))
    results = Labels.of([list(map(float, line.split(",")[:8])) for line in text.splitlines()])
    labels = read_labels(label_file) if label_file else Labels.of([])
    labels = labels[(labels.frames > WARM_UP_FRAMES) & (labels.frames <= recording.frames)]
    return ScoredClip(recording, labels, results[results.frames > WARM_UP_FRAMES], {})


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """In Markdown. None is an empty cell."""
    cells = [
        ["" if cell is None else f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in rows
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *cells)) + "\n"
