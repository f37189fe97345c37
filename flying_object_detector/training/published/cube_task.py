"""What the st-cube classifiers learn from: windows on and off aircraft, as each compensator leaves them."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from ...datatypes import Array
from ...geometry import centres_of, long_sides
from ...published.st_cubes.compensation import Compensator
from ...published.st_cubes.windows import FIELDS_PX, busy, cubes_of, grid, patches_of
from ...settings import COMPENSATORS, Settings
from ..shots import Shot
from ..truth import Truth
from .window_task import SIZE_SPREAD, displaced, windows_on

SIZES = ((28, 4), (28, 7), (34, 7), (28, 11), (40, 4), (28, 7), (40, 11))  # the shots take turns by these
TRIES_PER_AIRCRAFT, TRIES_PER_REAL_AIRCRAFT = 2, 16
NEGATIVES_PER_SHOT = 130
HIT, MISS = 0.25, 0.4  # how far off centre, in window widths, an aircraft may be, and must be in a negative
BATCH, AIRCRAFT_SHARE = 192, 0.25

Mined = list[tuple[Array, Array]]  # for each size: cubes, and whether each shows an aircraft


def mine(shots: Path, settings: Settings, path: Path) -> bytes:
    """The file of one shot's cubes and answers, for every compensator."""
    number = int(path.stem)
    shot, rng = Shot.load(shots / f"{path.stem}.pickle"), np.random.default_rng(number)
    side, frames = SIZES[number % len(SIZES)]
    middle = int(rng.integers(frames // 2, max(len(shot.motions) - frames // 2, frames // 2 + 1)))
    chosen = (middle - frames // 2 + np.arange(frames)).clip(0, len(shot.motions) - 1)
    images, truth = [shot.stacks[frame].pyramids[0] for frame in chosen], shot.truth.aircraft_in(middle)

    sure = truth[truth.certain[:, middle]]
    boxes = sure.boxes[:, middle].repeat(np.where(sure.real, TRIES_PER_REAL_AIRCRAFT, TRIES_PER_AIRCRAFT), 0)
    reach = rng.choice([HIT, 0.5, 0.9], (len(boxes), 1), p=(0.5, 0.3, 0.2))
    anywhere = grid(shot.motions[0].width, shot.motions[0].height, FIELDS_PX)
    anywhere = anywhere[busy(images[frames // 2], anywhere)]
    # What looks most like a compact object is likeliest to fool a classifier.
    patches = patches_of(images[frames // 2], anywhere, 8).reshape(len(anywhere), 64).astype(float)
    compactness = (
        np.ptp(patches, axis=1) / (np.subtract(*np.percentile(patches, (80, 20), 1)) + 6) if len(patches) else 0
    )
    anywhere = anywhere[np.argsort(rng.exponential(size=len(anywhere)) / (compactness + 0.5))[:NEGATIVES_PER_SHOT]]
    windows = np.vstack([displaced(windows_on(boxes), reach, SIZE_SPREAD, rng)[0], anywhere])

    arrays: dict[str, Any] = {}
    file, adjust = io.BytesIO(), bool(rng.random() < 0.65)
    for name in COMPENSATORS:
        compensator = Compensator(replace(settings, compensator=name, adjust_scale=adjust))
        paths = compensator.paths(images, [compensator.placed(image, windows) for image in images])
        flying, doubtful = _answers(paths[:, frames // 2], truth, middle)
        arrays |= {name: cubes_of(images, paths[~doubtful], side), f"{name}_flying": flying[~doubtful]}
    np.savez(file, **arrays)
    return file.getvalue()


def _answers(windows: Array, truth: Truth, frame: int) -> tuple[Array, Array]:
    boxes, certain = truth.boxes[:, frame], truth.certain[:, frame]
    offsets = np.abs(windows[:, None, :2] - centres_of(boxes))
    apart, misfit = offsets.max(2) / windows[:, 2:], np.abs(np.log(windows_on(boxes)[:, 2] / windows[:, 2:]))
    flying = ((apart < HIT) & (misfit < 0.6) & certain).any(1)
    slack_px = np.where(truth.tight[:, frame], 0, long_sides(boxes) / 2)
    near = (offsets.max(2) < MISS * windows[:, 2:] + slack_px) & ((misfit < 1.1) | ~truth.tight[:, frame])
    ignored = (offsets < boxes[:, 2:] / 2).all(2) & ~certain
    return flying, ~flying & (near | ignored).any(1)


def load(folder: Path, compensator: str) -> Mined:
    """One compensator's cubes."""
    paths = sorted(folder.glob("*.npz"))
    return [
        (
            np.concatenate([np.load(path)[compensator] for path in own]),
            np.concatenate([np.load(path)[f"{compensator}_flying"] for path in own]),
        )
        for first in range(len(SIZES))
        if (own := paths[first :: len(SIZES)])
    ]


def batches(mined: Mined, rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
    """Cubes of one size at a time, some mirrored or played backwards."""
    odds = [
        np.where(flying, AIRCRAFT_SHARE / max(flying.sum(), 1), (1 - AIRCRAFT_SHARE) / len(flying))
        for _, flying in mined
    ]
    sums = [one.cumsum() for one in odds]
    while True:
        for (cubes, flying), summed in zip(mined, sums, strict=True):
            if len(cubes):
                rows, (time, across) = summed.searchsorted(rng.uniform(0, summed[-1], BATCH)), rng.choice([1, -1], 2)
                yield cubes[rows][:, ::time, :, ::across], flying[rows].astype(np.float32)


def loss(logits: Tensor, flying: Tensor) -> Tensor:
    """The negative log likelihood."""
    return functional.binary_cross_entropy_with_logits(logits[:, 0], flying)
