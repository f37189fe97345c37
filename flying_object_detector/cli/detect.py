"""`detect`: run the pipeline over recordings, and write what it finds."""

from __future__ import annotations

import logging
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from ..datatypes import LOOKING
from ..errors import BAD_INPUT, InputError, one_line
from ..io.drawing import annotated
from ..io.images import ToneMapper
from ..io.inputs import open_input
from ..io.results import json_line, mot_rows, write_run
from ..io.video import VideoWriter
from ..pipeline import Pipeline
from ..settings import Settings
from .options import settings_of
from .outputs import Outputs, plan_outputs

log = logging.getLogger(__name__)


def run(options: Namespace) -> int:
    """Process every input. One that fails does not stop the rest."""
    settings, plans, failures = settings_of(options), plan_outputs(options), 0
    pipeline = Pipeline(settings)
    with ExitStack() as files:
        jsonl = _Deferred(options.jsonl, files)
        for number, (path, outputs) in enumerate(zip(options.inputs, plans, strict=True)):
            try:
                print(_detect(path, Pipeline(settings) if number else pipeline, outputs, jsonl, options))
            except (InputError, OSError) as error:
                problem, failures = one_line(error), failures + 1
                log.error("error: %s", problem if str(path) in problem else f"{path}: {problem}")
    return BAD_INPUT if failures else 0


class _Deferred:
    """A text file that is opened at the first write, so that a run that reads nothing destroys nothing."""

    def __init__(self, path: Path | None, files: ExitStack) -> None:
        self.path, self._files = path, files
        self._file: TextIO | None = None

    def write(self, text: str) -> None:
        if self.path:
            if not self._file:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self._files.enter_context(self.path.open("w", buffering=1, encoding="utf-8"))
            self._file.write(text)


def _detect(path: Path, pipeline: Pipeline, outputs: Outputs, jsonl: _Deferred, options: Namespace) -> str:
    settings = pipeline.settings
    source = open_input(path, options.fps, options.topic, settings.rectified)
    classes: dict[int, str] = {}
    counts, to_eight_bits = Counter[str](), ToneMapper()
    with ExitStack() as files:
        mot = _Deferred(outputs.mot, files)
        video = files.enter_context(closing(VideoWriter(outputs.video, source.fps))) if outputs.video else None
        bag = None
        if outputs.bag:
            from ..io.result_bag import ResultBag  # slow to import

            bag = files.enter_context(closing(ResultBag(outputs.bag)))
        files.callback(_finish, outputs.mot, settings, classes, counts)
        bar = tqdm(source.pictures(), source.name, source.frames or None, leave=False, unit="frame", disable=None)
        for picture in files.enter_context(bar):
            image = to_eight_bits(picture.image, picture.stamp_s)
            result = pipeline(image, picture.stamp_s, picture.lens)
            mot.write(mot_rows(result))
            if jsonl.path:
                jsonl.write(json_line(result, str(path)))
            if video:
                video.write(annotated(image, result.detections.boxes, result.tracks, result.motion.view))
            if bag:
                bag.write(result, picture.header)
            classes.update({track.id: track.label for track in result.tracks})
            counts.update(frames=1, detections=len(result.detections), blind=result.motion.view != LOOKING)
    if counts["blind"]:
        log.warning("%s: %d frames were blank or frozen, so nothing could be seen in them", path, counts["blind"])
    kinds = ", ".join(f"{count} {label}" for label, count in Counter(classes.values()).most_common())
    return f"{path}: {counts['frames']} frames, {counts['detections']} detections, tracks: {kinds or 'none'}"


def _finish(mot_file: Path | None, settings: Settings, classes: dict[int, str], counts: Counter[str]) -> None:
    if mot_file and counts["frames"]:
        write_run(mot_file, settings, classes)
