"""Which class does each stage's job, under each detection method."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .avoidance.assessor import AssessingTracker
from .datatypes import CameraMotion, Cubes, Detections, Frame, ScoredCubes, StabilizedFrame, Track
from .published import ground_movers, st_cubes
from .settings import GROUND_MOVERS, ST_CUBES, Settings
from .stages.classifier import Classifier
from .stages.frame_buffer import FrameBuffer
from .stages.motion_compensator import MotionCompensator
from .stages.scale_adjuster import ScaleAdjuster
from .stages.scene_stabilizer import SceneStabilizer
from .stages.tracker import Tracker


@dataclass
class Stages:
    """The six stages of one pipeline."""

    frame_buffer: Callable[..., Frame]
    scene_stabilizer: Callable[[Frame], StabilizedFrame]
    motion_compensator: Callable[..., Cubes]  # takes a frame, and then the `lag_frames` that follow it
    classifier: Callable[[Cubes, CameraMotion], ScoredCubes]
    scale_adjuster: Callable[[ScoredCubes], Detections]
    tracker: Callable[[Detections, CameraMotion], list[Track]]
    lag_frames: int = 0


def stages_of(settings: Settings) -> Stages:
    """Fresh stages for the method that the settings name."""
    if settings.method == ST_CUBES:
        return Stages(
            FrameBuffer(settings),
            SceneStabilizer(settings),
            st_cubes.SliceCutter(settings),
            st_cubes.CubeClassifier(settings),
            st_cubes.ScaleSuppressor(settings),
            AssessingTracker(settings),
            lag_frames=settings.cube_frames - 1,
        )
    if settings.method == GROUND_MOVERS:
        return Stages(
            FrameBuffer(settings, ground_movers.THUMBNAIL_PX),
            ground_movers.GroundStabilizer(settings),
            ground_movers.MoverFinder(settings),
            ground_movers.SceneFilter(settings),
            ground_movers.MoverLister(settings),
            Tracker(settings),
        )
    return Stages(
        FrameBuffer(settings),
        SceneStabilizer(settings),
        MotionCompensator(settings),
        Classifier(settings),
        ScaleAdjuster(settings),
        AssessingTracker(settings),
    )
