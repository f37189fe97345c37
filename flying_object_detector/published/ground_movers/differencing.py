"""The paper's main segmenter: what differs from the stabilised frame of a few frames before."""

from __future__ import annotations

from collections.abc import Sequence

import cv2

from ...datatypes import Array, StabilizedFrame
from ...settings import Settings

MEDIAN_PX = 3
SURROUNDINGS_SHARE = 0.15  # of the image's longer side
UNREST_FACTOR = 2.0  # where parallax changes all the surroundings, their mean change times this is no motion


def differing(frames: Sequence[StabilizedFrame], settings: Settings) -> Array:
    """A mask of what moves in the last of some frames."""
    now, threshold = frames[-1], settings.mover_threshold
    change = _change(now, frames[0])
    unrest = cv2.blur(change, (round(SURROUNDINGS_SHARE * max(change.shape)),) * 2)
    moving = cv2.addWeighted(change, 1, unrest, -UNREST_FACTOR, 0) > threshold
    # It must show over half the lag too, or a fast vehicle would also be found where it was.
    moving &= _change(now, frames[(len(frames) - 1) // 2]) > threshold // 2
    return cv2.medianBlur(moving.view("uint8"), MEDIAN_PX)


def _change(now: StabilizedFrame, before: StabilizedFrame) -> Array:
    grey, homography = now.frame.grey, now.motion.since(before.frame.index)
    aligned = grey.copy()  # what has only just come into view keeps its present value, and so does not differ
    if homography is not None:
        cv2.warpPerspective(before.frame.grey, homography, grey.shape[::-1], aligned, borderMode=cv2.BORDER_TRANSPARENT)
    return cv2.absdiff(grey, aligned)
