"""How fast an object grows in the image, which gives its time to collision without knowing its size."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ..datatypes import Array
from ..runtime import Network

VIEW_PERIOD_S = 0.1
BASELINES_S = (0.5, 1.0, 1.8, 3.0)  # short ones answer early; long ones see slow growth, and outlast a wing beat
MIN_BASELINE_S = 0.45  # over less, a wing beat reads as growth
SMOOTHING_S = 0.45
MIN_SIGMA = 0.015  # of a log ratio: the network's confidence is not trusted beyond this
MAX_GROWTH_PER_S = 5.0
SPAN_DOUBT = 1.3  # the network learnt its error on better boxes than the proposer gives
SPAN_BIAS = 0.08  # proposed boxes miss thin wing tips, and the network leans on their size
PAIR_RATIO_SIGMA = 0.5  # the spread of the log ratios that the network learnt from, which it leans on when unsure

# Channels of the network's output.
RATIO, RATIO_SIGMA, SPAN, SPAN_SIGMA = range(4)


class View(NamedTuple):
    """An object at one time."""

    stamp_s: float
    patch: Array
    field_px: float


class Growth:
    """One object's growth, from a network that compares its present patch with earlier ones.

    The network has seen wings bank and flap between two patches, and reports only the change of range.
    """

    def __init__(self) -> None:
        self._views: deque[View] = deque(maxlen=round(BASELINES_S[-1] / VIEW_PERIOD_S) + 2)
        self._stamp_s, self._measured_s = 0.0, -math.inf
        self._weight, self._share = 0.0, 0.0  # fading sums of inverse variance, and of 1
        self.per_s = 0.0  # closing speed over range
        self.log_span_px, self.span_sigma = 0.0, math.inf  # the object's true span as it would appear side on

    @property
    def sigma(self) -> float:
        """The standard error of `per_s`. Successive measurements share their errors, so averaging gains little."""
        return math.sqrt(self._share / self._weight / (1 + self._share / 4)) if self._weight else math.inf

    @property
    def last_view_s(self) -> float:
        """When the object was last seen."""
        return self._views[-1].stamp_s

    @property
    def watched_s(self) -> float:
        """The time that the kept views span."""
        return self.last_view_s - self._views[0].stamp_s

    def see(self, view: View) -> None:
        """Keep the view if one is due."""
        if not self._views or view.stamp_s - self.last_view_s >= VIEW_PERIOD_S - 0.01:
            self._views.append(view)

    def advance(self, stamp_s: float, network: Network) -> None:
        """Move on to this time at constant closing speed, then take in the latest view if it is new."""
        nearer = max(1 - self.per_s * (stamp_s - self._stamp_s), 0.5)
        self._stamp_s, self.per_s = stamp_s, min(self.per_s / nearer, MAX_GROWTH_PER_S)
        self.log_span_px, self._weight = self.log_span_px - math.log(nearer), self._weight * nearer**4
        if self._views and self.last_view_s > self._measured_s:
            self._measure(network)

    def _measure(self, network: Network) -> None:
        now, ages_s = self._views[-1], self.last_view_s - np.array([view.stamp_s for view in self._views])
        chosen = sorted({int(np.abs(ages_s - baseline_s).argmin()) for baseline_s in BASELINES_S})
        earlier, ages_s = [self._views[place] for place in chosen], ages_s[chosen]
        output = network(
            np.array([(now.patch, view.patch) for view in earlier]),
            np.array([(now.field_px, view.field_px) for view in earlier], np.float32),
        ).astype(float)
        fading, self._measured_s = math.exp((self._measured_s - now.stamp_s) / SMOOTHING_S), now.stamp_s
        self.log_span_px += (output[:, SPAN].mean() + SPAN_BIAS - self.log_span_px) * (1 - fading)
        self.span_sigma = SPAN_DOUBT * math.exp(output[:, SPAN_SIGMA].mean())
        usable = ages_s >= MIN_BASELINE_S
        if not usable.any():
            return
        output, ages_s = output[usable], ages_s[usable]
        sigmas = np.exp(output[:, RATIO_SIGMA]).clip(MIN_SIGMA)
        # Undo the network's lean towards no change, which would make every collision seem later than it is.
        reliance = (1 - (sigmas / PAIR_RATIO_SIGMA) ** 2).clip(0.5)
        rates = (np.expm1(output[:, RATIO] / reliance) / ages_s).clip(-1 / ages_s, MAX_GROWTH_PER_S)
        weights = (ages_s * reliance / (sigmas * (1 + max(self.per_s, 0) * ages_s))) ** 2
        self._weight, self._share = self._weight * fading + weights.max(), self._share * fading + 1
        self.per_s += float((np.average(rates, weights=weights) - self.per_s) * weights.max() / self._weight)
