"""What the proposer learns from: windows around aircraft, around its own worst false alarms, and anywhere."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..datatypes import SKY, Array
from ..geometry import centres_of, distances, inside, long_sides
from ..stages import proposer
from ..stages.proposer import STRIDE_PX
from ..stages.scene_labeller import scene_at
from ..stages.stack import Stack
from . import pool
from .layers import Model
from .shots import Shot
from .truth import Truth

BATCH, WINDOW_PX = 24, 160
CELLS = WINDOW_PX // STRIDE_PX
WINDOWS_PER_SHOT = 220
SHRUNK_SHARE = 0.06  # of windows, taken from the pyramid level for large objects
AIRCRAFT_SHARE, MINED_SHARE = 0.55, 0.3
STILL_SHARE, STILL_PX = 0.12, 16  # a smaller aircraft that does not move can be told only against sky
MOVER_PX = 2.5  # over the frames that the proposer sees
MINED_PER_SHOT = 4
CALIBRATION_SHOTS = 100
_CELL_CENTRES = np.stack(np.meshgrid(np.arange(CELLS), np.arange(CELLS))) + 0.5

# Channels of the target: the network's five, then how much each kind of value counts in each cell.
COUNTS, BOX_COUNTS = 5, 6


def batches(folder: Path, model: Model, rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
    """Windows and their target maps. The model being trained picks its own hard negatives."""
    picks = pool.draws(folder, WINDOWS_PER_SHOT, rng, partial(_with_false_alarms, model, rng))
    while True:
        images, targets = zip(*(_window(*pick, rng) for pick in islice(picks, BATCH)), strict=True)
        yield np.stack(images).transpose(0, 3, 1, 2), np.stack(targets)


def calibration_images(folder: Path) -> Iterator[Array]:
    """Whole inputs, which show the range of values that each layer meets."""
    for path in sorted(folder.glob("*.pickle"))[:CALIBRATION_SHOTS]:
        yield proposer.aligned_frames(Shot.load(path).stacks[-1], 0)


def loss(maps: Tensor, target: Tensor) -> Tensor:
    """Focal loss on the centres, and absolute error on the boxes."""
    logits, heat = maps[:, proposer.HEAT], target[:, proposer.HEAT]
    score, centre = logits.sigmoid(), heat == 1
    found, false = (1 - score) ** 2 * functional.softplus(-logits), score**2 * functional.softplus(logits)
    focal = torch.where(centre, found, (1 - heat) ** 4 * false * target[:, COUNTS])
    error = (maps[:, :COUNTS] - target[:, :COUNTS]).abs()
    box = (error[:, proposer.OFFSET].sum(1) + error[:, proposer.SIZE].sum(1)) * target[:, BOX_COUNTS]
    return (focal + 0.25 * box).sum() / (2 * BATCH)


def _movers(shot: Shot, frame: int) -> Truth:
    """Aircraft, and the look-alikes that move. Telling those apart is left to the classifier, which sees more."""
    present = shot.truth[np.isfinite(shot.truth.boxes[:, frame, 0])]
    paths = shot.paths(present, frame)
    return present[present.flying | (np.linalg.norm(paths[:, 2] - paths[:, 0], axis=1) > MOVER_PX)]


def _with_false_alarms(model: Model, rng: np.random.Generator, shot: Shot) -> tuple[Shot, Array]:
    frame = shot.random_frame(rng)
    image = torch.from_numpy(proposer.aligned_frames(shot.stacks[frame], 0))[None].to(next(model.parameters()).device)
    with torch.no_grad():
        heat = model.eval()(image)[0, proposer.HEAT].cpu().numpy()
    model.train()
    places = np.column_stack(proposer.peaks(heat, 60)[::-1]) * STRIDE_PX + STRIDE_PX / 2
    boxes = _movers(shot, frame).boxes[:, frame]
    false = (distances(places, centres_of(boxes)) > 12 + long_sides(boxes) / 2).all(1)
    return shot, places[false][:MINED_PER_SHOT]


def _window(shot: Shot, false_alarms: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    frame, choice = shot.random_frame(rng), rng.random()
    stack, truth = shot.stacks[frame], _movers(shot, frame)
    level = max(proposer.LEVELS) if rng.random() < SHRUNK_SHARE else 0
    size = np.array(stack.pyramids[0][level].shape[::-1])
    centres, sizes = (centres_of(truth.boxes[:, frame]) + 0.5) / 2**level, truth.boxes[:, frame, 2:] / 2**level
    shortest, longest = proposer.LEVELS[level]
    lengths = long_sides(truth.boxes[:, frame])
    wanted = truth.flying & truth.certain[:, frame] & inside(centres - 0.5, *size)
    wanted &= (lengths > 0.7 * shortest) & (lengths < longest)
    if rng.random() < STILL_SHARE:
        # Stop time, so that every aircraft is on a collision course. Only its looks give it away then.
        stack = _stopped(stack, rng)
        wanted &= (lengths > STILL_PX) | (scene_at(shot.scenes[frame], centres, tuple(size))[:, SKY] > 0.5)
    place = rng.uniform(0, size)
    if choice < AIRCRAFT_SHARE and wanted.any():
        preferred = wanted & truth.real if (wanted & truth.real).any() else wanted
        place = centres[rng.choice(np.flatnonzero(preferred))]
    elif choice < AIRCRAFT_SHARE + MINED_SHARE and len(false_alarms):
        place = false_alarms[rng.integers(len(false_alarms))] / 2**level
    corner = np.clip(place - rng.uniform(0.15, 0.85, 2) * WINDOW_PX, 0, np.maximum(size - WINDOW_PX, 0)).astype(int)
    image: Array = np.empty((proposer.FRAMES, WINDOW_PX, WINDOW_PX), np.uint8)
    stack.align(image, level, *corner.tolist())
    image, centres = cv2.merge(list(image)), centres - corner
    if rng.random() < 0.5:
        image, centres[:, 0] = cv2.flip(image, 1), WINDOW_PX - centres[:, 0]
    if rng.random() < 0.15:  # a steep bank
        image, centres, sizes = cv2.transpose(image), centres[:, ::-1], sizes[:, ::-1]
    return image, _target(centres / STRIDE_PX, sizes / STRIDE_PX, wanted, truth.tight[:, frame])


def _stopped(stack: Stack, rng: np.random.Generator) -> Stack:
    """The present frame in every slot, as badly aligned as a real past is."""
    to_slot = np.tile(np.eye(3), (len(stack.to_slot), 1, 1))
    to_slot[1:, :2, 2] = rng.normal(0, rng.choice([0.1, 0.3, 0.7]), (len(to_slot) - 1, 2)).cumsum(0)
    return replace(stack, pyramids=stack.pyramids[:1] * len(to_slot), to_slot=to_slot)


def _target(centres: Array, sizes: Array, wanted: Array, tight: Array) -> Array:
    """Positions and sizes are in cells. Objects that are not wanted count neither for nor against."""
    target = np.zeros((BOX_COUNTS + 1, CELLS, CELLS), np.float32)
    target[COUNTS] = 1
    for row in np.flatnonzero((np.abs(centres - CELLS / 2) < CELLS / 2 + 1 + sizes[:, :2] / 2).all(1)):
        centre, size = centres[row], sizes[row].clip(0.15)
        offsets = centre[:, None, None] - _CELL_CENTRES
        column, line = np.floor(centre).astype(int)
        if not (wanted[row] and 0 <= column < CELLS and 0 <= line < CELLS):
            target[COUNTS] *= (np.abs(offsets) > 0.7 + size[:, None, None] / 2).any(0)
            continue
        heat = 0.99 * np.exp(-(offsets**2).sum(0) / (2 * max(0.62 if tight[row] else 0.9, size.max() / 6) ** 2))
        heat[line, column] = 1
        own = (heat > target[proposer.HEAT]) & (heat > 0.35)
        target[proposer.HEAT] = np.maximum(target[proposer.HEAT], heat)
        weights = heat[own] / max(heat[own].sum(), 1)
        target[proposer.OFFSET, own] = offsets[:, own]
        target[proposer.SIZE, own] = np.log(size * STRIDE_PX / proposer.TYPICAL_SIZE_PX)[:, None]
        target[BOX_COUNTS, own] = weights * (1 if tight[row] else 0.2)
    return target
