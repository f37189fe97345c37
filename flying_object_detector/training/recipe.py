"""The whole of training, as steps that a later run picks up where an earlier one stopped."""

from __future__ import annotations

import json
import multiprocessing
import os
import shutil
import signal
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from tqdm import tqdm

from ..datatypes import CLASSES
from ..errors import InputError
from ..io.images import IMAGE_SUFFIXES
from ..runtime import FORMAT_VERSION, MANIFEST, NETWORKS, Network, model_folder
from ..settings import Settings
from ..stages.centring import REGRESSORS
from . import centring_task, cube_task, export, growth_task, proposer_task, scene_task
from .clips import Footage
from .cutouts import Cutout, cutouts_of
from .loop import Batches, Loss, Schedule, fit
from .networks import ARCHITECTURES, Model
from .shots import Shot, Studio

# Shots, then steps for each network: from scratch, and when fine-tuning. A network with none is copied.
AMOUNTS = {
    "shots": (4000, 400),
    "scene": (6000, 1000),
    "proposer": (80000, 3000),
    "coarse": (6000, 0),
    "fine": (6000, 0),
    "classifier": (42000, 2500),
    "scale": (18000, 600),
    "growth": (16000, 0),
}
RATES = {
    "scene": 4e-3,
    "proposer": 4e-3,
    "coarse": 4e-3,
    "fine": 4e-3,
    "classifier": 3e-3,
    "scale": 3e-3,
    "growth": 3e-3,
}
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


class Training:
    """One run into one model folder."""

    def __init__(self, request: Request, out: Path, device: str) -> None:
        self._request, self._out, self._device, self._work = request, out, device, out / "work"
        self._start = None if request.start is None else model_folder(request.start)
        for role in NETWORKS if self._start else ():
            Network(role, Settings(model=str(self._start)))
        if request.scenes:
            scene_task.labelled_photographs(request.scenes)
        self._footage = Footage.under(request.clips)
        self._photographs = [path for folder in request.backgrounds for path in _photographs(folder)]
        self._claim()

    def run(self) -> None:
        """Train each network on what the ones before it produce."""
        work, request = self._work, self._request
        shots, cubes, settings = work / "shots", work / "cubes", Settings(model=str(work))
        self._train("scene", lambda _: partial(scene_task.batches, request.scenes or Path()), scene_task.loss)
        studio = Studio(self._footage, self._photographs, self._cutouts, request.loose_boxes, settings, request.seed)
        names = [f"{number:05}" for number in range(max(MIN_SHOTS, self._amount("shots")))]
        _in_parallel(partial(_film, studio), [shots / f"{name}.pickle" for name in names])
        self._train("proposer", lambda model: partial(proposer_task.batches, shots, model), proposer_task.loss)
        for regressor in REGRESSORS:
            batches = partial(centring_task.batches, shots, regressor)
            self._train(regressor.name, lambda _, batches=batches: batches, centring_task.loss)  # type: ignore[misc]
        _in_parallel(partial(_mine, shots, settings), [cubes / f"{name}.npz" for name in names])
        examples = cube_task.load(cubes)
        self._train(
            "classifier",
            lambda model: partial(cube_task.classifier_batches, examples, model),
            cube_task.classifier_loss,
        )
        self._train("scale", lambda _: partial(cube_task.scale_batches, examples), cube_task.scale_loss)
        self._train("growth", lambda _: partial(growth_task.batches, shots, self._cutouts), growth_task.loss)
        for name in (*(f"{role}.onnx" for role in NETWORKS), MANIFEST):  # the manifest last: it marks a whole folder
            shutil.copyfile(work / name, self._out / name)
        shutil.rmtree(work)

    def _claim(self) -> None:
        """Start a new run in an empty folder, or make sure that an unfinished one is this one."""
        described = json.dumps(
            {"format_version": FORMAT_VERSION, "training": asdict(self._request)}, indent=1, default=str
        )
        manifest = self._work / MANIFEST
        if manifest.exists():
            if manifest.read_text() != described:
                raise InputError(f"{self._out} holds an unfinished run with other options, which {manifest} lists")
            return
        if self._out.exists() and any(self._out.iterdir()):
            raise InputError(f"{self._out} is not empty; give --out a new folder")
        self._work.mkdir(parents=True)
        manifest.write_text(described)

    @cached_property
    def _cutouts(self) -> list[list[Cutout]]:
        found = [
            one
            for clip in tqdm(self._footage.labelled, "cut-outs", disable=None)
            for one in cutouts_of(clip, CUTOUT_RUNS)
        ]
        return [[one for one in found if one.kind == kind] for kind in range(len(CLASSES))]

    def _amount(self, name: str) -> int:
        amount = AMOUNTS[name][self._start is not None] * (name != "scene" or self._request.scenes is not None)
        return amount and max(MIN_STEPS, round(amount * self._request.effort))

    def _train(self, role: str, batches: Callable[[Model], Batches], loss: Loss) -> None:
        path, steps, seed = self._work / f"{role}.onnx", self._amount(role), self._request.seed
        if self._start and not steps:
            shutil.copyfile(self._start / path.name, path)
        if path.exists():
            return
        torch.manual_seed(seed)
        model = export.load(role, self._start) if self._start else ARCHITECTURES[role]()
        rate = RATES[role] * (FINE_TUNING_RATE_SHARE if self._start else 1)
        fit(
            model,
            batches(model),
            loss,
            Schedule(steps, rate, seed, self._device, path.with_suffix(".pt"), bool(self._start)),
        )
        export.export(model, role, self._work)


def _photographs(folder: Path) -> list[Path]:
    """A folder's images, leaving out any `NAME.png` that labels a `NAME.jpg`."""
    images = sorted(path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)
    images = [path for path in images if not (path.suffix == ".png" and path.with_suffix(".jpg").exists())]
    if not images:
        raise InputError(f"{folder} holds no photographs")
    return images


def _film(studio: Studio, path: Path) -> bytes:
    return studio.film(int(path.stem)).saved()


def _mine(shots: Path, settings: Settings, path: Path) -> bytes:
    return cube_task.mine(
        Shot.load(shots / f"{path.stem}.pickle"), settings, np.random.default_rng(int(path.stem))
    ).saved()


_worker: dict[str, Any] = {}


def _start_worker(make: Callable[[Path], bytes]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    _worker["make"] = make


def _write(path: Path) -> None:
    path.with_suffix(".partial").write_bytes(_worker["make"](path))
    path.with_suffix(".partial").replace(path)


def _in_parallel(make: Callable[[Path], bytes], paths: list[Path]) -> None:
    """Make the files that do not exist yet, on every core."""
    paths[0].parent.mkdir(exist_ok=True)
    missing = [path for path in paths if not path.exists()]
    if missing:
        with multiprocessing.get_context("spawn").Pool(
            min(os.cpu_count() or 1, len(missing)), _start_worker, (make,)
        ) as pool:
            for _ in tqdm(pool.imap_unordered(_write, missing), paths[0].parent.name, len(missing), disable=None):
                pass
