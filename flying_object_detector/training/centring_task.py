"""What the centring regressors learn from: patches that miss their object by a known amount."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from torch import Tensor

from ..datatypes import Array
from ..geometry import inside
from ..stages.centring import Regressor, centring_patches
from ..stages.cube_layout import fields_of
from ..stages.stack import SLOTS
from . import pool
from .shots import Shot

FRAMES_PER_BATCH = 8
PATCHES_PER_FRAME = 32
FRAMES_PER_SHOT = 24
BACKGROUND_PLACES = 3  # the background is an object too: one that stays where it is


def batches(folder: Path, regressor: Regressor, rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
    """Patches, the offsets that would centre them, and a weight that is zero where no offset is known."""
    shots = pool.draws(folder, FRAMES_PER_SHOT, rng, lambda shot: shot)
    while True:
        parts = [_samples(shot, regressor, rng) for shot in islice(shots, FRAMES_PER_BATCH)]
        yield tuple(np.concatenate(column) for column in zip(*parts, strict=True))


def loss(offsets: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    """Mean distance, in patch widths."""
    return ((((offsets - wanted) ** 2).sum(1) + 1e-4).sqrt() * weights).sum() / weights.sum().clamp(min=1)


def _samples(shot: Shot, regressor: Regressor, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    frame, count = shot.random_frame(rng), PATCHES_PER_FRAME
    stack, size = shot.stacks[frame], (shot.motions[frame].width, shot.motions[frame].height)
    truth = shot.truth[shot.truth.tight[:, frame]]
    places = rng.uniform(0, size, (BACKGROUND_PLACES, 1, 2)).repeat(SLOTS, 1)
    paths = np.concatenate([shot.paths(truth, frame), places])
    known = np.concatenate([truth.tight[:, stack.indices - 1], np.tile(np.arange(SLOTS) > 0, (BACKGROUND_PLACES, 1))])
    odds = np.append(np.where(truth.flying, 1 + 3 * truth.real, 0.25), np.full(BACKGROUND_PLACES, 0.3))
    rows, slots = rng.choice(len(odds), count, p=odds / odds.sum()), rng.integers(SLOTS, size=count)
    lengths = np.concatenate([truth.boxes[:, frame], np.full((BACKGROUND_PLACES, 4), 14.0)])[rows]
    fields = fields_of(lengths * rng.lognormal(0, 0.25, (count, 1))) * regressor.field
    offsets = rng.uniform(-1, 1, (count, 2)) * regressor.reach * rng.uniform(0.1, 1, (count, 1))
    centres = np.nan_to_num(paths[rows, slots]) - offsets * fields[:, None]
    present = np.where(
        slots[:, None] == 0, centres, paths[rows, 0] + rng.normal(0, 0.025, (count, 2)) * fields[:, None]
    )
    patches = centring_patches(stack, slots, centres, present, fields)
    if rng.random() < 0.5:
        patches, offsets = patches[..., ::-1], offsets * (-1, 1)
    return patches, offsets.astype(np.float32), (known[rows, slots] & inside(present, *size)).astype(np.float32)
