"""`benchmark`: time the library or the nodes, or score the collision warnings."""

from __future__ import annotations

import json
import multiprocessing
import os
import re
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice, repeat
from typing import Any

import cv2
from tqdm import tqdm

from ..datatypes import Array
from ..errors import InputError
from ..evaluation import encounters, timing
from ..io.video import DEFAULT_FPS, Recording
from ..settings import Settings
from ..simulation.encounters import Encounter
from ..simulation.flight import Flight
from ..stages.frame_buffer import MAX_SIDE_PX, MIN_SIDE_PX
from .options import settings_of

LIMITS = {
    "frames": (1, 100_000),
    "nodes": (1, 1000),
    "seconds": (1, 86_400),
    "encounters": (1, 100_000),
    "seed": (0, 2**32 - 1),
}
MAX_HELD_BYTES = 2**30  # of frames kept in memory to feed the nodes


def run(options: Namespace) -> int:
    """Print the figures as JSON."""
    for name, (low, high) in LIMITS.items():
        if (value := getattr(options, name)) is not None and not low <= value <= high:
            raise InputError(f"--{name} must be from {low} to {high}, not {value:g}")
    settings, size, recordings = settings_of(options), _size(options.size), [Recording(path) for path in options.inputs]
    clips = [_resized(recording, size, options.frames) for recording in recordings] or [
        _generated(size, options.frames)
    ]
    if options.encounters:
        figures = _encounters(recordings, options.encounters, options.seed, settings)
    elif options.nodes:
        from ..ros.load import feed_nodes  # needs ROS

        images = islice(
            (image for clip in clips for image, _ in clip), max(2, MAX_HELD_BYTES // (3 * size[0] * size[1]))
        )
        figures = feed_nodes(list(images), options.nodes, options.seconds, settings)
    else:
        peers = timing.peer_runners(options.peer, size, settings.threads) if options.peer else {}
        figures = timing.time_pipeline(tqdm(clips, unit="clip", leave=False, disable=None), settings, peers)
    print("{\n" + ",\n".join(f" {json.dumps(name)}: {json.dumps(value)}" for name, value in figures.items()) + "\n}")
    return 0


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,5})[xX]([0-9]{1,5})", text)
    if not match or not all(MIN_SIDE_PX <= int(side) <= MAX_SIDE_PX for side in match.groups()):
        raise InputError(f"--size must be like 1280x720, with sides from {MIN_SIDE_PX} to {MAX_SIDE_PX}, not {text!r}")
    return int(match[1]), int(match[2])


def _resized(recording: Recording, size: tuple[int, int], frames: int) -> Iterator[tuple[Array, float]]:
    return ((cv2.resize(image, size), stamp_s) for image, stamp_s in islice(recording, frames))


def _generated(size: tuple[int, int], frames: int) -> Iterator[tuple[Array, float]]:
    flight = Flight(size)
    return ((flight.frame(number / DEFAULT_FPS)[0], number / DEFAULT_FPS) for number in range(frames))


def _encounters(recordings: list[Recording], count: int, seed: int, settings: Settings) -> dict[str, Any]:
    sceneries = encounters.sceneries_of(recordings, settings)
    if not sceneries:
        raise InputError("--encounters needs footage with a horizon, and with nothing flying in it")
    drawn = [Encounter(seed, number) for number in range(count)]
    workers = max(1, (os.cpu_count() or 1) // settings.threads)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        flown = pool.map(
            encounters.fly, drawn, (sceneries[one.scenery_number % len(sceneries)] for one in drawn), repeat(settings)
        )
        outcomes = list(tqdm(flown, total=count, unit="encounter", leave=False, disable=None))
    return {"backgrounds": len(sceneries), **encounters.encounter_figures(outcomes, settings)}
