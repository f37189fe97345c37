"""A frame with three aligned frames of its past, and cutting patches out of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ..datatypes import Array, CameraMotion, Pyramid
from ..geometry import scaling

# Long enough for a slow target to leave its own outline, short enough for parallax to stay small.
LAGS_S = (0.067, 0.133, 0.267)
SLOTS = 1 + len(LAGS_S)  # slot 0 is the current frame
MAX_LEVEL = 5
_INVERSE_LINEAR = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


@dataclass(frozen=True)
class Stack:
    """The frames of one st-cube. Every position is given in the current frame, whatever the slot."""

    pyramids: list[Pyramid]
    indices: Array  # each slot's frame number
    lags_s: Array  # each slot's age
    to_slot: Array  # (SLOTS, 3, 3), from the current frame to each slot's

    @classmethod
    def of(cls, history: Mapping[int, Pyramid], motion: CameraMotion) -> Stack:
        """Pick the past frames nearest to `LAGS_S`. With too short a past, the oldest frame repeats."""
        indices, ages_s = np.append(motion.index, motion.past_indices), np.append(0, motion.past_ages_s)
        known = np.array([index in history for index in indices.tolist()])
        indices, ages_s = indices[known], ages_s[known]
        chosen = [0]
        for lag_s in LAGS_S:
            nearest = int(np.abs(ages_s - lag_s).argmin())
            chosen.append(min(max(nearest, chosen[-1] + 1), len(indices) - 1))
        to_current = np.concatenate([np.eye(3)[None], motion.homographies])[known][chosen]
        pyramids = [history[index] for index in indices[chosen].tolist()]
        return cls(pyramids, indices[chosen], ages_s[chosen], np.linalg.inv(to_current))

    @classmethod
    def alone(cls, image: Pyramid) -> Stack:
        """One frame, with no past."""
        return cls([image], np.ones(1), np.zeros(1), np.eye(3)[None])

    def align(self, out: Array, level: int, left: int = 0, top: int = 0) -> None:
        """Fill `out`, (slots, height, width), with a window of a pyramid level, the background held still."""
        height, width = out.shape[1:]
        window = self.pyramids[0][level][top : top + height, left : left + width]
        cv2.copyMakeBorder(
            window, 0, height - window.shape[0], 0, width - window.shape[1], cv2.BORDER_REPLICATE, out[0]
        )
        from_window = scaling(2**level, 2**level) @ np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
        for slot in range(1, len(out)):
            matrix = scaling(0.5**level, 0.5**level) @ self.to_slot[slot] @ from_window
            source = self.pyramids[slot][level]
            cv2.warpPerspective(source, matrix, (width, height), out[slot], _INVERSE_LINEAR, cv2.BORDER_REPLICATE)

    def cut(self, slots: Array, centres: Array, fields_px: Array, side: int) -> Array:
        """Square patches of `side` pixels, each showing `fields_px` of its slot's frame. The arguments broadcast."""
        shape = np.broadcast(slots, centres[..., 0], fields_px).shape
        table = np.empty((*shape, 4))
        table[..., :2], table[..., 2], table[..., 3] = centres, fields_px / side, slots
        table = table.reshape(-1, 4)
        levels = np.minimum(np.log2(np.maximum(table[:, 2] * 1.3, 1)).astype(int), MAX_LEVEL)
        sources = levels * SLOTS + table[:, 3].astype(int)
        order = sources.argsort()
        table, shrink = table[order, :, None], 0.5 ** levels[order, None, None]
        # Across one patch a homography is as good as its linear part at the centre.
        homographies = self.to_slot[sources[order] % SLOTS]
        mapped = homographies[..., :2] @ table[:, :2] + homographies[..., 2:]
        middle = mapped[:, :2] / mapped[:, 2:]
        linear = (homographies[:, :2, :2] - middle * homographies[:, 2:, :2]) * (table[:, 2:3] * shrink / mapped[:, 2:])
        matrices = np.concatenate([linear, (middle + 0.5) * shrink - 0.5], 2, dtype=np.float32).swapaxes(0, 1)
        patches, first = np.empty((len(order), side * side), np.uint8), 0
        # One call for each source image, with a row for each patch: a call for each patch costs three times as much.
        for source, count in enumerate(np.bincount(sources).tolist()):
            if count:
                rows, first = slice(first, first + count), first + count
                (x, y), image = matrices[:, rows] @ _pixels(side), self.pyramids[source % SLOTS][source // SLOTS]
                cv2.remap(image, x, y, cv2.INTER_LINEAR, patches[rows], cv2.BORDER_REPLICATE)
        return patches[order.argsort()].reshape(*shape, side, side)


@cache
def _pixels(side: int) -> Array:
    """A patch's pixels, as columns of x and y from its middle, and 1."""
    y, x = np.divmod(np.arange(side * side), side)
    return np.array([x - (side - 1) / 2, y - (side - 1) / 2, np.ones_like(x)], np.float32)
