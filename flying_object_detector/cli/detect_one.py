"""`detect` on one recording: run the pipeline, and write what it finds."""

from __future__ import annotations

import logging
import threading
from argparse import Namespace
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple, TextIO

from tqdm import tqdm

from ..datatypes import LOOKING, Result
from ..errors import InputError, one_line
from ..io.drawing import annotated
from ..io.images import ToneMapper
from ..io.inputs import open_input
from ..io.results import json_line, mot_rows, write_run
from ..io.video import Picture, VideoWriter
from ..pipeline import Pipeline
from ..settings import Settings
from .options import start_logging
from .outputs import Outputs

log = logging.getLogger(__name__)
tqdm.set_lock(threading.RLock())  # its own is a semaphore, which an interrupted worker would leave behind


class Job(NamedTuple):
    """One input, and where its results go."""

    path: Path
    outputs: Outputs
    jsonl: Path | None
    show_progress: bool


class DeferredFile:
    """A text file that is opened at the first write, so that a run that reads nothing destroys nothing."""

    def __init__(self, path: Path, files: ExitStack) -> None:
        self._path = path
        self._file: TextIO | None = None
        files.callback(lambda: self._file and self._file.close())

    def write(self, text: str) -> None:
        """Add some text."""
        if not self._file:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("w", buffering=1, encoding="utf-8")
        self._file.write(text)


def detect(settings: Settings, options: Namespace, job: Job) -> tuple[bool, str]:
    """Whether it succeeded, and a line that sums up the findings or names the problem."""
    start_logging()  # this may be a new process
    try:
        return True, _detect(Pipeline(settings), options, job)
    except (InputError, OSError) as error:
        problem = one_line(error)
        return False, problem if str(job.path) in problem else f"{job.path}: {problem}"


def _detect(pipeline: Pipeline, options: Namespace, job: Job) -> str:
    settings, (path, outputs, *_) = pipeline.settings, job
    source = open_input(path, options.fps, options.topic, settings.rectified)
    classes: dict[int, str] = {}
    counts = Counter[str]()
    with ExitStack() as files:
        mot, jsonl = (DeferredFile(file, files) if file else None for file in (outputs.mot, job.jsonl))
        video = files.enter_context(closing(VideoWriter(outputs.video, source.fps))) if outputs.video else None
        bag = trajectories = None
        if outputs.bag:
            from ..io.result_bag import ResultBag  # slow to import

            bag = files.enter_context(closing(ResultBag(outputs.bag)))
        if outputs.trajectory:
            from ..published.st_cubes.trajectory import TrajectoryPlot  # needs the published extra

            trajectories = files.enter_context(closing(TrajectoryPlot(outputs.trajectory, options.size_m)))
        files.callback(_finish, outputs.mot, settings, classes, counts)
        hidden = None if job.show_progress else True
        bar = tqdm(source.pictures(), source.name, source.frames or None, leave=False, unit="frame", disable=hidden)
        for picture, result in _results(pipeline, files.enter_context(bar)):
            if trajectories:
                trajectories.add(result)  # first, since it may refuse the input
            if mot:
                mot.write(mot_rows(result))
            if jsonl:
                jsonl.write(json_line(result, str(path)))
            if video:
                video.write(annotated(picture.image, result.detections.boxes, result.tracks, result.motion.view))
            if bag:
                bag.write(result, picture.header)
            classes.update({track.id: track.label for track in result.tracks})
            counts.update(frames=1, detections=len(result.detections), blind=result.motion.view != LOOKING)
    if counts["blind"]:
        log.warning("%s: %d frames were blank or frozen, so nothing could be seen in them", path, counts["blind"])
    kinds = ", ".join(f"{count} {label}" for label, count in Counter(classes.values()).most_common())
    return f"{path}: {counts['frames']} frames, {counts['detections']} detections, tracks: {kinds or 'none'}"


def _results(pipeline: Pipeline, pictures: Iterable[Picture]) -> Iterator[tuple[Picture, Result]]:
    """Each picture, in 8 bits, with its result. An input that fails part way still gives all that was read."""
    waiting, to_eight_bits, failure = deque[Picture](), ToneMapper(), None
    try:
        for picture in pictures:
            waiting.append(picture._replace(image=to_eight_bits(picture.image, picture.stamp_s)))
            for result in pipeline.feed(waiting[-1].image, picture.stamp_s, picture.lens):
                yield waiting.popleft(), result
    except InputError as error:
        failure = error
    yield from zip(waiting, pipeline.finish(), strict=False)
    if failure:
        raise failure


def _finish(mot_file: Path | None, settings: Settings, classes: dict[int, str], counts: Counter[str]) -> None:
    if mot_file and counts["frames"]:
        write_run(mot_file, settings, classes)
