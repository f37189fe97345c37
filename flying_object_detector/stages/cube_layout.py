"""What an st-cube holds. The stages, the networks and the messages all read it from here."""

from __future__ import annotations

import numpy as np

from ..datatypes import SCENE_CLASSES, Array
from ..geometry import long_sides

PATCH_PX = 32
MIN_FIELD_PX = 24.0
FIELD_PER_SIZE = 2.0

# Patches. Each has a slot of the stack, a field relative to the cube's, and follows the object or stays in place.
CENTRED = slice(0, 4)  # the object, centred in each frame
VACATED = slice(4, 7)  # the object's present place, in each past frame
WIDE = slice(7, 9)  # its surroundings, now and two slots back
CLOSE = slice(9, 10)  # a close-up
PATCH_SLOTS = np.array([0, 1, 2, 3, 1, 2, 3, 0, 2, 0])
PATCH_FIELDS = np.array([1, 1, 1, 1, 1, 1, 1, 4, 4, 0.55])
PATCH_FOLLOWS = np.arange(len(PATCH_SLOTS)) < CENTRED.stop

# Context values.
SHIFTS = slice(0, 6)  # (x, y) px from the object's present place to each past one, after stabilisation
PARALLAX = slice(6, 8)  # the same for the background around it, two slots back
LAGS = slice(8, 11)  # seconds to each past frame
FIELD = slice(11, 12)  # px across a centred patch
SCENE = slice(12, 12 + len(SCENE_CLASSES))  # shares of the scene classes around the object
CONTEXT_VALUES = SCENE.stop


def fields_of(boxes: Array) -> Array:
    """The side of the square that a box's centred patches show."""
    return np.asarray(np.maximum(long_sides(boxes) * FIELD_PER_SIZE, MIN_FIELD_PX))
