"""Flying generated encounters through the whole pipeline, and scoring the warnings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import cv2
import numpy as np

from ..avoidance.sizes import span_quantiles
from ..datatypes import CLASSES, SKY, WARNING, Array, Track
from ..geometry import centres_of, inside
from ..io.video import Recording
from ..pipeline import Pipeline
from ..settings import Settings
from ..simulation.encounters import SIZE, Encounter, Scenery
from ..simulation.flight import HFOV_DEG, Aircraft
from ..stages.frame_buffer import thumbnail_of
from ..stages.scene_labeller import SceneLabeller
from .matching import by_centre

WARN_BY_S = 3.0
LAST_S = 4.0  # the time to collision and the range are scored from here on
SKY_SHARES = (0.12, 0.8)  # a picture with less sky, or more, shows no horizon to fly at
SCENERY_PERIOD_FRAMES = 50


@dataclass(frozen=True)
class Outcome:
    """One encounter, frame by frame."""

    encounter: Encounter
    times_s: Array  # to the closest approach
    tracks: list[Track | None]  # the one on the target
    in_view: Array  # whether the target's centre is in the image

    @property
    def warnings(self) -> Array:
        """Whether each frame warned of the target."""
        return np.array([track is not None and track.approach.threat == WARNING for track in self.tracks])

    @property
    def warned_in_time(self) -> bool:
        """Whether every frame warned, from `WARN_BY_S` to the end."""
        return bool(self.warnings[self.times_s <= WARN_BY_S + 1e-6].all())

    @property
    def warned_while_in_view(self) -> bool:
        """The same, but only until the target slips out of the image in its last moments."""
        due = (self.times_s <= WARN_BY_S + 1e-6) & np.logical_and.accumulate(self.in_view | (self.times_s > WARN_BY_S))
        return bool(due.any() and self.warnings[due].all())

    @property
    def against_sky(self) -> bool:
        """Whether the target comes from above the horizon."""
        return bool(self.encounter.target().position(-LAST_S)[2] > 0)


def sceneries_of(recordings: Iterable[Recording], settings: Settings) -> list[Scenery]:
    """Frames that show a horizon."""
    labeller, found = SceneLabeller(settings), []
    for recording in recordings:
        for image, _ in islice(recording, 0, None, SCENERY_PERIOD_FRAMES):
            sky = float((labeller(thumbnail_of(image))[..., SKY] > 127).mean())
            if SKY_SHARES[0] <= sky <= SKY_SHARES[1]:
                found.append(Scenery(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), sky * len(image)))
    return found


def told_the_size(settings: Settings, target: Aircraft) -> Settings:
    """The settings of a user who knows the target's span, and the camera's field of view."""
    return replace(settings, hfov_deg=HFOV_DEG).updated({f"{name}_size_m": target.span_m for name in CLASSES})


def fly(encounter: Encounter, sceneries: list[Scenery], settings: Settings) -> Outcome:
    """Run one encounter, over the scenery that it picks."""
    pipeline, times_s, boxes, seen = Pipeline(told_the_size(settings, encounter.target())), [], [], []
    for time_s, image, box in encounter.frames(sceneries[encounter.scenery_number % len(sceneries)]):
        times_s.append(-time_s)
        boxes.append(box)
        seen += [result.tracks for result in pipeline.feed(image, time_s)]
    seen += [result.tracks for result in pipeline.finish()]
    tracks = [track_on(*pair) for pair in zip(seen, boxes, strict=True)]
    in_view = [box is not None and inside(centres_of(box), *SIZE) for box in boxes]
    return Outcome(encounter, np.array(times_s), tracks, np.array(in_view))


def track_on(tracks: list[Track], box: Array | None) -> Track | None:
    """The track that best fits a true box, if any does."""
    if box is None or not tracks:
        return None
    fits = by_centre(np.array([track.box for track in tracks]), box[None])[:, 0]
    return tracks[fits.argmax()] if fits.any() else None


def encounter_figures(outcomes: list[Outcome], settings: Settings) -> dict[str, float | None]:
    """Shares and median errors. A frame that gives no time to collision counts as wholly wrong."""
    collisions = [one for one in outcomes if one.encounter.collides]
    passes = [one for one in outcomes if not one.encounter.collides]
    time_errors, range_errors, within, within_unsized = [], [], [], []
    for one in collisions:
        target = one.encounter.target()
        for time_s, track in zip(one.times_s, one.tracks, strict=True):
            if time_s > LAST_S:
                continue
            estimate_s, range_m = track and track.approach.time_to_collision_s, np.linalg.norm(target.position(-time_s))
            time_errors.append(abs(estimate_s / time_s - 1) if estimate_s else np.inf)
            if track and (seen := track.approach).range_m and seen.range_min_m and seen.range_max_m and seen.span_m:
                range_errors.append(abs(seen.range_m / range_m - 1))
                within.append(seen.range_min_m <= range_m <= seen.range_max_m)
                near, _, far = span_quantiles(np.array(track.class_scores), 0.0, settings) * seen.range_m / seen.span_m
                within_unsized.append(near <= range_m <= far)
    shares: dict[str, list[Any]] = {
        "collisions_warned_in_time": [one.warned_in_time for one in collisions],
        "collisions_warned_while_in_view": [one.warned_while_in_view for one in collisions],
        "of_those_against_sky": [one.warned_while_in_view for one in collisions if one.against_sky],
        "of_those_against_ground": [one.warned_while_in_view for one in collisions if not one.against_sky],
        "collisions_tracked_in_time": [
            one.tracks[int(np.abs(one.times_s - WARN_BY_S).argmin())] is not None for one in collisions
        ],
        "collisions_ever_warned": [one.warnings.any() for one in collisions],
        "clear_passes_warned": [one.warnings.any() for one in passes],
        "range_in_interval": within,
        "range_in_interval_size_unknown": within_unsized,
    }
    medians: dict[str, list[Any]] = {"time_to_collision_error": time_errors, "range_error": range_errors}
    figures = {name: np.mean(values) if values else np.nan for name, values in shares.items()}
    figures |= {name: np.median(values) if values else np.nan for name, values in medians.items()}
    rounded = {name: round(float(value), 3) if np.isfinite(value) else None for name, value in figures.items()}
    return {"collisions": len(collisions), "clear_passes": len(passes), **rounded}
