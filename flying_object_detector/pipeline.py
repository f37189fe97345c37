"""The whole algorithm, in order."""

from __future__ import annotations

from dataclasses import dataclass

from .datatypes import Array, CameraMotion, Detections, Track
from .settings import Settings
from .stages.classifier import Classifier
from .stages.frame_buffer import FrameBuffer
from .stages.motion_compensator import MotionCompensator
from .stages.scale_adjuster import ScaleAdjuster
from .stages.scene_stabilizer import SceneStabilizer
from .stages.tracker import Tracker


@dataclass(frozen=True)
class Result:
    """What was found in one frame."""

    motion: CameraMotion  # also holds the frame's number, time and size
    candidates: Detections  # everything that the tracker saw, however weak
    detections: Detections  # the first candidates: those that reach `min_score`
    tracks: list[Track]


class Pipeline:
    """Finds flying objects in the frames of one camera, given in order. It never looks at a future frame."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.frame_buffer = FrameBuffer()
        self.scene_stabilizer = SceneStabilizer(self.settings)
        self.motion_compensator = MotionCompensator(self.settings)
        self.classifier = Classifier(self.settings)
        self.scale_adjuster = ScaleAdjuster(self.settings)
        self.tracker = Tracker(self.settings)

    def __call__(self, image: Array, stamp_s: float) -> Result:
        """Process one 8-bit grey, BGR or BGRA image, taken at a time in seconds."""
        frame = self.frame_buffer(image, stamp_s)
        stabilized = self.scene_stabilizer(frame)
        cubes = self.motion_compensator(stabilized)
        scored = self.classifier(cubes, stabilized.motion)
        candidates = self.scale_adjuster(scored)
        tracks = self.tracker(candidates, stabilized.motion)
        return Result(stabilized.motion, candidates, candidates.reaching(self.settings.min_score), tracks)
