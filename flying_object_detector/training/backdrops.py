"""A second or so of background video: real clips, photographs or generated land, from a camera that moves."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from ..datatypes import Array
from ..geometry import boxes_around, centres_of, transform
from ..io.images import read_image
from ..simulation.sprites import rotation
from ..simulation.world import TEXTURE_PX, Camera, World, noise
from .clips import Clip
from .cutouts import lift
from .truth import Truth

MAX_SIZE = (640, 448)
LOOSE_BOX_RATIO = 2.5  # how much too large a loose label is taken to be, where it cannot be tightened


@dataclass(frozen=True)
class Backdrop:
    """BGR frames at a steady rate, with whatever really flies in them."""

    images: list[Array]
    fps: float
    truth: Truth


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """A number whose order of magnitude is uniform."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _length(fps: float) -> int:
    """Frames in a shot: enough to fill a cube's past, then a dozen to learn from."""
    return round(0.27 * fps) + 12


def from_clip(clip: Clip, loose_boxes: bool, rng: np.random.Generator) -> Backdrop:
    """A run of a clip, at another zoom and perhaps another rate, sometimes backwards or from a shaking camera."""
    recording, labelled = clip.recording, len(clip.labels) > 0
    stride = int(rng.choice([1, 1, 1, 2, 3])) if recording.fps > 20 else 1
    fps = recording.fps / stride if recording.fps > 20 or rng.random() < 0.6 else 30.0
    count = min(_length(fps), (recording.frames - 1) // stride)
    first = int(rng.integers(recording.frames - count * stride))
    images = [image for image, _ in islice(recording.starting_at(first), 0, count * stride, stride)]
    truth = _real_truth(clip, images, first + 1 + stride * np.arange(len(images)), loose_boxes)
    if rng.random() < 0.3:
        images = images[::-1]
        truth = replace(truth, boxes=truth.boxes[:, ::-1], certain=truth.certain[:, ::-1], tight=truth.tight[:, ::-1])
    # Zooming far out turns the footage's few near cars and people into the far ones that look like aircraft.
    zoom = 1.0 if rng.random() < 0.25 else log_uniform(rng, 0.7 if labelled else 0.33, 1.45)
    return _refilmed(Backdrop(images, fps, truth), zoom, rng.choice([0, 0, 0.3, 1]) * (0.4 if labelled else 1), rng)


def from_photograph(path: Path, rng: np.random.Generator) -> Backdrop:
    """A photograph, its near parts sliding over its far ones as the camera travels."""
    image, fps = read_image(path), float(rng.choice([10, 15, 30, 30]))
    scale = min(log_uniform(rng, 600, 1100) / max(image.shape), rng.uniform(1, 1.4))
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    images, (height, width) = [image] * _length(fps), image.shape[:2]
    if rng.random() < 0.7:
        grid = np.dstack(np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)))
        relief = np.tanh(cv2.resize(noise(rng, 64, 0.2), (width, height)) * rng.uniform(0.5, 5))
        nearness = (grid[..., 1] / height * (1 + rng.uniform(0.2, 0.9) * relief))[..., None]
        flow = ((grid - (width / 2, height / 3)) * rng.normal(0, 0.12) + rng.normal(0, (20, 6))) * nearness / fps
        start, step = (np.ascontiguousarray(field.transpose(2, 0, 1), np.float32) for field in (grid, flow))
        maps = (start + step * (number - len(images) / 2) for number in range(len(images)))
        images = [cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT) for x, y in maps]
    return _refilmed(Backdrop(images, fps, Truth.blank(0, len(images))), 1.0, rng.choice([0.05, 0.3, 1]), rng)


def from_world(ground: Path | None, rng: np.random.Generator) -> Backdrop:
    """A flight over generated land, with a photograph for its ground if one is given."""
    photograph = cv2.resize(read_image(ground), (TEXTURE_PX, TEXTURE_PX)) if ground else None
    world, fps = World(rng, int(rng.choice([30, 150, 400])), photograph), float(rng.choice([10, 15, 30, 30]))
    start = np.array([rng.uniform(0, 150), rng.uniform(-40, 80), log_uniform(rng, 20, 160)])
    velocity, hfov_deg = np.array([rng.uniform(0, 28), rng.normal(0, 4), rng.normal(0, 1)]), rng.uniform(45, 90)
    angles, rates = rng.normal((0, 0.1, 0), (0.25, 0.12, 0.35)), rng.normal(0, (0.2, 0.1, 0.5)) * rng.random()
    images = []
    for time_s in np.arange(_length(fps)) / fps:
        yaw, pitch, roll = angles + rates * time_s + rng.normal(0, 0.001, 3)
        images.append(
            world.render(Camera.posed(start + velocity * time_s, (yaw, pitch, roll), (576, 384), hfov_deg), time_s)
        )
    return Backdrop(images, fps, Truth.blank(0, len(images)))


def _real_truth(clip: Clip, images: list[Array], frames: Array, loose_boxes: bool) -> Truth:
    labels = clip.labels[np.isin(clip.labels.frames, frames)]
    ids = np.where(labels.ids >= 0, labels.ids, -1 - np.arange(len(labels)))  # a box without an id stands alone
    names, objects = np.unique(ids, return_inverse=True)
    truth = Truth.blank(len(names), len(frames))
    truth.real[:], truth.kinds[objects] = True, labels.classes
    for row, column, box, counts in zip(
        objects, np.searchsorted(frames, labels.frames), labels.boxes, labels.scores > 0, strict=True
    ):
        tight = not loose_boxes
        if loose_boxes and counts:
            lifted = lift(images[column], box)
            tight = lifted is not None and lifted.whole
            box = lifted.box if lifted and tight else boxes_around(centres_of(box), box[2:] / LOOSE_BOX_RATIO)
        truth.boxes[row, column], truth.certain[row, column], truth.tight[row, column] = box, counts, tight and counts
    return truth


def _refilmed(source: Backdrop, zoom: float, agitation: float, rng: np.random.Generator) -> Backdrop:
    """The view of a camera that pans, banks and shakes over the source, with a rolling shutter."""
    images, boxes = source.images, source.truth.boxes * zoom
    if zoom != 1:
        method = cv2.INTER_AREA if zoom < 0.8 else cv2.INTER_LINEAR
        images = [cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=method) for image in images]
    full = np.array(images[0].shape[1::-1])
    size = np.maximum(np.minimum(full * (1 - 0.15 * agitation), MAX_SIZE).astype(int) // 16 * 16, 64)
    corner = rng.uniform(0, 1, 2) * (full - size)
    seen = centres_of(boxes[source.truth.certain])
    if len(seen):  # keep a real aircraft in view
        corner = np.clip(seen[rng.integers(len(seen))] - size * rng.uniform(0.2, 0.8, 2), 0, np.maximum(full - size, 0))
    pan, bank, bank_rate = rng.normal(0, 70, 2) * agitation, *(rng.normal(0, 0.3, 2) * agitation)
    shake, skew_s = rng.uniform(0, 1.5) * agitation, rng.uniform(0, 0.03)
    # A mirrored edge would show a real aircraft twice.
    border, filmed = cv2.BORDER_REPLICATE if len(boxes) else cv2.BORDER_REFLECT, []
    for number, image in enumerate(images):
        time_s, jolt = (number - len(images) / 2) / source.fps, rng.normal(0, shake, 2)
        linear = rotation(bank + bank_rate * time_s)
        linear[:, 1] += (pan + jolt * 30) * skew_s / size[1]
        to_source = np.eye(3)
        to_source[:2] = np.column_stack([linear, np.rint(corner) + size / 2 + pan * time_s + jolt - linear @ size / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        filmed.append(cv2.warpAffine(image, to_source[:2], tuple(size.tolist()), flags=flags, borderMode=border))
        centres = transform(np.linalg.inv(to_source), centres_of(boxes[:, number]))
        boxes[:, number] = boxes_around(centres, boxes[:, number, 2:])
    tight = source.truth.tight & (abs(bank) < 0.25)  # turning an object changes its box
    return Backdrop(filmed, source.fps, replace(source.truth, boxes=boxes, tight=tight))
