"""Training the default method's networks, each on what the ones before it produce."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ..settings import Settings
from ..stages.centring import REGRESSORS
from ..stages.proposer import INT8_ROLE
from . import centring_task, cube_task, export, growth_task, proposer_task, scene_task
from .int8 import export_int8
from .layers import Model
from .loop import Batches, Loss
from .networks import ARCHITECTURES, Proposer
from .run import FilmedRun, make_files
from .scene_photographs import labelled_photographs
from .shots import Shot

SHOTS = (4000, 400)  # from scratch, and when fine-tuning
# The same for each network's steps, and then its rate. A network with no steps is copied.
SCHEDULES = {
    "scene": ((6000, 1000), 4e-3),
    "proposer": ((80000, 3000), 4e-3),
    "coarse": ((6000, 0), 4e-3),
    "fine": ((6000, 0), 4e-3),
    "classifier": ((42000, 2500), 3e-3),
    "scale": ((18000, 600), 3e-3),
    "growth": ((16000, 0), 3e-3),
}


class DefaultRun(FilmedRun):
    """Fine-tunes the default method, or rebuilds it."""

    def check(self) -> None:
        self._scenes = labelled_photographs(self.request.scenes) if self.request.scenes else []
        super().check()

    def make(self) -> None:
        self._train("scene", lambda _: partial(scene_task.batches, self._scenes), scene_task.loss)
        shots, cubes = self.film(SHOTS[self.request.start is not None]), self.work / "cubes"
        self._train("proposer", lambda model: partial(proposer_task.batches, shots, model), proposer_task.loss)
        if self.lacks(INT8_ROLE):
            export_int8(
                export.load(Proposer(), "proposer", self.work), proposer_task.calibration_images(shots), self.work
            )
        for regressor in REGRESSORS:
            batches = partial(centring_task.batches, shots, regressor)
            self._train(regressor.name, lambda _, batches=batches: batches, centring_task.loss)  # type: ignore[misc]
        make_files(
            partial(_mine, shots, self.settings), [cubes / f"{path.stem}.npz" for path in shots.glob("*.pickle")]
        )
        examples = cube_task.load(cubes)
        self._train(
            "classifier",
            lambda model: partial(cube_task.classifier_batches, examples, model),
            cube_task.classifier_loss,
        )
        self._train("scale", lambda _: partial(cube_task.scale_batches, examples), cube_task.scale_loss)
        self._train("growth", lambda _: partial(growth_task.batches, shots, self.cutouts), growth_task.loss)

    def _train(self, role: str, batches: Callable[[Model], Batches], loss: Loss) -> None:
        (steps, rate), tune = SCHEDULES[role], self.request.start is not None
        if steps[tune] and (role != "scene" or self._scenes):
            self.train(role, ARCHITECTURES[role], batches, loss, steps[tune], rate, tune)
        else:
            shutil.copyfile(self.start / f"{role}.onnx", self.work / f"{role}.onnx")


def _mine(shots: Path, settings: Settings, path: Path) -> bytes:
    shot = Shot.load(shots / f"{path.stem}.pickle")
    return cube_task.mine(shot, settings, np.random.default_rng(int(path.stem))).saved()
