"""Training the st_cubes method: its regressors, and then both classifiers for each compensator."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from ...published.st_cubes.classifier import role_of
from ...published.st_cubes.compensation import COARSE, FINE, SCALE, TREES, Regressor
from ...published.st_cubes.hog import hog3d
from ...published.st_cubes.windows import in_chunks
from ...settings import COMPENSATORS
from ...workers import cores
from .. import centring_task
from ..run import FilmedRun, make_files
from . import cube_task, window_task
from .boosting import boosted, exponential_loss, export_trees
from .networks import CubeNetwork, WindowRegressor

SHOTS = 3000
REGRESSOR_STEPS = {COARSE.role: 10_000, FINE.role: 8000, SCALE.role: 5000}
CUBE_STEPS = 8000
RATE = 4e-3
SHIFT_BATCHES, SHIFT_TREES, SHIFT_LEAVES = 700, 250, 16
CUBE_TREES, CUBE_TREE_DEPTH = 1500, 2


class StCubesRun(FilmedRun):
    """Always starts from nothing, since boosted trees cannot be fine-tuned."""

    def make(self) -> None:
        shots, cubes = self.film(SHOTS), self.work / "cubes"
        for regressor in (COARSE, FINE, SCALE):
            self.regressor_network(regressor, shots)
        self.regressor_trees(shots)
        paths = [cubes / f"{path.stem}.npz" for path in shots.glob("*.pickle")]
        make_files(partial(cube_task.mine, shots, self.settings), paths)
        for compensator in COMPENSATORS:
            self.classifiers(compensator, cubes)

    def regressor_network(self, regressor: Regressor, shots: Path) -> None:
        """The coarse, the fine or the scale network."""
        batches, new = partial(window_task.batches, shots, regressor), partial(WindowRegressor, regressor)
        self.train(regressor.role, new, lambda _: batches, centring_task.loss, REGRESSOR_STEPS[regressor.role], RATE)

    def regressor_trees(self, shots: Path) -> None:
        """One ensemble for each direction, under squared loss."""
        if self.lacks(TREES.role):
            seed = self.request.seed
            drawn = islice(window_task.batches(shots, TREES, np.random.default_rng(seed)), self.amount(SHIFT_BATCHES))
            features, shifts, _ = (np.concatenate(column) for column in zip(*drawn, strict=True))
            options = {"objective": "l2", "num_leaves": SHIFT_LEAVES, "learning_rate": 0.2, "feature_fraction": 0.25}
            trees = [boosted(features, np.array(axis), SHIFT_TREES, seed, **options) for axis in shifts.T]
            export_trees(trees, features.shape[1], TREES.role, self.work)

    def classifiers(self, compensator: str, cubes: Path) -> None:
        """Both classifiers of one compensator's cubes."""
        mined, role = cube_task.load(cubes, compensator), role_of("hog3d", compensator)
        if self.lacks(role):
            with ThreadPoolExecutor(cores()) as threads:
                features = np.concatenate(
                    list(threads.map(partial(in_chunks, hog3d), (one for one, _ in mined if len(one))))
                )
            trees = boosted(
                features, np.concatenate([flying for _, flying in mined]), CUBE_TREES, self.request.seed,
                objective=exponential_loss, max_depth=CUBE_TREE_DEPTH, learning_rate=0.25, feature_fraction=0.15,
            )  # fmt: skip
            export_trees([trees], features.shape[1], role, self.work)
        batches = partial(cube_task.batches, mined)
        self.train(role_of("cnn", compensator), CubeNetwork, lambda _: batches, cube_task.loss, CUBE_STEPS, RATE)
