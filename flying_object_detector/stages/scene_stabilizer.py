"""Stage 2: label the scene, and measure the camera's motion on the parts of it that stay put."""

from __future__ import annotations

import math
from collections.abc import Callable

import cv2
import numpy as np

from ..datatypes import LOOKING, SCENE_CLASSES, Array, CameraMotion, Frame, StabilizedFrame
from ..geometry import rescaled
from ..settings import Settings
from .homography import STILL, Step, estimate_step
from .orientation import orientation_after, steadied
from .scene_labeller import SceneLabeller

MEMORY_S = 1.0  # a later stage that falls further behind than this starts afresh
MIN_MEMORY_FRAMES = 3  # a cube's worth, however slow the camera
MAX_MEMORY_FRAMES = 128
UNSTEADY = [SCENE_CLASSES.index(name) for name in ("sky", "water", "object")]


class SceneStabilizer:
    """Adds camera motion and scene labels to each frame."""

    klt_max_side_px = 512

    def __init__(self, settings: Settings, label: Callable[[Array], Array] | None = None) -> None:
        self.settings, self.label = settings, label or SceneLabeller(settings)
        self._last: StabilizedFrame | None = None
        self._labelled_s = -math.inf

    def __call__(self, frame: Frame) -> StabilizedFrame:
        level = max(0, math.ceil(math.log2(max(frame.grey.shape) / self.klt_max_side_px)))
        small = frame.pyramid[level]
        last = self._last if self._continues(frame) else None
        step = STILL
        if last:
            step = self.step(last, last.frame.pyramid[level], small)
            step = steadied(step._replace(homography=rescaled(step.homography, 2**level, 2**level)), last.frame, frame)
        if last and frame.stamp_s - self._labelled_s < self.labels_last_s() - 1e-3:
            scene = _carried(last, step.homography)
        else:
            scene, self._labelled_s = self.label(frame.thumbnail), frame.stamp_s
        self._last = StabilizedFrame(frame, _chained(frame, last, step), scene)
        return self._last

    def labels_last_s(self) -> float:
        """For how long labels are carried along before the scene is labelled again."""
        return self.settings.scene_period_s

    def step(self, last: StabilizedFrame, previous: Array, current: Array) -> Step:
        """The motion between small copies of the last frame and this one."""
        return estimate_step(previous, current, last.scene[..., UNSTEADY].sum(2) < 128, last.frame.visible)

    def _continues(self, frame: Frame) -> bool:
        """Whether the frame follows on from the last, with no lost view and no jump in time, numbering or size."""
        if not self._last:
            return False
        last = self._last.frame
        in_time = 0 <= frame.stamp_s - last.stamp_s <= self.settings.max_gap_s + 1e-3
        return (
            in_time
            and frame.view == last.view == LOOKING
            and frame.index > last.index
            and frame.grey.shape == last.grey.shape
        )


def _carried(last: StabilizedFrame, homography: Array) -> Array:
    """The last frame's labels, moved with the background."""
    rows, columns = last.scene.shape[:2]
    motion = rescaled(homography, columns / last.motion.width, rows / last.motion.height)
    return cv2.warpPerspective(last.scene, motion, (columns, rows), borderMode=cv2.BORDER_REPLICATE)


def _chained(frame: Frame, last: StabilizedFrame | None, step: Step) -> CameraMotion:
    """The last frame's chain of homographies, extended by one step."""
    indices, ages_s, homographies = np.empty(0, np.int64), np.empty(0), np.empty((0, 3, 3))
    if last:
        before = last.motion
        ages_s = np.append(0, before.past_ages_s) + (frame.stamp_s - before.stamp_s)
        kept = int(np.clip((ages_s <= MEMORY_S + 1e-3).sum(), MIN_MEMORY_FRAMES, MAX_MEMORY_FRAMES))
        indices, ages_s = np.append(before.index, before.past_indices)[:kept], ages_s[:kept]
        homographies = step.homography @ np.concatenate([np.eye(3)[None], before.homographies])[:kept]
    height, width = frame.grey.shape
    return CameraMotion(
        frame.index, frame.stamp_s, width, height, step.model, step.quality, indices, ages_s, homographies,
        frame.view, frame.lens, *orientation_after(last, frame, step),
    )  # fmt: skip
