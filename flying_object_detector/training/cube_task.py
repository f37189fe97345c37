"""What the classifier and the scale regressor learn from: the cubes that the trained earlier stages really cut."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..datatypes import Array, Cubes, Rows
from ..geometry import centres_of, long_sides
from ..settings import Settings
from ..stages import cube_layout as cube
from ..stages.motion_compensator import MotionCompensator
from .layers import Model
from .shots import Shot
from .truth import Truth

MINED_FRAMES = 7  # at a shot's end, where cubes have a full past
START_FRAMES, START_SHARE = 3, 0.12  # some shots also teach what the start of a video looks like
MINED_WEAK_CUBES = 30  # far more than in service, since a proposer errs less on scenes that it learnt from
BATCH = 192
AIRCRAFT_SHARE = 0.35
REAL_WEIGHT = 5.0
LARGE_FIELD_PX, LARGE_WEIGHT = 110, 2.5  # large aircraft are rare in the shots, and the last that may be lost
STILL_SHIFT_PX, STILL_WEIGHT = 2.5, 1.6  # and those that do not move are the ones that hit
MIN_CLASS_PX = 8.0
REMINE_STEPS = 4000  # between searches for the negatives that the classifier now finds hardest
REMINE_CUBES = 60_000


@dataclass(frozen=True)
class Examples(Rows):
    """Cubes with their answers."""

    patches: Array
    context: Array
    proposal_scores: Array
    flying: Array
    kinds: Array  # -1 where there is none to learn
    boxes: Array  # the scale regressor's answer; NaN where there is none
    real: Array

    def saved(self) -> bytes:
        """The contents of a file that `load` reads."""
        file = io.BytesIO()
        np.savez(file, **vars(self))
        return file.getvalue()


def mine(shot: Shot, settings: Settings, rng: np.random.Generator) -> Examples:
    """Run the motion compensator over a shot, and keep the cubes whose answer is beyond doubt."""
    compensator, found = MotionCompensator(settings, MINED_WEAK_CUBES), []
    first_frames = START_FRAMES if rng.random() < START_SHARE else 0
    for frame, stabilized in enumerate(shot.frames):
        if first_frames <= frame < len(shot.frames) - MINED_FRAMES:
            compensator.remember(stabilized)
            continue
        examples = _answered(compensator(stabilized), shot.truth.aircraft_in(frame), frame)
        # Most weak negatives are easy, and much the same from one frame to the next.
        found.append(examples[examples.flying | (rng.random(len(examples)) < 0.15 + 2 * examples.proposal_scores)])
    return Examples.join(found)


def _answered(cubes: Cubes, truth: Truth, frame: int) -> Examples:
    if not len(truth):
        truth = Truth.blank(1, frame + 1)
    boxes, fields_px = np.nan_to_num(truth.boxes[:, frame], nan=-1e6), cubes.context[:, cube.FIELD]
    offsets = centres_of(boxes) - centres_of(cubes.boxes)[:, None]
    lengths = long_sides(boxes).clip(1)
    slack_px = np.where(truth.tight[:, frame], 0, 0.5 * lengths)
    closeness = np.linalg.norm(offsets, axis=2) / (np.maximum(0.35 * lengths, 4) + slack_px)
    nearest = closeness.argmin(1)
    rows = np.arange(len(cubes))
    closeness, ratios = closeness[rows, nearest], long_sides(cubes.boxes) / lengths[nearest]
    # A wheel or a wing tip is not an aircraft, though a small box on a small object is.
    part = (ratios < 0.3) & (lengths[nearest] > 24) & truth.tight[nearest, frame]
    flying = (closeness < 1) & ~part & (ratios < 4) & truth.certain[nearest, frame]
    ignored = (np.abs(offsets) < boxes[:, 2:] / 2 + 4).all(2) & ~truth.certain[:, frame]
    doubtful = ~flying & (((closeness < 1.8) & ~part) | ignored.any(1))
    answers = np.hstack([offsets[rows, nearest], boxes[nearest, 2:].clip(1.5)]) / fields_px
    answers[:, 2:] = np.log(answers[:, 2:])
    answers[~(flying & truth.tight[nearest, frame])] = np.nan
    kinds = np.where(flying & (lengths[nearest] >= MIN_CLASS_PX), truth.kinds[nearest], -1)
    real = flying & truth.real[nearest]
    return Examples(cubes.patches, cubes.context, cubes.proposal_scores, flying, kinds, answers, real)[~doubtful]


def load(folder: Path) -> Examples:
    """Every example that was saved in a folder. The patches, which may outgrow memory, are mapped from one file."""
    parts, joined = [], folder / "patches.bin"
    with joined.open("wb") as file:
        for path in sorted(folder.glob("*.npz")):
            part = Examples(**np.load(path))
            part.patches.tofile(file)
            parts.append(replace(part, patches=np.empty(len(part))))
    patches = np.asarray(np.memmap(joined, np.uint8, "r"))
    return replace(Examples.join(parts), patches=patches.reshape(-1, *part.patches.shape[1:]))


def classifier_batches(examples: Examples, model: Model, rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
    """Aircraft, and negatives drawn by how much they fool the proposer and the classifier itself."""
    aircraft, negatives = np.flatnonzero(examples.flying), np.flatnonzero(~examples.flying)
    fooled, count = np.zeros(len(negatives)), round(BATCH * AIRCRAFT_SHARE)
    large = examples.context[aircraft, cube.FIELD.start] > LARGE_FIELD_PX
    weights = np.maximum(np.where(examples.real[aircraft], REAL_WEIGHT, 1), np.where(large, LARGE_WEIGHT, 1))
    weights *= np.where(np.abs(examples.context[aircraft, cube.SHIFTS]).max(1) < STILL_SHIFT_PX, STILL_WEIGHT, 1)
    while True:
        odds = 0.1 + examples.proposal_scores[negatives] + fooled
        chosen = np.hstack([
            _drawn(aircraft, weights, (REMINE_STEPS, count), rng),
            _drawn(negatives, odds, (REMINE_STEPS, BATCH - count), rng),
        ])  # fmt: skip
        for rows in chosen:
            batch = _augmented(examples[rows], rng)
            yield batch.patches, batch.context, batch.flying.astype(np.float32), batch.kinds
        for rows in np.array_split(rng.permutation(len(negatives))[:REMINE_CUBES], REMINE_CUBES // BATCH):
            fooled[rows] = _scores(model, examples[negatives[rows]]) if len(rows) else 0


def classifier_loss(output: Tensor, flying: Tensor, kinds: Tensor) -> Tensor:
    """Cross entropy of flying or not, and of the class where it is known."""
    classes = functional.cross_entropy(output[:, 1:], kinds, ignore_index=-1, reduction="sum", label_smoothing=0.05)
    return functional.binary_cross_entropy_with_logits(output[:, 0], flying * 0.996 + 0.002) + 0.5 * classes / BATCH


def scale_batches(examples: Examples, rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
    """Aircraft whose true box is known."""
    known = np.flatnonzero(np.isfinite(examples.boxes[:, 0]))
    while True:
        batch = _augmented(examples[rng.choice(known, BATCH)], rng)
        yield batch.patches, batch.context, batch.boxes.astype(np.float32)


def scale_loss(output: Tensor, boxes: Tensor) -> Tensor:
    """Errors in position, as a share of the box, and in log size: to first order, the overlap that is lost."""
    error = (output - boxes).abs()
    return (1.5 * error[:, :2] / boxes[:, 2:].exp().clamp(min=0.15) + error[:, 2:]).mean()


def _drawn(rows: Array, odds: Array, shape: tuple[int, int], rng: np.random.Generator) -> Array:
    return np.asarray(rng.choice(rows, shape, p=odds / odds.sum()))


def _scores(model: Model, examples: Examples) -> Array:
    device = next(model.parameters()).device
    with torch.no_grad():
        output = model.eval()(*(torch.from_numpy(part).to(device) for part in (examples.patches, examples.context)))
    model.train()
    return np.asarray(output[:, 0].sigmoid().cpu())


def _augmented(batch: Examples, rng: np.random.Generator) -> Examples:
    """Mirror, turn and invert some of a batch in place, and hide some of its scene labels."""
    count = len(batch)
    vectors = batch.context[:, : cube.PARALLAX.stop].reshape(count, -1, 2)
    mirrored, turned, inverted, unlabelled = (
        np.flatnonzero(rng.random(count) < share) for share in (0.5, 0.12, 0.1, 0.2)
    )
    batch.patches[turned] = batch.patches[turned].swapaxes(2, 3)
    vectors[turned], batch.boxes[turned] = vectors[turned, :, ::-1], batch.boxes[turned][:, [1, 0, 3, 2]]
    batch.patches[mirrored] = batch.patches[mirrored, ..., ::-1]
    vectors[mirrored, :, 0] *= -1
    batch.boxes[mirrored, 0] *= -1
    batch.patches[inverted] = 255 - batch.patches[inverted]
    batch.context[:, : cube.PARALLAX.stop] = vectors.reshape(count, -1)
    batch.context[unlabelled, cube.SCENE] = 0
    return batch
