"""The whole algorithm, in order."""

from __future__ import annotations

from .avoidance.assessor import Assessor
from .datatypes import Array, Result
from .lens import Lens
from .settings import Settings
from .stages.classifier import Classifier
from .stages.frame_buffer import FrameBuffer
from .stages.motion_compensator import MotionCompensator
from .stages.scale_adjuster import ScaleAdjuster
from .stages.scene_stabilizer import SceneStabilizer
from .stages.tracker import Tracker


class Pipeline:
    """Finds flying objects in the frames of one camera, given in order. It never looks at a future frame."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.frame_buffer = FrameBuffer(self.settings)
        self.scene_stabilizer = SceneStabilizer(self.settings)
        self.motion_compensator = MotionCompensator(self.settings)
        self.classifier = Classifier(self.settings)
        self.scale_adjuster = ScaleAdjuster(self.settings)
        self.tracker = Tracker(self.settings)
        self.assessor = Assessor(self.settings)

    def __call__(self, image: Array, stamp_s: float, lens: Lens | None = None, attitude: Array | None = None) -> Result:
        """Process one grey, BGR or BGRA image, taken at a time in seconds.

        Optionally give the camera's calibration, and the rotation from the vehicle's axes to fixed ones.
        """
        frame = self.frame_buffer(image, stamp_s, lens, attitude)
        stabilized = self.scene_stabilizer(frame)
        cubes = self.motion_compensator(stabilized)
        scored = self.classifier(cubes, stabilized.motion)
        candidates = self.scale_adjuster(scored)
        tracks = self.tracker(candidates, stabilized.motion, self.assessor.looming)
        tracks = self.assessor(tracks, candidates, stabilized.motion)
        return Result(frame, stabilized.motion, candidates, candidates.reaching(self.settings.min_score), tracks)
