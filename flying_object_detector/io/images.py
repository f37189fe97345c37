"""Still images and folders of them."""

from __future__ import annotations

import re
from pathlib import Path

import cv2
import numpy as np

from ..datatypes import Array
from ..errors import InputError

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}


def read_image(path: Path) -> Array:
    """An image file as 8-bit BGR."""
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
    if image is None:
        raise InputError(f"{path} is not a readable image")
    return image


def images_in(folder: Path) -> list[Path]:
    """A folder's images as a person would order them: 2 before 10, whatever the letter case."""
    paths = [path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."]
    return sorted(paths, key=lambda path: (_natural(path.name), path.name))


def _natural(name: str) -> list[int | str]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", name.casefold()))]
