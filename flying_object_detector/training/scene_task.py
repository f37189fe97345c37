"""What the scene labeller learns from: labelled photographs, as a banking camera might have seen them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from ..datatypes import SCENE_CLASSES, SKY, Array
from ..errors import InputError
from ..io.images import read_image
from ..stages.frame_buffer import THUMBNAIL_PX

BATCH, CROP_PX, STRIDE = 32, 96, 4
TREE_OR_GRASS, NOT_SKY = 253, 254

# Which classes each label value admits. An unknown value admits them all, and so teaches nothing.
_ADMITS = np.ones((256, len(SCENE_CLASSES)), bool)
_ADMITS[: len(SCENE_CLASSES)] = np.eye(len(SCENE_CLASSES), dtype=bool)
_ADMITS[TREE_OR_GRASS] = np.isin(SCENE_CLASSES, ("tree", "grass"))
_ADMITS[NOT_SKY, SKY] = False


def labelled_photographs(folder: Path) -> list[list[Path]]:
    """Every `NAME.jpg` with a `NAME.png` of labels, grouped by the folder that it is in."""
    photographs = sorted(path for path in folder.rglob("*.jpg") if path.with_suffix(".png").exists())
    if not photographs:
        raise InputError(f"{folder} holds no NAME.jpg with its labels in NAME.png")
    return [
        [path for path in photographs if path.parent == parent] for parent in sorted({p.parent for p in photographs})
    ]


def batches(folder: Path, rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
    """Crops, with the classes that each cell admits. Small sets are drawn more often than their size says."""
    groups = [[_read(path) for path in group] for group in labelled_photographs(folder)]
    weights = np.sqrt([len(group) for group in groups])
    while True:
        chosen = [groups[number] for number in rng.choice(len(groups), BATCH, p=weights / weights.sum())]
        images, labels = zip(*(_crop(group[int(rng.integers(len(group)))], rng) for group in chosen), strict=True)
        yield np.stack(images).transpose(0, 3, 1, 2), _ADMITS[np.stack(labels)].transpose(0, 3, 1, 2)


def loss(logits: Tensor, admitted: Tensor) -> Tensor:
    """Cross entropy, where any admitted class is right."""
    return (logits.logsumexp(1) - torch.where(admitted, logits, -30).logsumexp(1)).mean()


def _read(path: Path) -> tuple[Array, Array]:
    image = read_image(path)
    scale = 1.3 * THUMBNAIL_PX / max(image.shape)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    labels = read_image(path.with_suffix(".png"))[..., 0]
    return image, cv2.resize(labels, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)


def _crop(photograph: tuple[Array, Array], rng: np.random.Generator) -> tuple[Array, Array]:
    image, labels = photograph
    centre = rng.uniform(0.2, 0.8, 2) * image.shape[1::-1]
    matrix = cv2.getRotationMatrix2D(tuple(centre), rng.normal(0, 22), rng.uniform(0.6, 1.3))
    matrix[:, 2] += CROP_PX / 2 - centre
    image = cv2.warpAffine(image, matrix, (CROP_PX, CROP_PX), borderMode=cv2.BORDER_REFLECT)
    labels = cv2.warpAffine(labels, matrix, (CROP_PX, CROP_PX), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
    tone = 255 * rng.uniform(0.7, 1.2) * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.25)
    colours = np.diag(rng.normal(1, 0.05, 3))
    if rng.random() < 0.3:  # a monochrome camera, or a thermal one, whose sky is dark
        colours = np.tile([0.114, 0.587, 0.299], (3, 1))
        tone = tone[::-1] if rng.random() < 0.35 else tone
    image = cv2.LUT(cv2.transform(image, colours), tone.clip(0, 255).astype(np.uint8))
    labels, flip = labels[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE], rng.choice([1, -1])
    return image[:, ::flip], labels[:, ::flip]
