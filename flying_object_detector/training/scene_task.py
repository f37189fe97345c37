"""What a scene labeller learns from: labelled photographs, as a banking camera might have seen them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from ..datatypes import SCENE_CLASSES, SKY, VEHICLE, Array
from ..stages.frame_buffer import THUMBNAIL_PX
from .scene_photographs import NOT_SKY, TREE_OR_GRASS, Labelled, read_labelled, sized_like

BATCH, STRIDE = 32, 4


class Labelling(NamedTuple):
    """What a labeller tells apart, and in how large a view."""

    classes: tuple[str, ...] = SCENE_CLASSES
    thumbnail_px: int = THUMBNAIL_PX
    crop_px: int = 96


COARSE = Labelling()


def batches(
    sets: list[list[Labelled]], rng: np.random.Generator, labelling: Labelling = COARSE
) -> Iterator[tuple[Array, ...]]:
    """Crops, with the classes that each cell admits. Small sets are drawn more often than their size says."""
    groups = [[_read(pair, labelling.thumbnail_px) for pair in pairs] for pairs in sets]
    weights, admits = np.sqrt([len(group) for group in groups]), _admits(labelling.classes)
    while True:
        chosen = [groups[number] for number in rng.choice(len(groups), BATCH, p=weights / weights.sum())]
        crops = (_crop(group[int(rng.integers(len(group)))], labelling.crop_px, rng) for group in chosen)
        images, labels = zip(*crops, strict=True)
        yield np.stack(images).transpose(0, 3, 1, 2), admits[np.stack(labels)].transpose(0, 3, 1, 2)


def loss(logits: Tensor, admitted: Tensor) -> Tensor:
    """The mean over the cells."""
    return cell_losses(logits, admitted).mean()


def cell_losses(logits: Tensor, admitted: Tensor) -> Tensor:
    """Cross entropy, where any admitted class is right."""
    return logits.logsumexp(1) - torch.where(admitted, logits, -30).logsumexp(1)


def _admits(classes: tuple[str, ...]) -> Array:
    """Which classes each label value admits. A value past them admits them all, and so teaches nothing."""
    admits = np.ones((256, len(classes)), bool)
    admits[: len(classes)] = np.eye(len(classes), dtype=bool)
    admits[classes.index("object")] = np.isin(classes, ("object", VEHICLE))
    admits[TREE_OR_GRASS] = np.isin(classes, ("tree", "grass"))
    admits[NOT_SKY, SKY] = False
    return admits


def _read(pair: Labelled, thumbnail_px: int) -> tuple[Array, Array]:
    image, labels = read_labelled(pair)
    scale = min(1.3 * thumbnail_px / max(image.shape), 1)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return image, sized_like(labels, image)


def _crop(photograph: tuple[Array, Array], side: int, rng: np.random.Generator) -> tuple[Array, Array]:
    image, labels = photograph
    centre = rng.uniform(0.2, 0.8, 2) * image.shape[1::-1]
    matrix = cv2.getRotationMatrix2D(tuple(centre), rng.normal(0, 22), rng.uniform(0.6, 1.3))
    matrix[:, 2] += side / 2 - centre
    image = cv2.warpAffine(image, matrix, (side, side), borderMode=cv2.BORDER_REFLECT)
    labels = cv2.warpAffine(labels, matrix, (side, side), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
    tone = 255 * rng.uniform(0.7, 1.2) * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.25)
    colours = np.diag(rng.normal(1, 0.05, 3))
    if rng.random() < 0.3:  # a monochrome camera, or a thermal one, whose sky is dark
        colours = np.tile([0.114, 0.587, 0.299], (3, 1))
        tone = tone[::-1] if rng.random() < 0.35 else tone
    image = cv2.LUT(cv2.transform(image, colours), tone.clip(0, 255).astype(np.uint8))
    labels, flip = labels[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE], rng.choice([1, -1])
    return image[:, ::flip], labels[:, ::flip]
