"""A coarse map of what a view holds: sky, trees, roads and so on."""

from __future__ import annotations

import cv2
import numpy as np

from ..datatypes import Array
from ..geometry import looked_up
from ..runtime import Network
from ..settings import Settings


class SceneLabeller:
    """Turns a thumbnail into each class's share of each cell, from 0 to 255."""

    def __init__(self, settings: Settings, role: str = "scene") -> None:
        self._network = Network(role, settings)

    def __call__(self, thumbnail: Array) -> Array:
        logits = self._network(thumbnail.transpose(2, 0, 1)[None])[0].transpose(1, 2, 0)
        odds = np.exp(logits - logits.max(2, keepdims=True))
        return np.ascontiguousarray(255 * odds / odds.sum(2, keepdims=True), np.uint8)


def scene_at(scene: Array, points: Array, image_size: tuple[int, ...]) -> Array:
    """The classes' shares, from 0 to 1, in the cells around each point of the image."""
    return looked_up(cv2.blur(scene, (3, 3)), points, image_size) / 255
