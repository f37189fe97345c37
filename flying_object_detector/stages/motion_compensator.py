"""Stage 3: propose places, and cut st-cubes with the object centred in every patch."""

from __future__ import annotations

import numpy as np

from ..datatypes import LOOKING, Array, Cubes, Frame, Pyramid, StabilizedFrame
from ..geometry import boxes_around, centres_of, looked_up
from ..settings import Settings
from . import cube_layout as cube
from .centring import Centring
from .leads import UNPROPOSED_SCORE, LeadKeeper, Leads
from .parallax import PARALLAX_SLOT, local_shifts
from .proposer import Proposals, Proposer
from .scene_labeller import scene_at
from .stack import LAGS_S, SLOTS, Stack

WEAK_CUBES = 7  # enough to catch a faint object, few enough to keep clutter cheap
RECHECK_FRAMES = 3
HISTORY_S = 1.3 * LAGS_S[-1]


class MotionCompensator:
    """Turns each stabilised frame into a few st-cubes."""

    def __init__(self, settings: Settings, weak_cubes: int = WEAK_CUBES) -> None:
        self._propose, self.centre = Proposer(settings), Centring(settings)
        self._leads = LeadKeeper(settings.max_cubes, weak_cubes)
        self._history: dict[int, Pyramid] = {}

    def __call__(self, stabilized: StabilizedFrame) -> Cubes:
        stack = self.remember(stabilized)
        leads = self._leads.choose(_in_view(self._propose(stack), stabilized.frame), stabilized.motion)
        fields_px = cube.fields_of(leads.boxes)
        guesses = centres_of(leads.boxes)[:, None] - leads.velocities[:, None] * stack.lags_s[:, None]
        paths = self.centre(stack, guesses, fields_px, _rough(leads))
        shifts = paths[:, 1:] - paths[:, :1]
        boxes, velocities = boxes_around(paths[:, 0], leads.boxes[:, 2:]), _velocities(shifts, stack.lags_s[1:])
        self._leads.keep(leads, boxes, velocities)

        # A patch that does not follow the object follows the background around it, which parallax has moved.
        parallax = local_shifts(stack, paths[:, 0], fields_px * cube.PATCH_FIELDS[cube.WIDE.start])
        places = np.where(
            cube.PATCH_FOLLOWS[:, None], paths[:, cube.PATCH_SLOTS], paths[:, :1] + parallax[:, cube.PATCH_SLOTS]
        )
        patches = stack.cut(cube.PATCH_SLOTS, places, fields_px[:, None] * cube.PATCH_FIELDS, cube.PATCH_PX)
        context = np.empty((len(leads), cube.CONTEXT_VALUES), np.float32)
        context[:, cube.SHIFTS] = shifts.reshape(-1, 2 * len(LAGS_S))
        context[:, cube.PARALLAX] = parallax[:, PARALLAX_SLOT]
        context[:, cube.LAGS] = stack.lags_s[1:]
        context[:, cube.FIELD] = fields_px[:, None]
        context[:, cube.SCENE] = scene_at(stabilized.scene, paths[:, 0], stabilized.frame.grey.shape[::-1])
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
        self._history = {motion.index: stabilized.frame.pyramid} | {index: self._history[index] for index in kept}
        return Stack.of(self._history, motion)


def _in_view(proposals: Proposals, frame: Frame) -> Proposals:
    if frame.view != LOOKING:
        return proposals[:0]
    if frame.visible is None:
        return proposals
    return proposals[looked_up(frame.visible, centres_of(proposals.boxes), frame.grey.shape[::-1])]


def _rough(leads: Leads) -> Array:
    """Which guesses may be far off. A lead's own velocity places its past, but is checked every few frames."""
    rough = np.empty((len(leads), SLOTS), bool)
    rough[:, 0], rough[:, 1:] = leads.scores == UNPROPOSED_SCORE, (leads.frames % RECHECK_FRAMES == 0)[:, None]
    return rough


def _velocities(shifts: Array, lags_s: Array) -> Array:
    """From the two latest shifts: the oldest would lag behind a turn."""
    return np.asarray(-shifts[:, :2].sum(1) / max(lags_s[:2].sum(), 1e-3) * (lags_s[0] > 0))
