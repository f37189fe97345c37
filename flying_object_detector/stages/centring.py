"""Iterated coarse, then fine regression that centres the object in every patch of a cube."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..datatypes import Array
from ..runtime import Network
from ..settings import Settings
from .stack import Stack

CENTRING_PX = 16
SETTLED = 0.1  # a step shorter than this share of the patch is not repeated


class Regressor(NamedTuple):
    """One of the two regressors."""

    name: str
    field: float  # relative to the cube's
    reach: float  # the largest error that it learns to correct, in its own patch widths
    iterations: int  # at most


REGRESSORS = (Regressor("coarse", 1.4, 0.4, 2), Regressor("fine", 0.7, 0.18, 1))


def centring_patches(stack: Stack, slots: Array, centres: Array, present: Array, fields_px: Array) -> Array:
    """For each guess: its patch, the object as it looks at `present`, and the patch's place at another time."""
    patch_slots = np.stack([slots, np.zeros_like(slots), np.where(slots == 0, 2, 0)], 1)
    return stack.cut(patch_slots, np.stack([centres, present, centres], 1), fields_px[:, None], CENTRING_PX)


class Centring:
    """Finds where each object is in each frame of a stack."""

    def __init__(self, settings: Settings) -> None:
        self._networks = [Network(regressor.name, settings) for regressor in REGRESSORS]

    def __call__(self, stack: Stack, guesses: Array, fields_px: Array, rough: Array) -> Array:
        """Improve guesses of shape (objects, SLOTS, 2). Only those marked `rough` need the coarse regressor."""
        paths = guesses.copy()
        for regressor, network, wanted in zip(REGRESSORS, self._networks, (rough, np.ones_like(rough)), strict=True):
            objects, slots = np.nonzero(wanted)
            for _ in range(regressor.iterations):
                if not len(objects):
                    break
                fields = fields_px[objects] * regressor.field
                steps = network(centring_patches(stack, slots, paths[objects, slots], paths[objects, 0], fields))
                paths[objects, slots] += steps * fields[:, None]
                unsettled = np.abs(steps).max(1) > SETTLED
                objects, slots = objects[unsettled], slots[unsettled]
        return paths
