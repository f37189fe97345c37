"""The whole algorithm, in order."""

from __future__ import annotations

from collections import deque

from .datatypes import Array, Result, StabilizedFrame
from .errors import InputError
from .lens import Lens
from .methods import stages_of
from .settings import Settings


class Pipeline:
    """Finds flying objects in the frames of one camera, given in order."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.stages = stages_of(self.settings)
        self.waiting: deque[StabilizedFrame] = deque()  # frames that a method which answers late has yet to examine

    def __call__(self, image: Array, stamp_s: float, lens: Lens | None = None, attitude: Array | None = None) -> Result:
        """Process one grey, BGR or BGRA image, taken at a time in seconds.

        Optionally give the camera's calibration, and the rotation from the vehicle's axes to fixed ones.
        """
        if self.stages.lag_frames:
            raise InputError(f"the method {self.settings.method} answers late, so call feed and finish instead")
        return self.feed(image, stamp_s, lens, attitude)[0]

    def feed(
        self, image: Array, stamp_s: float, lens: Lens | None = None, attitude: Array | None = None
    ) -> list[Result]:
        """As calling the pipeline, for any method: the result that this image completes, if there is one."""
        frame = self.stages.frame_buffer(image, stamp_s, lens, attitude)
        self.waiting.append(self.stages.scene_stabilizer(frame))
        return [self._examine()] if len(self.waiting) > self.stages.lag_frames else []

    def finish(self) -> list[Result]:
        """The results still owed when the video ends."""
        return [self._examine() for _ in range(len(self.waiting))]

    def _examine(self) -> Result:
        stages, stabilized = self.stages, self.waiting.popleft()
        cubes = stages.motion_compensator(stabilized, *self.waiting)
        scored = stages.classifier(cubes, stabilized.motion)
        candidates = stages.scale_adjuster(scored)
        tracks = stages.tracker(candidates, stabilized.motion)
        detections = candidates.reaching(self.settings.min_score)
        return Result(stabilized.frame, stabilized.motion, candidates, detections, tracks)
