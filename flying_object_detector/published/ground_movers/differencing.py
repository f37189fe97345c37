"""The paper's main segmenter: what differs from the stabilised frame of a few frames before."""

from __future__ import annotations

from collections.abc import Sequence

import cv2

from ...datatypes import Array, StabilizedFrame
from ...settings import Settings

MEDIAN_PX = 3


def differing(frames: Sequence[StabilizedFrame], settings: Settings) -> Array:
    """A mask of what moves in the last of some frames."""
    now, before = frames[-1], frames[max(len(frames) - 1 - settings.mover_lag_frames, 0)]
    aligned, homography = now.frame.grey.copy(), now.motion.since(before.frame.index)
    if homography is not None:
        # What has only just come into view keeps its present value, and so does not differ.
        cv2.warpPerspective(
            before.frame.grey, homography, aligned.shape[::-1], aligned, borderMode=cv2.BORDER_TRANSPARENT
        )
    changed = cv2.threshold(cv2.absdiff(now.frame.grey, aligned), settings.mover_threshold, 1, cv2.THRESH_BINARY)[1]
    return cv2.medianBlur(changed, MEDIAN_PX)
