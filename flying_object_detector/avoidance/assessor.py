"""Gives each track its bearing, range, time to collision and threat."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..datatypes import WARNING, Approach, Array, CameraMotion, Detections, Track
from ..geometry import centres_of
from ..lens import Lens, bearing_axes, bearing_of
from ..runtime import Network
from ..settings import Settings
from ..stages.tracker import Tracker
from .bearing import BearingHistory, Turning
from .growth import Growth, View, measure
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

    @property
    def looms(self) -> bool:
        """Whether it plainly grows, on a collision course."""
        plain = self.growth.per_s > max(LOOMING_PER_S, LOOMING_SIGMAS * self.growth.sigma)
        return plain and self.approach.threat == WARNING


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
        tracks = super().__call__(found, motion)
        lens = motion.lens or Lens.of_view(NOMINAL_HFOV_DEG, motion.width, motion.height)
        doubtful = self._watch(tracks, found, lens, motion)
        leads = found.leads[doubtful].tolist()
        watches = [self._by_track[track.id] for track in tracks] + [self._by_lead[lead] for lead in leads]
        if watches:
            measure([watch.growth for watch in watches], motion.stamp_s, self._network)
            boxes = np.array([*(track.box for track in tracks), *found.boxes[doubtful]])
            velocities = [*(track.velocity for track in tracks), *found.velocities[doubtful]]
            classes = [*(track.class_scores for track in tracks), *found.class_scores[doubtful]]
            rays, rads_per_px = _sights(boxes, lens)
            for row, watch in enumerate(watches):
                watch.approach = self._assessed(
                    watch, motion, rays[row], rads_per_px[row], velocities[row], classes[row]
                )
        self.looming = [lead for lead in leads if self._by_lead[lead].looms]
        return [replace(track, approach=watch.approach) for track, watch in zip(tracks, watches, strict=False)]

    def _watch(self, tracks: list[Track], found: Detections, lens: Lens, motion: CameraMotion) -> list[int]:
        """Add this frame to each history. Returns the rows of the untracked candidates that are worth assessing."""
        holders, doubtful = {track.detection: track.id for track in tracks}, []
        by_lead, by_track = {}, {track.id: self._by_track.get(track.id) for track in tracks}
        rows = zip(found.leads.tolist(), found.scores.tolist(), lens.rays(centres_of(found.boxes)), strict=True)
        for row, (lead, score, ray) in enumerate(rows):
            if row in holders:
                watch = by_track[holders[row]] = by_track[holders[row]] or self._by_lead.get(lead) or _Watch()
            elif score >= WATCH_SCORE:
                watch = by_lead[lead] = self._by_lead.get(lead) or _Watch()
            else:
                continue
            watch.growth.see(View(motion.stamp_s, found.patches[row], float(found.fields_px[row])))
            watch.bearings.see(ray, motion)
            if row not in holders and score >= LOOMING_SCORE and watch.growth.watched_s >= LOOMING_S:
                doubtful.append(row)
        self._by_lead, self._by_track = by_lead, {number: watch or _Watch() for number, watch in by_track.items()}
        return doubtful

    def _assessed(
        self, watch: _Watch, motion: CameraMotion, ray: Array, rad_per_px: float, velocity: Any, classes: Any
    ) -> Approach:
        growth, before, turning = watch.growth, watch.approach, watch.bearings.turning(motion)
        if not motion.lens and motion.model != "none":
            turning = Turning(np.array([*velocity, 0]) * rad_per_px, UNCALIBRATED_TURN_SIGMA_PX_S * rad_per_px)
        turn = math.hypot(*turning.rate) if turning else None
        span_rad = math.exp(growth.log_span_px) * rad_per_px
        course = Course(growth.per_s, growth.sigma, turn, turning.sigma if turning else 0.0, span_rad)
        closing = course.closing(before.time_to_collision_s is not None)
        known: dict[str, float] = {}
        if math.isfinite(growth.sigma):
            known["growth_per_s"] = growth.per_s
        if closing:
            known["time_to_collision_s"] = 1 / growth.per_s
        if closing and turn is not None:
            known["closest_approach_s"], known["closest_approach_spans"] = course.closest(growth.per_s, turn)
        if motion.lens:
            known |= _located(ray, turning)
        if motion.lens and math.isfinite(growth.span_sigma):
            spans_m = span_quantiles(np.array(classes), growth.span_sigma, self.settings)
            known |= _ranged(spans_m.tolist(), span_rad, known.get("closest_approach_spans"))
        return Approach(course.threat(closing, before.threat, self.settings), **known)


def _sights(boxes: Array, lens: Lens) -> tuple[Array, list[float]]:
    """Each box's ray, and the angle of a pixel along its longer side. Off the axis a pixel spans less."""
    centres, steps = centres_of(boxes), np.eye(2)[boxes[:, 2:].argmax(1)]
    rays, beside = np.split(lens.rays(np.vstack([centres, centres + steps])), 2)
    return rays, np.linalg.norm(beside - rays, axis=1).tolist()


def _located(ray: Array, turning: Turning | None) -> dict[str, float]:
    azimuth, elevation = bearing_of(ray)
    known = {"azimuth_rad": azimuth, "elevation_rad": elevation}
    if turning:
        axes = bearing_axes(azimuth, elevation)[1:]
        known["azimuth_rate_rad_s"], known["elevation_rate_rad_s"] = (axes @ turning.rate / (axes**2).sum(1)).tolist()
    return known


def _ranged(spans_m: list[float], span_rad: float, miss_spans: float | None) -> dict[str, float]:
    near, middle, far = (span_m / span_rad for span_m in spans_m)
    known = {"range_m": middle, "range_min_m": near, "range_max_m": far, "span_m": spans_m[1]}
    return known if miss_spans is None else known | {"closest_approach_m": miss_spans * spans_m[1]}
