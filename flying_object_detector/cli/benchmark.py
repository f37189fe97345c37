"""`benchmark`: time the library or the nodes, or score the collision warnings."""

from __future__ import annotations

import json
import math
import re
from argparse import Namespace
from functools import partial
from itertools import islice
from typing import Any

from tqdm import tqdm

from ..errors import InputError
from ..evaluation import encounters
from ..evaluation.peer import peer_runners
from ..evaluation.timing import Clip, time_pipeline
from ..io.video import Recording
from ..published.st_cubes.slices import MAX_PIXELS, check_size
from ..settings import DEFAULT, ST_CUBES, Settings
from ..simulation.encounters import Encounter
from ..stages.frame_buffer import MAX_SIDE_PX, MIN_SIDE_PX
from ..workers import spread
from .options import settings_of

LIMITS = {
    "frames": (1, 100_000),
    "targets": (0, 500),
    "nodes": (1, 1000),
    "seconds": (1, 86_400),
    "encounters": (1, 100_000),
    "seed": (0, 2**32 - 1),
}
SIZES, NODES_SIZE = "640x480,1280x720,1920x1080,3840x2160", "1280x720"
MAX_HELD_BYTES = 2**30  # of frames kept in memory to feed the nodes


def run(options: Namespace) -> int:
    """Print the figures as one JSON object: with several sizes, those of each under its name."""
    for name, (low, high) in LIMITS.items():
        if (value := getattr(options, name)) is not None and not low <= value <= high:
            raise InputError(f"--{name} must be from {low} to {high}, not {value:g}")
    if options.composed and not options.nodes:
        raise InputError("--composed says which nodes --nodes feeds, so it needs that too")
    settings, recordings = settings_of(options), [Recording(path) for path in options.inputs]
    if options.encounters:
        print(_as_json(_encounters(recordings, options.encounters, options.seed, settings)))
        return 0
    sizes = [_size(text) for text in (options.size or (NODES_SIZE if options.nodes else SIZES)).split(",")]
    if settings.method == ST_CUBES:
        sizes = [size for size in sizes if options.size or math.prod(size) <= MAX_PIXELS]
        check_size(max(map(math.prod, sizes)))
    figures = {"{}x{}".format(*size): _timed(recordings, size, options, settings) for size in sizes}
    print(_as_json(figures if len(figures) > 1 else figures.popitem()[1]))
    return 0


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,5})[xX]([0-9]{1,5})", text.strip())
    if not match or not all(MIN_SIDE_PX <= int(side) <= MAX_SIDE_PX for side in match.groups()):
        raise InputError(f"--size must be like 1280x720, with sides from {MIN_SIDE_PX} to {MAX_SIDE_PX}, not {text!r}")
    return int(match[1]), int(match[2])


def _timed(
    recordings: list[Recording], size: tuple[int, int], options: Namespace, settings: Settings
) -> dict[str, Any]:
    clips = [Clip(recording, size, options.frames, options.targets) for recording in list[Any](recordings) or [None]]
    if options.nodes:
        from ..ros.load import feed_nodes  # needs ROS

        most = max(2, MAX_HELD_BYTES // (3 * size[0] * size[1]))
        images = list(islice((image for clip in clips for image, _ in clip), most))
        return feed_nodes(
            images, options.nodes, options.seconds, settings, options.composed or settings.method != DEFAULT
        )
    peers = peer_runners(options.peer, size, settings) if options.peer else {}
    return time_pipeline(tqdm(clips, unit="clip", leave=False, disable=None), settings, peers)


def _encounters(recordings: list[Recording], count: int, seed: int, settings: Settings) -> dict[str, Any]:
    sceneries = encounters.sceneries_of(recordings, settings)
    if not sceneries:
        raise InputError("--encounters needs footage with a horizon, and with nothing flying in it")
    drawn = [Encounter(seed, number) for number in range(count)]
    flown = spread(partial(encounters.fly, sceneries=sceneries, settings=settings), drawn, settings.threads)
    outcomes = list(tqdm(flown, total=count, unit="encounter", leave=False, disable=None))
    return {"backgrounds": len(sceneries), **encounters.encounter_figures(outcomes, settings)}


def _as_json(figures: dict[str, Any], indent: str = "") -> str:
    """With each innermost object on one line."""
    lines = []
    for name, value in figures.items():
        nested = isinstance(value, dict) and any(isinstance(inner, dict) for inner in value.values())
        lines.append(f"{indent} {json.dumps(name)}: {_as_json(value, indent + ' ') if nested else json.dumps(value)}")
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
