"""What every recipe shares: a work folder that a later run picks up, and the steps that fill it."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path

import torch
from tqdm import tqdm

from ..datatypes import CLASSES
from ..errors import InputError
from ..io.images import IMAGE_SUFFIXES
from ..runtime import FORMAT_VERSION, MANIFEST, NETWORKS, Network, model_folder
from ..settings import DEFAULT, Settings
from ..workers import spread
from . import export
from .clips import Footage
from .cutouts import Cutout, cutouts_of
from .layers import Model
from .loop import Batches, Loss, Schedule, fit
from .shots import Studio

FINE_TUNING_RATE_SHARE = 0.05  # low enough to keep what the shipped models know of other scenes
MIN_SHOTS, MIN_STEPS = 6, 2
CUTOUT_RUNS = 8  # from each labelled clip


@dataclass(frozen=True)
class Request:
    """What to train on, and how. A run resumes only a request equal to its own."""

    clips: Path
    start: str | None  # the `model` setting to fine-tune from; None for random weights
    scenes: Path | None
    backgrounds: list[Path]
    loose_boxes: bool
    effort: float
    seed: int
    method: str = DEFAULT


class Run:
    """One run into one model folder. A recipe says how to `check` its input, and how to `make` its networks."""

    def __init__(self, request: Request, out: Path, device: str) -> None:
        self.request, self._out, self._device, self.work = request, out, device, out / "work"
        self.start = model_folder(request.start or "")
        for role in NETWORKS:
            Network(role, Settings(model=str(self.start)))
        self.check()
        self._claim()
        self.settings = Settings(model=str(self.work))

    def check(self) -> None:
        """Refuse bad input, before anything is written."""
        raise NotImplementedError

    def make(self) -> None:
        """Write networks into `work`, passing over those that are there."""
        raise NotImplementedError

    def run(self) -> None:
        """Train, and leave a whole model folder: other methods keep the networks that they had at the start."""
        method = self.request.method
        if method != DEFAULT:
            (self.work / method).mkdir(exist_ok=True)
            for path in self.start.glob("*.onnx"):
                shutil.copyfile(path, self.work / path.name)
        self.make()
        kept = [path for path in self.start.glob("*/*.onnx") if path.parent.name != method]
        for source, paths in ((self.start, kept), (self.work, list(self.work.rglob("*.onnx")))):
            for path in paths:
                target = self._out / path.relative_to(source)
                target.parent.mkdir(exist_ok=True)
                shutil.copyfile(path, target)
        shutil.copyfile(self.work / MANIFEST, self._out / MANIFEST)  # last: it marks a whole folder
        shutil.rmtree(self.work)

    def amount(self, full: int, least: int = MIN_STEPS) -> int:
        """A number of steps or samples, at the effort asked for."""
        return max(least, round(full * self.request.effort))

    def lacks(self, role: str) -> bool:
        """Whether a network has yet to be made."""
        return not (self.work / f"{role}.onnx").exists()

    def train(
        self, role: str, new: Callable[[], Model], batches: Callable[[Model], Batches], loss: Loss, steps: int,
        rate: float, tune: bool = False,
    ) -> None:  # fmt: skip
        """Train a network for `steps` at full effort: from random weights, or with `tune` from the start's."""
        if self.lacks(role):
            torch.manual_seed(self.request.seed)
            model = export.load(new(), role, self.start) if tune else new()
            rate *= FINE_TUNING_RATE_SHARE if tune else 1
            schedule = Schedule(
                self.amount(steps), rate, self.request.seed, self._device, self.work / f"{role}.pt", tune
            )
            fit(model, batches(model), loss, schedule)
            export.export(model, role, self.work)

    def _claim(self) -> None:
        """Start a new run in an empty folder, or make sure that an unfinished one is this one."""
        record = {"format_version": FORMAT_VERSION, "training": asdict(self.request)}
        described, manifest = json.dumps(record, indent=1, default=str), self.work / MANIFEST
        if manifest.exists():
            held = json.loads(manifest.read_text())
            if {"method": DEFAULT} | held["training"] != json.loads(described)["training"]:
                raise InputError(f"{self._out} holds an unfinished run with other options, which {manifest} lists")
            return
        if self._out.exists() and any(self._out.iterdir()):
            raise InputError(f"{self._out} is not empty; give --out a new folder")
        self.work.mkdir(parents=True)
        manifest.write_text(described)


class FilmedRun(Run):
    """A run that learns from shots, which it makes out of the footage."""

    def check(self) -> None:
        self._footage = Footage.under(self.request.clips)
        self._photographs = [path for folder in self.request.backgrounds for path in _photographs(folder)]

    @cached_property
    def cutouts(self) -> list[list[Cutout]]:
        """The real aircraft of each class."""
        clips = self._footage.labelled
        lifted = tqdm(spread(partial(cutouts_of, runs=CUTOUT_RUNS), clips), "cut-outs", len(clips), disable=None)
        found = [one for of_clip in lifted for one in of_clip]
        return [[one for one in found if one.kind == kind] for kind in range(len(CLASSES))]

    def film(self, count: int) -> Path:
        """The folder of shots: `count` of them at full effort."""
        request, folder = self.request, self.work / "shots"
        paths = [folder / f"{number:05}.pickle" for number in range(self.amount(count, MIN_SHOTS))]
        if not all(path.exists() for path in paths):
            studio = Studio(
                self._footage, self._photographs, self.cutouts, request.loose_boxes, self.settings, request.seed
            )
            make_files(partial(_film, studio), paths)
        return folder


def make_files(make: Callable[[Path], bytes], paths: list[Path]) -> None:
    """Make the files that do not exist yet, on every core."""
    paths[0].parent.mkdir(exist_ok=True)
    missing = [path for path in paths if not path.exists()]
    for _ in tqdm(spread(partial(_write, make), missing), paths[0].parent.name, len(missing), disable=None):
        pass


def _write(make: Callable[[Path], bytes], path: Path) -> None:
    path.with_suffix(".partial").write_bytes(make(path))
    path.with_suffix(".partial").replace(path)


def _film(studio: Studio, path: Path) -> bytes:
    return studio.film(int(path.stem)).saved()


def _photographs(folder: Path) -> list[Path]:
    """A folder's images, leaving out any `NAME.png` that labels a `NAME.jpg`."""
    images = sorted(path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)
    images = [path for path in images if not (path.suffix == ".png" and path.with_suffix(".jpg").exists())]
    if not images:
        raise InputError(f"{folder} holds no photographs")
    return images
