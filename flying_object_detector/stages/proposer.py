"""One small convolutional pass over the frame and its aligned past, in place of a sliding window."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..datatypes import Array, Rows
from ..geometry import boxes_around
from ..runtime import Network, digest, network_file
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
_LEVEL_TABLE = np.transpose([(2**level, *lengths) for level, lengths in LEVELS.items()])
SPARE_PEAKS = 32  # beyond `max_cubes`, since some are one object
MIN_LOGIT = -3.2  # a score of 0.04

# Channels of the network's output.
HEAT, OFFSET, SIZE = 0, slice(1, 3), slice(3, 5)


@dataclass(frozen=True)
class Proposals(Rows):
    """Places that may hold something flying."""

    boxes: Array
    scores: Array


def sigmoid(logits: Array) -> Array:
    """Logits as probabilities."""
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def aligned_frames(stack: Stack, level: int) -> Array:
    """The network's input for a whole pyramid level."""
    frames = np.empty((FRAMES, *_padded_shape(stack, level)), np.uint8)
    stack.align(frames, level)
    return frames


def _padded_shape(stack: Stack, level: int) -> list[int]:
    return [-(-side // PADDING_PX) * PADDING_PX for side in stack.pyramids[0][level].shape]


def peaks(heat: Array, most: int) -> tuple[Array, Array]:
    """The rows and columns of the highest local maxima."""
    heat = np.ascontiguousarray(heat)
    found = (heat >= np.maximum(cv2.dilate(heat, None), MIN_LOGIT)).ravel().nonzero()[0]
    rows, columns = np.divmod(found[(-heat.ravel()[found]).argsort(kind="stable")[:most]], heat.shape[1])
    return rows, columns


def _integer_twin(settings: Settings) -> Network | None:
    """If it is wanted, and was made from the very proposer that the folder holds."""
    original, derived = (network_file(role, settings) for role in ("proposer", INT8_ROLE))
    if not (settings.int8 and settings.provider == "cpu" and original.exists() and derived.exists()):
        return None
    twin = Network(INT8_ROLE, settings)
    return twin if twin.about.get("source") == digest(original) else None


class Proposer:
    """Finds the few places in a frame that deserve a cube."""

    def __init__(self, settings: Settings) -> None:
        twin = _integer_twin(settings)
        self._network, self._int8 = twin or Network("proposer", settings), twin is not None
        self._most = settings.max_cubes + SPARE_PEAKS
        self._rows: dict[int, Array] = {}  # by level; a new buffer for each frame would cost a tenth of the network

    def __call__(self, stack: Stack) -> Proposals:
        found = [self._peaks(stack, level) for level in LEVELS]
        values, cells = (np.concatenate(column) for column in zip(*found, strict=True))
        zooms, shortest, longest = _LEVEL_TABLE.repeat([len(some) for some, _ in found], 1)
        centres = (cells + 0.5 + values[:, OFFSET]) * (STRIDE_PX * zooms[:, None]) - 0.5
        sizes = np.exp(values[:, SIZE].clip(-2.3, 2.3)) * (TYPICAL_SIZE_PX * zooms[:, None])
        lengths = np.maximum(sizes[:, 0], sizes[:, 1])
        proposals = Proposals(boxes_around(centres, sizes), sigmoid(values[:, HEAT].astype(float)))
        return proposals[(shortest <= lengths) & (lengths < longest)]

    def _peaks(self, stack: Stack, level: int) -> tuple[Array, Array]:
        """The network's values at each peak of one level, and the peaks' columns and rows."""
        height, width = (-(-side // STRIDE_PX) for side in stack.pyramids[0][level].shape)
        image = self._bands(stack, level) if self._int8 else aligned_frames(stack, level)[None]
        maps = self._network(image)[0, :, :height, :width]
        rows, columns = peaks(maps[HEAT], self._most)
        return maps[:, rows, columns].T, np.array([columns, rows]).T

    def _bands(self, stack: Stack, level: int) -> Array:
        """The integer network's input: the frames' rows take turns, inside a black border, in bands a tile high."""
        height, width = _padded_shape(stack, level)
        shape = (height + TILE_PX, FRAMES, width + TILE_PX)
        if level not in self._rows or self._rows[level].shape != shape:
            self._rows[level] = np.zeros(shape, np.uint8)
        stack.align(self._rows[level][1 : 1 + height, :, 1 : 1 + width].swapaxes(0, 1), level)
        return self._rows[level].reshape(shape[0] // TILE_PX, TILE_PX * FRAMES, -1, TILE_PX)
