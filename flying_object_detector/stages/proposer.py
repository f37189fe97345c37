"""One small convolutional pass over the frame and its aligned past, in place of a sliding window."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..datatypes import Array, Rows
from ..geometry import boxes_around
from ..runtime import Network, network_file
from ..settings import Settings
from .stack import Stack

INT8_ROLE = "proposer_int8"  # the same network in integers, which a model folder may hold too
FRAMES = 3
STRIDE_PX = 8
TILE_PX = 4  # the first layer's stride
PADDING_PX = 32  # the network's coarsest stride
TYPICAL_SIZE_PX = 16.0
# Pyramid level, and the lengths in source pixels that it answers for. The second pass costs a sixteenth of the first.
LEVELS = {0: (0.0, 96.0), 2: (48.0, np.inf)}
MIN_LOGIT = -3.2  # a score of 0.04

# Channels of the network's output.
HEAT, OFFSET, SIZE, SHIFT = 0, slice(1, 3), slice(3, 5), slice(5, 7)


@dataclass(frozen=True)
class Proposals(Rows):
    """Places that may hold something flying."""

    boxes: Array
    scores: Array
    shifts: Array  # to the object's place one slot back, with the background held still


def sigmoid(logits: Array) -> Array:
    """Logits as probabilities."""
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def aligned_frames(stack: Stack, level: int) -> Array:
    """The network's input for a whole pyramid level."""
    frames = np.empty((FRAMES, *_padded_shape(stack, level)), np.uint8)
    stack.align(frames, level)
    return frames


def aligned_bands(stack: Stack, level: int) -> Array:
    """The same for the integer network: the frames' rows take turns, inside a black border, in bands a tile high."""
    height, width = _padded_shape(stack, level)
    rows = np.empty((height + TILE_PX, FRAMES, width + TILE_PX), np.uint8)
    rows[0] = rows[1 + height :] = rows[..., 0] = rows[..., 1 + width :] = 0
    stack.align(rows[1 : 1 + height, :, 1 : 1 + width].swapaxes(0, 1), level)
    return rows.reshape(len(rows) // TILE_PX, TILE_PX * FRAMES, -1, TILE_PX)


def _padded_shape(stack: Stack, level: int) -> list[int]:
    return [-(-side // PADDING_PX) * PADDING_PX for side in stack.pyramids[0][level].shape]


def peaks(heat: Array, most: int) -> tuple[Array, Array]:
    """The rows and columns of the highest local maxima."""
    found = np.flatnonzero((heat > MIN_LOGIT) & (heat == cv2.dilate(heat, None)))
    rows, columns = np.divmod(found[np.argsort(-heat.ravel()[found], kind="stable")[:most]], heat.shape[1])
    return rows, columns


class Proposer:
    """Finds the few places in a frame that deserve a cube."""

    def __init__(self, settings: Settings) -> None:
        self._int8 = settings.int8 and settings.provider == "cpu" and network_file(INT8_ROLE, settings).exists()
        self._network = Network(INT8_ROLE if self._int8 else "proposer", settings)
        self._most = 2 * settings.max_cubes

    def __call__(self, stack: Stack) -> Proposals:
        return Proposals.join([self._at_level(stack, level) for level in LEVELS])

    def _at_level(self, stack: Stack, level: int) -> Proposals:
        height, width = (-(-side // STRIDE_PX) for side in stack.pyramids[0][level].shape)
        image = aligned_bands(stack, level) if self._int8 else aligned_frames(stack, level)[None]
        maps = self._network(image)[0, :, :height, :width]
        rows, columns = peaks(maps[HEAT], self._most)
        values, cell_px = maps[:, rows, columns].T.astype(float), STRIDE_PX * 2**level
        centres = (np.column_stack([columns, rows]) + 0.5 + values[:, OFFSET]) * cell_px - 0.5
        sizes = np.exp(values[:, SIZE].clip(-2.3, 2.3)) * TYPICAL_SIZE_PX * 2**level
        shifts = np.sinh(values[:, SHIFT].clip(-3, 3)) * cell_px / 2
        shortest, longest = LEVELS[level]
        found = Proposals(boxes_around(centres, sizes), sigmoid(values[:, HEAT]), shifts)
        return found[(shortest <= sizes.max(1)) & (sizes.max(1) < longest)]
