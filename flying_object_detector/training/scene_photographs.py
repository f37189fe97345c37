"""Photographs with a label for each pixel."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from ..datatypes import GROUND_SCENE_CLASSES, Array
from ..errors import InputError
from ..io.images import read_image

TREE_OR_GRASS, NOT_SKY, UNLABELLED = 253, 254, 255
JPEG_SUFFIXES = (".jpg", ".jpeg")

Labelled = tuple[Path, Path]


def labelled_photographs(folder: Path) -> list[list[Labelled]]:
    """Every `NAME.jpg` with its `NAME.png` of labels, grouped by the folder that it is in."""
    files = {str(path).casefold(): path for path in sorted(folder.rglob("*")) if path.name[0] != "."}
    pairs = [
        (path, labels)
        for path in files.values()
        if path.suffix.lower() in JPEG_SUFFIXES and (labels := files.get(str(path.with_suffix(".png")).casefold()))
    ]
    if not pairs:
        raise InputError(f"{folder} holds no NAME.jpg with its labels in NAME.png")
    pairs.sort(key=lambda pair: pair[0].parent)
    return [list(group) for _, group in groupby(pairs, lambda pair: pair[0].parent)]


def read_labelled(pair: Labelled) -> tuple[Array, Array]:
    """The BGR image, and labels of its size."""
    image, labels = read_image(pair[0]), read_image(pair[1], keep_depth=True)
    if labels.ndim == 3 and np.ptp(labels, axis=2).any():
        raise InputError(f"{pair[1]} is in colour or has a palette; labels are a grey image of class numbers")
    labels = np.atleast_3d(labels)[..., 0]
    wrong = labels[((labels >= len(GROUND_SCENE_CLASSES)) & (labels < TREE_OR_GRASS)) | (labels > UNLABELLED)]
    if len(wrong):
        raise InputError(f"{pair[1]} holds the value {wrong[0]}, which is no scene class")
    if abs(labels.shape[1] / labels.shape[0] * image.shape[0] / image.shape[1] - 1) > 0.05:
        raise InputError(f"{pair[1]} is not the shape of {pair[0].name}")
    return image, sized_like(labels.astype(np.uint8), image)


def sized_like(labels: Array, image: Array) -> Array:
    """Labels at an image's size."""
    return cv2.resize(labels, image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
