"""The time and memory that each stage takes, with a peer's network timed beside them."""

from __future__ import annotations

import multiprocessing
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..datatypes import Array
from ..errors import InputError
from ..io.video import DEFAULT_FPS, Recording
from ..pipeline import Pipeline
from ..process import prepare_process
from ..settings import STAGES, Settings
from ..simulation.flight import Flight
from ..simulation.swarm import Swarm
from .peer import Runners

WARM_UP_FRAMES = 10
PEER_EVERY_FRAMES = 10  # the peer runs between our frames, so that both meet the same load on the machine
MEMORY_FRAMES = 30
MAX_FLIGHT_PX = 1280  # drawing a larger flight would take far longer than detecting in it
STATUS = Path("/proc/self/status")
WHOLE = "pipeline"

Readings = dict[str, list[float]]


@dataclass(frozen=True)
class Clip:
    """The start of a recording, or without one of a generated flight, at one size and with aircraft added."""

    recording: Recording | None
    size: tuple[int, int]
    frames: int
    targets: int

    def __iter__(self) -> Iterator[tuple[Array, float]]:
        swarm = Swarm(self.targets)
        for original, stamp_s in islice(self.recording or self._flown(), self.frames):
            image = cv2.resize(original, self.size)
            swarm.draw(image, stamp_s)
            yield image, stamp_s

    def _flown(self) -> Iterator[tuple[Array, float]]:
        shrink = min(1, MAX_FLIGHT_PX / max(self.size))
        flight = Flight((max(round(self.size[0] * shrink), 32), max(round(self.size[1] * shrink), 32)))
        return ((flight.frame(number / DEFAULT_FPS)[0], number / DEFAULT_FPS) for number in range(self.frames))


def time_pipeline(clips: Iterable[Clip], settings: Settings, peers: Runners) -> dict[str, Any]:
    """Figures for each stage, for the whole, for each peer and for each clip. Decoding is not counted."""
    spent: Readings = defaultdict(list)
    by_clip = {}
    for clip in clips:
        own, tracks = _metered(clip, settings, lambda: 1e3 * time.perf_counter(), WARM_UP_FRAMES, peers)
        if not tracks:
            raise InputError(
                f"timing needs more frames of each input than the first {WARM_UP_FRAMES}, and the method's lag"
            )
        by_clip[str(clip.recording.path) if clip.recording else "generated"] = summary_ms(own[WHOLE]) | {
            "median_tracks": float(np.median(tracks))
        }
        for name, values in own.items():
            spent[name] += values
    figures: dict[str, Any] = {"frames": len(spent[WHOLE])} | {
        name: summary_ms(values) for name, values in spent.items()
    }
    if STATUS.exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as alone:
            for name, megabytes in (
                alone.submit(_memory_mb, replace(clip, frames=MEMORY_FRAMES), settings).result().items()
            ):
                figures[name]["memory_mb"] = round(megabytes, 1)
    if peers:
        fastest_ms = min(np.mean(spent[f"peer_{name}"]) for name in peers)
        figures["frame_rate_over_peer"] = round(float(fastest_ms / np.mean(spent[WHOLE])), 2)
    return figures | {"inputs": by_clip}


def summary_ms(values: Iterable[float]) -> dict[str, float]:
    """The mean, the median, and the 95th and 99th percentiles."""
    times = np.fromiter(values, float)
    summary = zip(("mean", "median", "p95", "p99"), (times.mean(), *np.percentile(times, (50, 95, 99))), strict=True)
    return {f"{name}_ms": round(float(value), 2) for name, value in summary}


def _memory_mb(clip: Clip, settings: Settings) -> dict[str, float]:
    """In a fresh process: how far each stage raised its peak, and that peak, which includes Python and the decoder."""

    def peak_mb() -> float:
        return int(re.findall(r"VmHWM:\s+(\d+)", STATUS.read_text())[0]) / 1024

    prepare_process(settings.threads)
    raised = _metered(clip, settings, peak_mb, 0, {})[0]
    return {name: sum(values) for name, values in raised.items()} | {WHOLE: peak_mb()}


def _metered(
    clip: Clip, settings: Settings, meter: Callable[[], float], first: int, peers: Runners
) -> tuple[Readings, list[int]]:
    """How far the meter moves in each call from the first frame that counts, and those frames' numbers of tracks."""
    readings: Readings = defaultdict(list)
    pipeline, tracks = Pipeline(settings), list[int]()

    def metered(name: str, work: Callable[..., Any], *arguments: Any) -> Any:
        before = meter()
        result = work(*arguments)
        if number >= 0:
            readings[name].append(meter() - before)
        return result

    for name in STAGES:
        setattr(pipeline.stages, name, partial(metered, name, getattr(pipeline.stages, name)))
    for number, (image, stamp_s) in enumerate(clip, -first - pipeline.stages.lag_frames):
        tracks += [len(result.tracks) for result in metered(WHOLE, pipeline.feed, image, stamp_s) if number >= 0]
        for name, run in peers.items() if number % PEER_EVERY_FRAMES == 0 else ():
            metered(f"peer_{name}", run)
    return readings, tracks
