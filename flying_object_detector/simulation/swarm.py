"""Many aircraft at once over any footage, to load the stages that work on each."""

from __future__ import annotations

import numpy as np

from ..datatypes import Array
from ..geometry import looked_up
from ..lens import LOOKING_FORWARD, attitude
from .airframes import AIRFRAMES
from .solids import picture
from .sprites import Sprite, paste

LENGTHS_PX = (14, 26)
CIRCLE_PX, CIRCLE_RAD_S = 25, 2.0
DARK, BRIGHT, DARK_GROUND = 20, 250, 110


class Swarm:
    """Seeded aircraft that circle about the points of a grid."""

    def __init__(self, count: int) -> None:
        rng = np.random.default_rng(0)
        columns = int(np.ceil(np.sqrt(2 * count)))
        cells = np.column_stack(np.divmod(np.arange(count), max(columns, 1))[::-1])
        self._homes = (cells + 1) / (cells.max(0, initial=0) + 2)
        self._phases, self._lengths_px = rng.uniform(0, 7, count), rng.uniform(*LENGTHS_PX, count)
        views = [LOOKING_FORWARD @ attitude(rng.uniform(0, 7), 0.3, 0) for _ in range(count)]
        self._sprites = [
            picture(AIRFRAMES[n % len(AIRFRAMES)](rng, DARK)(0), view, 100) for n, view in enumerate(views)
        ]

        self._toned: list[Sprite] = []

    def draw(self, image: Array, time_s: float) -> None:
        """Add them to an image, in place. Each is bright or dark, whichever showed better in the first image."""
        homes, angles = self._homes * image.shape[1::-1], self._phases + CIRCLE_RAD_S * time_s
        if not self._toned:
            tones = np.where(
                looked_up(np.atleast_3d(image), homes, image.shape[1::-1]).mean(1) < DARK_GROUND, BRIGHT, DARK
            )
            self._toned = [sprite.toned(tone, 1) for sprite, tone in zip(self._sprites, tones, strict=True)]
        centres = homes + CIRCLE_PX * np.column_stack([np.cos(angles), np.sin(angles)])
        for sprite, centre, length_px in zip(self._toned, centres, self._lengths_px, strict=True):
            paste(image, sprite, centre, np.eye(2) * length_px / sprite.length, 0.5)
