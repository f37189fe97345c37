"""`detect`: run the pipeline over a batch of recordings, on every core."""

from __future__ import annotations

import logging
import shutil
import tempfile
from argparse import Namespace
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from ..errors import BAD_INPUT, InputError
from ..pipeline import Pipeline
from ..workers import cores, spread
from .detect_one import DeferredFile, Job, detect
from .options import settings_of
from .outputs import plan_outputs

log = logging.getLogger(__name__)


def run(options: Namespace) -> int:
    """Process every input. One that fails does not stop the rest."""
    if options.jobs is not None and options.jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {options.jobs}")
    settings = settings_of(options)
    plans, failures = plan_outputs(options, settings), 0
    if len(plans) > 1:
        Pipeline(settings)  # a bad model is one error, not one for each input
    processes = min(options.jobs or cores(), cores() // settings.threads, len(plans))
    with ExitStack() as files:
        parts = [options.jsonl] * len(plans)
        if options.jsonl and len(plans) > 1:
            folder = Path(files.enter_context(tempfile.TemporaryDirectory()))
            parts = [folder / str(number) for number in range(len(plans))]
            jsonl = DeferredFile(options.jsonl, files)
            files.callback(_append, parts, jsonl)  # what an interruption leaves
        jobs = [Job(*job, processes < 2) for job in zip(options.inputs, plans, parts, strict=True)]
        reports = files.enter_context(
            closing(spread(partial(detect, settings, options), jobs, settings.threads, processes))
        )
        for job, (succeeded, text) in zip(jobs, reports, strict=True):
            if job.jsonl and job.jsonl != options.jsonl:
                _append([job.jsonl], jsonl)
            if succeeded:
                print(text, flush=True)
            else:
                failures += 1
                log.error("error: %s", text)
    return BAD_INPUT if failures else 0


def _append(parts: list[Path], jsonl: DeferredFile) -> None:
    for part in filter(Path.exists, parts):
        with part.open(encoding="utf-8") as lines:
            shutil.copyfileobj(lines, jsonl)
        part.unlink()
