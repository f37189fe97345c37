"""The motion that one homography leaves in the background around an object."""

from __future__ import annotations

import numpy as np

from ..datatypes import Array
from .stack import Stack

PARALLAX_SLOT = 2
SIDE = 22
FIELDS = (1.5, 0.65)  # a wide look catches a large shift; a closer one refines it
GRADIENT_NOISE = 6.0  # squared grey levels per pixel
MIN_TEXTURE = 0.015  # draws the answer to zero where there is nothing to measure

# The part of a patch that shows the surroundings, and not the object in its middle.
_RING = (np.abs(np.mgrid[1 : SIDE - 1, 1 : SIDE - 1] - (SIDE - 1) / 2).max(0) > 3).astype(np.float32).ravel()


def local_shifts(stack: Stack, centres: Array, fields_px: Array) -> Array:
    """Where the background around each centre lies in each slot, as (objects, slots, 2) shifts."""
    shifts, slots = np.zeros((len(centres), 2, 2)), np.array([0, PARALLAX_SLOT])
    for field in FIELDS:
        patches = stack.cut(slots, centres[:, None] + shifts, field * fields_px[:, None], SIDE).astype(np.float32)
        shifts[:, 1] += _lucas_kanade(patches[:, 0], patches[:, 1]) * (field * fields_px / SIDE)[:, None]
    return shifts[:, 1:] * (stack.lags_s / max(stack.lags_s[PARALLAX_SLOT], 1e-3))[:, None]


def _lucas_kanade(now: Array, before: Array) -> Array:
    """One step, weighted so that no single strong edge or moving thing decides it."""
    both, count = now + before, len(now)
    slopes = np.stack([both[:, 1:-1, 2:] - both[:, 1:-1, :-2], both[:, 2:, 1:-1] - both[:, :-2, 1:-1]], 1) / 4
    slopes, change = slopes.reshape(count, 2, _RING.size), (now - before)[:, 1:-1, 1:-1].reshape(count, 1, _RING.size)
    weighted = slopes * (_RING / ((slopes**2).sum(1, keepdims=True) + 0.3 * change**2 + GRADIENT_NOISE))
    normal = weighted @ slopes.swapaxes(1, 2) + np.eye(2) * MIN_TEXTURE * _RING.sum()
    return np.linalg.solve(normal, weighted @ change.swapaxes(1, 2))[..., 0]
