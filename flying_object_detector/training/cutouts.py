"""Real aircraft lifted out of plain sky: tight boxes for loose labels, and sprites to paste elsewhere."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from ..datatypes import Array
from ..simulation.sprites import Sprite
from .clips import Clip

MIN_CONTRAST = 9.0  # grey levels
MIN_CONTRAST_TO_CLUTTER = 5.0
OUTLINE_OPACITY = 0.3
RUN_FRAMES = 12
MIN_CUTOUT_PX = 7
MIN_CUTOUT_CONTRAST = 22.0
MAX_THERMAL_CHROMA = 4.0  # what compression adds to grey video


@dataclass(frozen=True)
class Lifted:
    """An object told apart from its background."""

    box: Array
    sprite: Sprite
    contrast: float
    whole: bool  # it does not touch the edge of the window searched


@dataclass(frozen=True)
class Cutout:
    """One real object over successive frames, so that wings and rotors keep their beat."""

    sprites: list[Sprite]
    fps: float
    kind: int
    thermal: bool


def colourless(image: Array) -> bool:
    """Whether a BGR image may have come from a thermal camera."""
    return bool(np.ptp(image[::8, ::8], axis=2).mean() < MAX_THERMAL_CHROMA)


def lift(image: Array, box: Array) -> Lifted | None:
    """The object inside a box that may be far too large, or None where its background is not plain."""
    margin = 2 + 0.1 * box[2:]
    left, top = np.maximum(box[:2] - margin, 0).astype(int)
    right, bottom = np.maximum(box[:2] + box[2:] + margin + 1, 0).astype(int)
    window = image[top:bottom, left:right]
    if min(window.shape[:2]) < 8:
        return None
    grey = cv2.cvtColor(window, cv2.COLOR_BGR2GRAY).astype(np.float32)
    sky, clutter = _background(window)
    # Colour finds paint as bright as the sky, but video keeps it at half resolution, so it counts for less.
    grey_sky = cv2.cvtColor(sky, cv2.COLOR_BGR2GRAY)
    change = np.maximum(np.abs(grey - grey_sky), 0.5 * np.abs(window - sky).max(2))
    peak = float(change.max())
    if peak < max(MIN_CONTRAST, MIN_CONTRAST_TO_CLUTTER * clutter):
        return None
    contrast = float(np.percentile(change[change > 0.3 * peak], 70))
    alpha = np.clip((change - clutter) / (contrast - clutter), 0, 1)
    solid = (alpha > OUTLINE_OPACITY).astype(np.uint8)
    gap = 2 * int(max(window.shape) / 30) + 3
    _, pieces = cv2.connectedComponents(cv2.dilate(solid, np.ones((gap, gap), np.uint8)))
    own = pieces == np.bincount(pieces.ravel(), (change**2 * solid).ravel()).argmax()
    alpha, solid = alpha * own, solid * own
    x, y, width, height = cv2.boundingRect(solid)
    whole = min(x, y) > 0 and x + width < window.shape[1] and y + height < window.shape[0]
    weighted = np.clip(grey - grey_sky * (1 - alpha), 0, 255 * alpha)
    first_x, first_y = max(x - 2, 0), max(y - 2, 0)
    layers = np.dstack([weighted, alpha])[first_y : y + height + 2, first_x : x + width + 2].astype(np.float32)
    hull = cv2.convexHull(cv2.findNonZero(solid)).reshape(-1, 2) - (first_x, first_y)
    outline = (hull[:, None] + [(-0.5, 0), (0.5, 0), (0, -0.5), (0, 0.5)]).reshape(-1, 2)
    return Lifted(np.array([left + x, top + y, width, height], float), Sprite(layers, outline), contrast, whole)


def _background(window: Array) -> tuple[Array, float]:
    """The plane of colour that best fits the window's rim, and how far the rim strays from it."""
    y, x = np.indices(window.shape[:2])
    basis, rim = np.dstack([x, y, np.ones_like(x)]).astype(np.float32), np.ones(window.shape[:2], bool)
    rim[2:-2, 2:-2] = False
    plane = basis @ np.linalg.lstsq(basis[rim], window[rim].astype(np.float32), rcond=None)[0]
    return plane, max(1.0, float(np.percentile(np.abs(window[rim] - plane[rim]).mean(1), 95)))


def cutouts_of(clip: Clip, runs: int) -> list[Cutout]:
    """Cut-outs from evenly spaced runs of a clip's frames."""
    labels, found = clip.labels[clip.labels.scores > 0], []
    for first in np.linspace(0, max(clip.recording.frames - RUN_FRAMES, 0), runs).astype(int).tolist():
        present = labels[labels.frames == first + 1]
        if not len(present):
            continue
        own = labels[labels.ids == present.ids[0]]
        sprites: list[Sprite] = []
        for frame, (image, _) in enumerate(islice(clip.recording.starting_at(first), RUN_FRAMES), first + 1):
            boxes = own.boxes[own.frames == frame]
            lifted = lift(image, boxes[0]) if len(boxes) == 1 else None
            if not (lifted and lifted.whole and lifted.contrast >= MIN_CUTOUT_CONTRAST):
                break
            if lifted.sprite.length < MIN_CUTOUT_PX or (
                sprites and not 0.6 < lifted.sprite.length / sprites[0].length < 1.7
            ):
                break
            sprites.append(lifted.sprite)
        if sprites:
            found.append(Cutout(sprites, clip.recording.fps, int(present.classes[0]), colourless(image)))
    return found
