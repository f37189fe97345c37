"""What the growth network learns from: one aircraft at two ranges, with its wings and its background changed."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from torch import Tensor

from ..avoidance import growth
from ..datatypes import CLASSES, Array, Pyramid
from ..lens import LOOKING_FORWARD, attitude
from ..simulation.airframes import AIRFRAMES, random_tone, span_of
from ..simulation.solids import picture
from ..simulation.sprites import Sprite, paste, rotation
from ..stages.cube_layout import PATCH_PX, fields_of
from ..stages.stack import Stack
from . import pool
from .backdrops import log_uniform
from .cutouts import Cutout
from .shots import Shot

BATCH, FRESH_PER_BATCH = 256, 24  # making a pair costs far more than learning from it, so each is used again
KEPT_PAIRS = 60_000
PAIRS_PER_SHOT = 150
AIRFRAME_COUNT, POSES, PX_PER_UNIT = 1200, 4, 130
CUTOUT_SHARE = 0.25
MIN_CUTOUT_PX = 16


class _Subject(NamedTuple):
    poses: list[Sprite]
    span_px: float  # in the sprites' own pixels


def batches(folder: Path, cutouts: list[list[Cutout]], rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
    """Pairs of patches, their fields, and the log ratio of the two spans with the log of the first."""
    drawn = [_airframe(rng) for _ in range(AIRFRAME_COUNT)]
    real = [_Subject(one.sprites, max(sprite.length for sprite in one.sprites)) for kind in cutouts for one in kind]
    real = [subject for subject in real if subject.span_px >= MIN_CUTOUT_PX] or drawn
    shots, made = pool.draws(folder, PAIRS_PER_SHOT, rng, lambda shot: shot), 0
    patches, values = np.empty((KEPT_PAIRS, 2, PATCH_PX, PATCH_PX), np.uint8), np.empty((KEPT_PAIRS, 2, 2), np.float32)
    while True:
        for _ in range(FRESH_PER_BATCH if made else 4 * BATCH):
            subjects = real if rng.random() < CUTOUT_SHARE else drawn
            patches[made % KEPT_PAIRS], values[made % KEPT_PAIRS] = _pair(
                subjects[rng.integers(len(subjects))], next(shots), rng
            )
            made += 1
        rows, (order, across, down) = (
            rng.integers(min(made, KEPT_PAIRS), size=BATCH),
            rng.choice([1, -1], 3, p=(0.6, 0.4)),
        )
        fields_px, log_spans = values[rows, ::order].transpose(2, 0, 1)
        answers = np.column_stack([log_spans[:, 0] - log_spans[:, 1], log_spans[:, 0]])
        yield patches[rows, ::order, :: max(down, across), ::across], fields_px, answers


def loss(output: Tensor, answers: Tensor) -> Tensor:
    """The negative log likelihood of a Laplace error whose standard deviation the network states."""
    means, log_sigmas = output[:, [growth.RATIO, growth.SPAN]], output[:, [growth.RATIO_SIGMA, growth.SPAN_SIGMA]]
    return (2**0.5 * (means - answers).abs() / log_sigmas.exp() + log_sigmas).mean()


def _airframe(rng: np.random.Generator) -> _Subject:
    airframe = AIRFRAMES[rng.integers(len(CLASSES))](rng, random_tone(rng))
    yaw = rng.choice([0, np.pi]) + rng.normal(0, 0.3) if rng.random() < 0.55 else rng.uniform(0, 2 * np.pi)
    above, unrest, shading = rng.normal(0, 0.2), rng.choice([0.1, 0.5, 1]), rng.uniform(0, 0.4)
    turns = rng.normal(0, (0.12, 0.06, 0.35), (POSES, 3)) * unrest + (yaw, 0, 0)
    views = [LOOKING_FORWARD @ attitude(0, above, 0) @ attitude(*turn) for turn in turns]
    return _Subject(
        [picture(airframe(rng.random()), view, PX_PER_UNIT, shading) for view in views], span_of(airframe) * PX_PER_UNIT
    )


def _pair(subject: _Subject, shot: Shot, rng: np.random.Generator) -> tuple[Array, Array]:
    """Two patches, and each one's field and log span."""
    middle_px, ratio = log_uniform(rng, 5, 70), rng.normal(0, growth.PAIR_RATIO_SIGMA * 1.1) * (rng.random() > 0.15)
    size = np.array(shot.frames[0].frame.grey.shape[::-1])
    place, drift, roll = rng.uniform(0, size) * (1, rng.choice([0.4, 1])), rng.choice([0, 3, 25]), rng.normal(0, 0.2)
    blur_px, opacity, grain, quality = (
        rng.uniform(0.2, 0.9),
        min(1, rng.uniform(0.6, 1.6)),
        rng.uniform(0, 3),
        rng.integers(55, 101),
    )
    patches, values = np.empty((2, PATCH_PX, PATCH_PX), np.uint8), np.empty((2, 2))
    for which, span_px in enumerate(middle_px * np.exp([ratio / 2, -ratio / 2])):
        sprite, side = subject.poses[rng.integers(len(subject.poses))], int(max(32, 3 * span_px))
        grey = shot.frames[rng.integers(len(shot.frames))].frame.grey
        window = cv2.getRectSubPix(
            grey, (side, side), tuple((place + rng.normal(0, drift, 2)).clip(0, size - 1).tolist())
        )
        centre, linear = (
            side / 2 + rng.uniform(-1, 0, 2),
            rotation(roll + rng.normal(0, 0.15)) * span_px / subject.span_px,
        )
        box, _ = paste(window, sprite.faded(opacity), centre, linear, blur_px)
        window = cv2.add(window, rng.standard_normal(window.shape, np.float32) * np.float32(grain), dtype=cv2.CV_8U)
        coded = cv2.imdecode(
            cv2.imencode(".jpg", window, (cv2.IMWRITE_JPEG_QUALITY, int(quality)))[1], cv2.IMREAD_GRAYSCALE
        )
        field_px = float(fields_of(np.append(centre, box * rng.lognormal(0, 0.18))))
        alone = Stack.alone(Pyramid(np.asarray(coded)))
        patches[which] = alone.cut(
            np.array(0), centre + rng.normal(0, 0.025 * field_px, 2), np.array(field_px), PATCH_PX
        )
        values[which] = field_px, np.log(span_px)
    return patches, values
