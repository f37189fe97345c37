"""Gives each track its bearing, range, time to collision and threat."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from ..datatypes import WARNING, Approach, Array, CameraMotion, Detections, Track
from ..geometry import centres_of
from ..lens import Lens, bearing_axes, bearing_of
from ..runtime import Network
from ..settings import Settings
from ..stages.tracker import Tracker
from .bearing import BearingHistory, Turning
from .growth import Growth, View
from .sizes import span_quantiles
from .threat import Course

WATCH_SCORE = 0.1  # a candidate this good is watched already, so that a new track starts with a past
LOOMING_SCORE, LOOMING_S = 0.4, 1.5  # and one this good is assessed, once it has been watched this long
LOOMING_PER_S, LOOMING_SIGMAS = 0.2, 4  # ground that is flown over grows too, but more slowly
# The miss distance in spans is the same under any focal length, so without a lens any will do for the threat.
NOMINAL_HFOV_DEG = 70.0
UNCALIBRATED_TURN_SIGMA_PX_S = 4.0


@dataclass
class _Watch:
    growth: Growth = field(default_factory=Growth)
    bearings: BearingHistory = field(default_factory=BearingHistory)
    approach: Approach = field(default_factory=Approach)


class AssessingTracker(Tracker):
    """A tracker that keeps a short history of every track, and of the candidates that may become one."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._network = Network("growth", settings)
        self._by_track: dict[int, _Watch] = {}
        self._by_lead: dict[int, _Watch] = {}

    def __call__(self, found: Detections, motion: CameraMotion) -> list[Track]:
        if motion.since(self._index) is None:
            self._by_track, self._by_lead = {}, {}
        tracks, self.looming, leads = super().__call__(found, motion), [], found.leads.tolist()
        lens = motion.lens or Lens.of_view(NOMINAL_HFOV_DEG, motion.width, motion.height)
        holders = {track.detection: track.id for track in tracks}
        by_lead, by_track = {}, {track.id: self._by_track.get(track.id) for track in tracks}
        for row, ray in enumerate(lens.rays(centres_of(found.boxes))):
            if row in holders:
                watch = by_track[holders[row]] = by_track[holders[row]] or self._by_lead.get(leads[row]) or _Watch()
            elif found.scores[row] >= WATCH_SCORE:
                watch = by_lead[leads[row]] = self._by_lead.get(leads[row]) or _Watch()
            else:
                continue
            watch.growth.see(View(motion.stamp_s, found.patches[row], float(found.fields_px[row])))
            watch.bearings.see(ray, motion)
            if row not in holders and found.scores[row] >= LOOMING_SCORE and watch.growth.watched_s >= LOOMING_S:
                approach = self._assessed(
                    watch, found.boxes[row], found.velocities[row], found.class_scores[row], lens, motion
                )
                plain = watch.growth.per_s > max(LOOMING_PER_S, LOOMING_SIGMAS * watch.growth.sigma)
                if plain and approach.threat == WARNING:
                    self.looming.append(leads[row])
        self._by_lead, self._by_track = by_lead, {number: watch or _Watch() for number, watch in by_track.items()}
        approaches = (
            self._assessed(self._by_track[one.id], np.array(one.box), one.velocity, one.class_scores, lens, motion)
            for one in tracks
        )
        return [replace(track, approach=approach) for track, approach in zip(tracks, approaches, strict=True)]

    def _assessed(
        self, watch: _Watch, box: Array, velocity: ArrayLike, classes: ArrayLike, lens: Lens, motion: CameraMotion
    ) -> Approach:
        growth, before = watch.growth, watch.approach
        growth.advance(motion.stamp_s, self._network)
        ray, beside, below = lens.rays(centres_of(box) + np.array([(0, 0), (1, 0), (0, 1)]))
        # Off the axis a pixel spans less angle. The object's longer side tells which way to measure it.
        rad_per_px = float(np.linalg.norm((beside if box[2] >= box[3] else below) - ray))
        turning = watch.bearings.turning(motion)
        if not motion.lens and motion.model != "none":
            turning = Turning(np.append(velocity, 0) * rad_per_px, UNCALIBRATED_TURN_SIGMA_PX_S * rad_per_px)
        turn = float(np.linalg.norm(turning.rate)) if turning else None
        span_rad = math.exp(growth.log_span_px) * rad_per_px
        course = Course(growth.per_s, growth.sigma, turn, turning.sigma if turning else 0.0, span_rad)
        closing = course.closing(before.time_to_collision_s is not None)
        approach = Approach(course.threat(closing, before.threat, self.settings))
        if math.isfinite(growth.sigma):
            approach = replace(
                approach, growth_per_s=growth.per_s, time_to_collision_s=1 / growth.per_s if closing else None
            )
        if closing and turn is not None:
            time_s, spans = course.closest(growth.per_s, turn)
            approach = replace(approach, closest_approach_s=time_s, closest_approach_spans=spans)
        if motion.lens:
            approach = _located(approach, ray, turning)
        if motion.lens and math.isfinite(growth.span_sigma):
            spans_m = span_quantiles(np.array(classes), growth.span_sigma, self.settings)
            approach = _ranged(approach, spans_m, span_rad)
        watch.approach = approach
        return approach


def _located(approach: Approach, ray: Array, turning: Turning | None) -> Approach:
    azimuth, elevation = bearing_of(ray)
    approach = replace(approach, azimuth_rad=azimuth, elevation_rad=elevation)
    if not turning:
        return approach
    axes = bearing_axes(azimuth, elevation)[1:]
    across, upwards = (axes @ turning.rate / (axes**2).sum(1)).tolist()
    return replace(approach, azimuth_rate_rad_s=across, elevation_rate_rad_s=upwards)


def _ranged(approach: Approach, spans_m: Array, span_rad: float) -> Approach:
    (near, middle, far), span_m = (spans_m / span_rad).tolist(), float(spans_m[1])
    miss_m = None if approach.closest_approach_spans is None else approach.closest_approach_spans * span_m
    return replace(
        approach, range_m=middle, range_min_m=near, range_max_m=far, span_m=span_m, closest_approach_m=miss_m
    )
