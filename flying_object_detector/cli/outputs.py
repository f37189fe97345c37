"""Where `detect` writes. Everything is checked before the first frame, so that no output destroys anything."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..io.images import IMAGE_SUFFIXES
from ..io.inputs import BAG_SUFFIXES
from ..io.labels import labels_beside
from ..io.results import run_file
from ..io.video import VIDEO_SUFFIXES, name_of
from ..settings import Settings

_FOOTAGE_SUFFIXES = {*VIDEO_SUFFIXES, *IMAGE_SUFFIXES, *BAG_SUFFIXES}


class Outputs(NamedTuple):
    """The files that belong to one input."""

    mot: Path | None
    video: Path | None
    bag: Path | None
    trajectory: Path | None


def plan_outputs(options: Namespace, settings: Settings) -> list[Outputs]:
    """Each input's outputs."""
    if bool(options.trajectory) != (options.size_m is not None) or (
        options.trajectory and not 0 < options.size_m <= 100
    ):
        raise InputError("--trajectory and --size-m go together, and the size must be above 0 and at most 100")
    plans = [_outputs(name_of(path), options) for path in options.inputs]
    kept = {path: "an input" for path in options.inputs if path.exists()}
    kept |= {labels: "an input's labels" for path in list(kept) if (labels := labels_beside(path.resolve()))}
    kept |= {options.settings: "the settings"} if options.settings else {}
    kept |= {Path(settings.mask).expanduser(): "the mask"} if settings.mask else {}
    protected = {_identity(path): what for path, what in kept.items()}
    writers: dict[Path, object] = {}
    for owner, plan in [("--jsonl", (options.jsonl,)), *zip(options.inputs, plans, strict=True)]:
        for output in filter(None, plan):
            if _identity(output) in protected:
                raise InputError(f"writing {output} would overwrite {protected[_identity(output)]}")
            if output.resolve() in writers:
                raise InputError(f"{writers[output.resolve()]} and {owner} would both write {output}; run them apart")
            writers[output.resolve()] = owner
    if options.jsonl and options.jsonl.suffix.lower() in _FOOTAGE_SUFFIXES:
        raise InputError(f"--jsonl takes the file to write, and {options.jsonl} is named like footage")
    for path, plan in zip(options.inputs, plans, strict=True):
        if plan.mot and plan.mot.parent.resolve() in (path.resolve().parent, path.parent.resolve()):
            raise InputError(f"{plan.mot} is where the labels of {path} belong; give --mot another folder")
        if plan.mot and plan.mot.exists() and not run_file(plan.mot).exists() and _holds_labels(plan.mot):
            raise InputError(f"{plan.mot} holds labels or other text, not results; give --mot another folder")
        if plan.trajectory and path.is_dir() and plan.trajectory.parent.resolve() == path.resolve():
            raise InputError(f"{plan.trajectory} would become a frame of {path}; give --trajectory another folder")
        if plan.bag and plan.bag.exists():
            raise InputError(f"{plan.bag} exists, and a bag is never overwritten")
    return plans


def _outputs(name: str, options: Namespace) -> Outputs:
    video = options.video
    if video and (video.is_dir() or not video.suffix):
        video = video / f"{name}.mp4"
    elif video and len(options.inputs) > 1:
        raise InputError(f"with several inputs --video takes a folder, not {video}")
    plot = options.trajectory and options.trajectory / f"{name}.png"
    return Outputs(options.mot and options.mot / f"{name}.txt", video, options.bag and options.bag / name, plot)


def _identity(path: Path) -> object:
    """Equal for two names of one file, hard links included."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def _holds_labels(path: Path) -> bool:
    with path.open("rb") as file:
        first = file.readline(200).strip()
    return bool(first) and not first.endswith(b",-1,-1,-1")
