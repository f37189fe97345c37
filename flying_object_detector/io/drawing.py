"""Drawing results on frames, with magnified insets for targets too small to see."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ..datatypes import CAUTION, LOOKING, NONE, UNKNOWN, WARNING, Array, Track
from ..geometry import centres_of
from .images import as_bgr

Colour = tuple[int, int, int]
UNCONFIRMED: Colour = (200, 200, 200)
THREAT_COLOURS: dict[str, Colour] = {
    UNKNOWN: (255, 230, 90),
    NONE: (110, 255, 110),
    CAUTION: (0, 220, 255),
    WARNING: (70, 70, 255),
}
MIN_INSET_FIELD_PX = 36
MARGIN_PX = 4  # between a target and its outline, which would otherwise hide it


def magnified(image: Array, box: Array, side: int, colour: Colour) -> Array:
    """A square view around a box, with the box drawn in."""
    scale = side / max(MIN_INSET_FIELD_PX, 2 * box[2:].max())
    shift = (side - 1) / 2 - scale * centres_of(box)
    view = cv2.warpAffine(image, np.column_stack([np.eye(2) * scale, shift]), (side, side), flags=cv2.INTER_CUBIC)
    _outline(view, np.hstack([(side - box[2:] * scale) / 2, box[2:] * scale]), colour, 1)
    return view


def annotated(image: Array, detected: Array, tracks: Sequence[Track], view: str) -> Array:
    """A BGR copy of an 8-bit frame: the detections' boxes in grey, and tracks with captions and insets."""
    source = as_bgr(image)
    canvas, (height, width) = source.copy(), image.shape[:2]
    side, text_scale = max(height // 5, 16), max(0.35, height / 1500)
    line_px = round(36 * text_scale)
    for box in detected:
        _outline(canvas, box, UNCONFIRMED, MARGIN_PX)
    for left, track in zip(range(0, width - side + 1, side + MARGIN_PX), tracks, strict=False):
        inset, colour = canvas[height - side :, left : left + side], THREAT_COLOURS[track.approach.threat]
        inset[:] = magnified(source, np.array(track.box), side, colour)
        _write(inset, f"#{track.id}", (4, line_px), text_scale, colour)
    for track in tracks:
        (x, y, *_), colour = track.box, THREAT_COLOURS[track.approach.threat]
        _outline(canvas, np.array(track.box), colour, MARGIN_PX)
        for rank, line in enumerate(reversed(caption(track))):
            _write(canvas, line, (round(x) - MARGIN_PX, round(y) - 3 * MARGIN_PX - rank * line_px), text_scale, colour)
    if view != LOOKING:
        _write(canvas, f"NOT LOOKING: the image is {view}", (8, 2 * line_px), 1.5 * text_scale, THREAT_COLOURS[WARNING])
    return canvas


def caption(track: Track) -> list[str]:
    """What is known of a track, in a few short lines."""
    approach = track.approach
    first = f"#{track.id} {track.label} " + (f"{track.score:.2f}" if track.detection >= 0 else "(coasting)")
    second = approach.threat.upper() if approach.threat in (CAUTION, WARNING) else f"threat {approach.threat}"
    if approach.time_to_collision_s is not None:
        second += f", {approach.time_to_collision_s:.1f} s"
    if approach.azimuth_rad is None or approach.elevation_rad is None:
        return [first, second]
    third = f"az {math.degrees(approach.azimuth_rad):+.0f} el {math.degrees(approach.elevation_rad):+.0f}"
    if approach.range_m is not None:
        third += f", {approach.range_min_m:.0f}-{approach.range_max_m:.0f} m"
    return [first, second, third]


def _outline(image: Array, box: Array, colour: Colour, margin: int) -> None:
    corners = np.rint([box[:2] - margin, box[:2] + box[2:] + margin - 1]).clip(-1e4, 1e5).astype(int).tolist()
    cv2.rectangle(image, corners[0], corners[1], colour)


def _write(image: Array, text: str, origin: tuple[int, int], scale: float, colour: Colour) -> None:
    """Text on a dark plate, moved inside the image if need be."""
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    x, y = max(0, min(origin[0], image.shape[1] - width)), min(max(origin[1], height + 2), image.shape[0])
    image[y - height - 2 : y + below, max(x - 2, 0) : x + width + 2] //= 3
    cv2.putText(image, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv2.LINE_AA)
