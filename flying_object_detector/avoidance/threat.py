"""Closest approach and threat, from growth and bearing rate alone.

Both are rates relative to the range, so the time of closest approach, and the miss distance counted in the
target's own spans, need no size.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..datatypes import CAUTION, NONE, UNKNOWN, WARNING
from ..settings import Settings

SURE_SIGMAS = 2.5  # the evidence that it takes to call a target closing, or harmless
KEEP_SIGMAS = 1.0  # and to go on calling it closing
RAISE_SIGMAS = 1.5  # growth is taken as this much less when a warning is first raised
KEEP_FACTOR = 1.6  # a threat is lowered only once it is this far past the limits that raised it
MAX_TIME_S = 120.0  # slower growth cannot be told from none


@dataclass(frozen=True)
class Course:
    """A target's motion relative to the camera, taken as straight and steady."""

    growth_per_s: float
    growth_sigma: float
    turn_rad_s: float | None  # None where the camera's own rotation is unknown
    turn_sigma: float
    span_rad: float

    def closing(self, was_closing: bool) -> bool:
        """Whether the growth is more than noise."""
        sigmas = KEEP_SIGMAS if was_closing else SURE_SIGMAS
        return self.growth_per_s > max(sigmas * self.growth_sigma, 1 / MAX_TIME_S)

    def closest(self, growth_per_s: float, turn_rad_s: float) -> tuple[float, float]:
        """Seconds to the closest approach, and the miss distance in spans, at these rates."""
        speed = math.hypot(growth_per_s, turn_rad_s)
        return growth_per_s / speed**2, turn_rad_s / speed / self.span_rad

    def threat(self, closing: bool, before: str, settings: Settings) -> str:
        """`none` needs evidence, as `warning` does. Without either, the threat is unknown."""
        least_turn = max((self.turn_rad_s or 0) - SURE_SIGMAS * self.turn_sigma, 0)
        if closing:
            time_s, spans = self.closest(self.growth_per_s, max((self.turn_rad_s or 0) - self.turn_sigma, 0))
            if before == WARNING:
                warn = time_s <= settings.warning_s * KEEP_FACTOR and spans <= settings.warning_spans * KEEP_FACTOR
            else:
                # A wing beat can pass for a spurt of growth, which would make a clear pass look like a hit.
                least_growth = self.growth_per_s - RAISE_SIGMAS * self.growth_sigma
                warn = (
                    self.turn_rad_s is not None
                    and time_s <= settings.warning_s
                    and self.closest(least_growth, self.turn_rad_s)[1] <= settings.warning_spans
                )
            if warn:
                return WARNING
            slack = KEEP_FACTOR if before in (CAUTION, WARNING) else 1
            if time_s <= settings.caution_s * slack and spans <= settings.caution_spans * math.sqrt(slack):
                return CAUTION
        most_growth = self.growth_per_s + SURE_SIGMAS * self.growth_sigma
        if most_growth < 1 / settings.caution_s or self.closest(most_growth, least_turn)[1] > settings.caution_spans:
            return NONE
        return UNKNOWN
