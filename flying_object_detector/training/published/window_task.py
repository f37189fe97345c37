"""What the window regressors learn from: windows that miss their aircraft by a known amount."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from ...datatypes import Array
from ...geometry import centres_of, inside, long_sides
from ...published.st_cubes.compensation import SCALE, SHIFT, SIZE, Regressor
from ...published.st_cubes.windows import FIELD_PER_SIZE, FIELDS_PX
from .. import pool
from ..shots import Shot

FRAMES_PER_BATCH, WINDOWS_PER_FRAME, FRAMES_PER_SHOT = 12, 24, 16
SIZE_REACH, SIZE_SPREAD = 0.7, 0.45  # the largest log errors of scale, for the scale network and for the others
REAL_WEIGHT = 6.0
BACKGROUND_SHARE = 0.08  # of windows, which show no aircraft and should stay where they are


def windows_on(boxes: Array) -> Array:
    """The windows that fit some boxes."""
    fields_px = np.maximum(long_sides(boxes) * FIELD_PER_SIZE, FIELDS_PX[0])
    return np.concatenate([centres_of(boxes), fields_px[..., None]], -1)


def displaced(windows: Array, reach: Array | float, spread: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """The windows with random errors of position and scale, and what would undo those."""
    errors = rng.uniform(-1, 1, (len(windows), 3))
    errors[:, SHIFT] *= reach
    errors[:, SIZE] *= spread
    fields_px = windows[:, 2:] * np.exp(-errors[:, SIZE])
    return np.hstack([windows[:, :2] - errors[:, SHIFT] * fields_px, fields_px]), errors


def batches(folder: Path, regressor: Regressor, rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
    """Features, their answers, and a weight of 1 for each."""
    shots = pool.draws(folder, FRAMES_PER_SHOT, rng, lambda shot: shot)
    while True:
        parts = [_samples(shot, regressor, rng) for shot in islice(shots, FRAMES_PER_BATCH)]
        features, answers = (np.concatenate(column) for column in zip(*parts, strict=True))
        yield features, answers.astype(np.float32), np.ones(len(answers), np.float32)


def _samples(shot: Shot, regressor: Regressor, rng: np.random.Generator) -> tuple[Array, Array]:
    frame = int(rng.integers(len(shot.motions)))
    image, size = shot.stacks[frame].pyramids[0], (shot.motions[frame].width, shot.motions[frame].height)
    truth = shot.truth[shot.truth.flying & shot.truth.tight[:, frame]]
    truth = truth[inside(centres_of(truth.boxes[:, frame]), *size)]
    count, odds = WINDOWS_PER_FRAME if len(truth) else 1, np.where(truth.real, REAL_WEIGHT, 1)
    blank = (rng.random(count) < BACKGROUND_SHARE) | (not len(truth))
    windows = np.column_stack([rng.uniform(0, size, (count, 2)), rng.choice(FIELDS_PX[:4], count)])
    if len(truth):
        windows[~blank] = windows_on(truth.boxes[rng.choice(len(truth), (~blank).sum(), p=odds / odds.sum()), frame])
    # An iterated regressor mostly meets small errors.
    reach = regressor.reach * np.where(rng.random((count, 1)) < 0.6, 1, 0.4)
    windows, errors = displaced(windows, reach, SIZE_REACH if regressor is SCALE else SIZE_SPREAD, rng)
    return regressor.features(image, windows), errors[:, regressor.columns] * ~blank[:, None]
