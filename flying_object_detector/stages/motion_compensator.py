"""Stage 3: propose places, and cut st-cubes with the object centred in every patch."""

from __future__ import annotations

import cv2
import numpy as np

from ..datatypes import Array, Cubes, StabilizedFrame
from ..geometry import boxes_around, centres_of
from ..settings import Settings
from . import cube_layout as cube
from .centring import Centring
from .leads import LeadKeeper
from .proposer import Proposer
from .stack import LAGS_S, SLOTS, Pyramid, Stack

WEAK_CUBES = 10  # enough to catch a faint object, few enough to keep clutter cheap
HISTORY_S = 1.3 * LAGS_S[-1]

# The part of a wide patch that shows the object's surroundings and not the object.
_SURROUNDINGS = np.abs(np.mgrid[1 : cube.PATCH_PX - 1, 1 : cube.PATCH_PX - 1] - (cube.PATCH_PX - 1) / 2).max(0) > 4


class MotionCompensator:
    """Turns each stabilised frame into a few st-cubes."""

    def __init__(self, settings: Settings, weak_cubes: int = WEAK_CUBES) -> None:
        self._propose, self._centre = Proposer(settings), Centring(settings)
        self._leads = LeadKeeper(settings.max_cubes, weak_cubes)
        self._history: dict[int, Pyramid] = {}

    def __call__(self, stabilized: StabilizedFrame) -> Cubes:
        stack = self.remember(stabilized)
        leads = self._leads.choose(self._propose(stack), stack.lags_s[1], stabilized.motion)
        fields_px = cube.fields_of(leads.boxes)
        guesses = centres_of(leads.boxes)[:, None] - leads.velocities[:, None] * stack.lags_s[:, None]
        paths = self._centre(stack, guesses, fields_px)
        shifts = paths[:, 1:] - paths[:, :1]
        boxes, velocities = boxes_around(paths[:, 0], leads.boxes[:, 2:]), _velocities(shifts, stack.lags_s[1:])
        self._leads.keep(leads, boxes, velocities)

        places = paths[:, cube.PATCH_SLOTS * cube.PATCH_FOLLOWS]
        patches = stack.cut(cube.PATCH_SLOTS, places, fields_px[:, None] * cube.PATCH_FIELDS, cube.PATCH_PX)
        context = np.empty((len(leads), cube.CONTEXT_VALUES), np.float32)
        context[:, cube.SHIFTS] = shifts.reshape(-1, 2 * len(LAGS_S))
        context[:, cube.PARALLAX] = _parallax(patches[:, cube.WIDE], fields_px * cube.PATCH_FIELDS[cube.WIDE.start])
        context[:, cube.LAGS] = stack.lags_s[1:]
        context[:, cube.FIELD] = fields_px[:, None]
        context[:, cube.SCENE] = _scene_around(stabilized, paths[:, 0])
        return Cubes(boxes, patches, context, leads.scores, velocities, leads.ids)

    def remember(self, stabilized: StabilizedFrame) -> Stack:
        """Add a frame to the history, and return it with its past."""
        motion = stabilized.motion
        past = [
            pair
            for pair in zip(motion.past_indices.tolist(), motion.past_ages_s, strict=True)
            if pair[0] in self._history
        ]
        kept = [index for rank, (index, age_s) in enumerate(past, 1) if rank < SLOTS or age_s <= HISTORY_S]
        self._history = {motion.index: Pyramid(stabilized.frame.grey)} | {index: self._history[index] for index in kept}
        return Stack.of(self._history, motion)


def _velocities(shifts: Array, lags_s: Array) -> Array:
    """From the two latest shifts: the oldest would lag behind a turn."""
    return np.asarray(-shifts[:, :2].sum(1) / max(lags_s[:2].sum(), 1e-3) * (lags_s[0] > 0))


def _parallax(wide: Array, fields_px: Array) -> Array:
    """The shift that stabilisation left in each object's surroundings, by one Lucas-Kanade step."""
    now, before = wide[:, 0].astype(np.float32), wide[:, 1].astype(np.float32)
    both = now + before
    slopes = np.stack([both[:, 1:-1, 2:] - both[:, 1:-1, :-2], both[:, 2:, 1:-1] - both[:, :-2, 1:-1]], 1)
    slopes, change = slopes[..., _SURROUNDINGS] / 4, (now - before)[:, 1:-1, 1:-1][:, _SURROUNDINGS]
    # The added diagonal draws the answer to zero where there is no texture to measure.
    normal = slopes @ slopes.swapaxes(1, 2) + np.eye(2) * _SURROUNDINGS.sum() / 2
    return np.asarray(np.linalg.solve(normal, slopes @ change[..., None])[..., 0] * fields_px[:, None] / cube.PATCH_PX)


def _scene_around(stabilized: StabilizedFrame, centres: Array) -> Array:
    scene, motion = cv2.blur(stabilized.scene, (3, 3)), stabilized.motion
    cells = np.array(scene.shape[1::-1])
    columns, rows = ((centres + 0.5) * cells / (motion.width, motion.height)).astype(int).clip(0, cells - 1).T
    return np.asarray(scene[rows, columns] / 255)
