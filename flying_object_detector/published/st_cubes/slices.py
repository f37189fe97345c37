"""Stage 3: cut the video into slices that overlap by half, and each slice into compensated cubes."""

from __future__ import annotations

from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ...datatypes import LOOKING, Array, Cubes, Frame, Pyramid, StabilizedFrame
from ...errors import InputError
from ...geometry import boxes_around, looked_up, transform
from ...settings import Settings
from .compensation import Compensator
from .windows import FIELD_PER_SIZE, FIELDS_PX, busy, cubes_of, grid, has_contrast

MAX_PIXELS = 2560 * 1440  # a slice of more could need gigabytes
SLOT = 0  # the one context value: which of the cube's patches shows the frame


def check_size(pixels: int) -> None:
    """Refuse an image that is too large."""
    if pixels > MAX_PIXELS:
        raise InputError(f"st_cubes takes images of up to {MAX_PIXELS:,} pixels, not {pixels:,}")


class _View(NamedTuple):
    """One frame's work, which the two slices that hold it share."""

    image: Pyramid
    busy: Array
    placed: Array


class _Slice(NamedTuple):
    first: int
    last: int
    paths: Array
    velocities: Array
    patches: Array
    ids: Array

    def cubes_at(self, index: int) -> Cubes:
        slot, count = index - self.first, len(self.ids)
        boxes = boxes_around(self.paths[:, slot, :2], self.paths[:, slot, [2, 2]] / FIELD_PER_SIZE)
        cubes = Cubes(boxes, self.patches, np.full((count, 1), slot), np.ones(count), self.velocities, self.ids)
        # A window that has lost its object still scores by its other frames, but its box is empty.
        margin = round(self.patches.shape[-1] * (1 - 1 / FIELD_PER_SIZE) / 2)
        return cubes[has_contrast(self.patches[:, slot, margin:-margin, margin:-margin])]


class SliceCutter:
    """Gives a frame the cubes of every slice that holds it, each with its box in that frame. A lead is one cube."""

    def __init__(self, settings: Settings) -> None:
        self._compensator, self._side, self._frames = Compensator(settings), settings.cube_px, settings.cube_frames
        self._fields_px = FIELDS_PX[1::2] if settings.adjust_scale else FIELDS_PX  # the network spans the gaps
        self._views: dict[int, _View] = {}
        self._slices: list[_Slice] = []
        self._past: list[StabilizedFrame] = []  # since the last break
        self._next_id = 1

    def __call__(self, stabilized: StabilizedFrame, *ahead: StabilizedFrame) -> Cubes:
        index = stabilized.frame.index
        unbroken = [stabilized, *takewhile(lambda one: len(one.motion.past_indices), ahead)]
        self._slices = [one for one in self._slices if one.last >= index]
        self._views = {held: view for held, view in self._views.items() if held >= index}
        self._past = self._past[1 - self._frames :] if len(stabilized.motion.past_indices) else []
        if not self._slices or (2 * (index - self._slices[-1].first) >= self._frames == len(unbroken)):
            self._slices.append(self._cut([*self._past, *unbroken][-self._frames :]))  # near an end, it reaches back
        self._past.append(stabilized)
        return Cubes.join([one.cubes_at(index) for one in self._slices])

    def _cut(self, frames: list[StabilizedFrame]) -> _Slice:
        """Too few frames, between two breaks, are played to and fro, so that no one frame decides."""
        slots = np.pad(np.arange(len(frames)), (0, self._frames - len(frames)), "reflect")
        views = [self._view(frames[slot].frame) for slot in slots.tolist()]
        images, rows = [view.image for view in views], views[len(frames) // 2].busy
        paths = self._compensator.paths(images, [view.placed[rows] for view in views])
        ids, self._next_id = self._next_id + np.arange(len(paths)), self._next_id + len(paths)
        first, last = frames[0].frame.index, frames[-1].frame.index
        return _Slice(first, last, paths, _velocities(frames, paths), cubes_of(images, paths, self._side), ids)

    def _view(self, frame: Frame) -> _View:
        if frame.index not in self._views:
            check_size(frame.grey.size)
            image, size = frame.pyramid, frame.grey.shape[::-1]
            windows = grid(size[0], size[1], self._fields_px)
            rows = busy(image, windows) & (frame.view == LOOKING)
            if frame.visible is not None:
                rows &= looked_up(frame.visible, windows[:, :2], size)
            windows[rows] = self._compensator.placed(image, windows[rows])
            self._views[frame.index] = _View(image, rows, windows)
        return self._views[frame.index]


def _velocities(frames: list[StabilizedFrame], paths: Array) -> Array:
    """The median step of each path, against the stabilised background."""
    rates = [
        (paths[:, slot + 1, :2] - transform(one.motion.homographies[0], paths[:, slot, :2]))
        / max(one.motion.past_ages_s[0], 1e-3)
        for slot, one in enumerate(frames[1:])
    ]
    return np.median(rates, 0) if rates else np.zeros((len(paths), 2))
