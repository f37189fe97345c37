"""Writing results: MOTChallenge text, JSON lines and annotated video."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..datatypes import Result, Track
from ..errors import InputError
from ..settings import Settings
from .tables import read_text

RUN_FORMAT_VERSION = 1


def mot_rows(result: Result) -> str:
    """One line for each detection, and for each weaker candidate that a confirmed track holds."""
    ids, found = {track.detection: track.id for track in result.tracks}, result.candidates
    return "".join(
        f"{result.motion.index},{ids.get(row, -1)},{x:.2f},{y:.2f},{width:.2f},{height:.2f},{score:.6f},-1,-1,-1\n"
        for row, ((x, y, width, height), score) in enumerate(zip(found.boxes.tolist(), found.scores, strict=True))
        if row in ids or row < len(result.detections)
    )


def json_line(result: Result, source: str) -> str:
    """One frame as a JSON object."""
    found = result.detections
    record = {
        "input": source,
        "frame": result.motion.index,
        "stamp_s": round(result.motion.stamp_s, 6),
        "view": result.motion.view,
        "detections": [_seen(*row) for row in zip(found.boxes.tolist(), found.scores, found.classes, strict=True)],
        "tracks": [_track(track) for track in result.tracks],
    }
    return json.dumps(record, allow_nan=False) + "\n"


def _seen(box: Iterable[float], score: float, label: str) -> dict[str, Any]:
    return {"box": [round(value, 2) for value in box], "score": round(float(score), 6), "class": label}


def _track(track: Track) -> dict[str, Any]:
    values = {"unseen_s": track.unseen_s, **vars(track.approach)}
    values = {name: round(value, 5) if isinstance(value, float) else value for name, value in values.items()}
    return {"id": track.id, **_seen(track.box, track.score, track.label), **values}


def run_file(mot_file: Path) -> Path:
    """The file beside a MOT result that holds what its columns cannot: the settings and each track's class."""
    return mot_file.with_suffix(".run.json")


def write_run(mot_file: Path, settings: Settings, track_classes: dict[int, str]) -> None:
    """Write a MOT result's run file."""
    record = {"format_version": RUN_FORMAT_VERSION, "settings": asdict(settings), "track_classes": track_classes}
    run_file(mot_file).write_text(json.dumps(record, indent=1) + "\n")


def read_track_classes(mot_file: Path) -> dict[int, str]:
    """Each track's last class. Another detector's results have none."""
    path = run_file(mot_file)
    if not path.exists():
        return {}
    try:
        return {int(track): str(label) for track, label in json.loads(read_text(path))["track_classes"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a run file that detect wrote") from error
