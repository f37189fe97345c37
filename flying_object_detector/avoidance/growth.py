"""How fast an object grows in the image, which gives its time to collision without knowing its size."""

from __future__ import annotations

import math
from collections import deque
from itertools import islice
from statistics import fmean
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

    def advance(self, stamp_s: float) -> None:
        """Move on to this time at constant closing speed."""
        nearer = max(1 - self.per_s * (stamp_s - self._stamp_s), 0.5)
        self._stamp_s, self.per_s = stamp_s, min(self.per_s / nearer, MAX_GROWTH_PER_S)
        self.log_span_px, self._weight = self.log_span_px - math.log(nearer), self._weight * nearer**4

    def pairs(self) -> list[tuple[View, View]]:
        """The latest view with earlier ones to compare it to, unless it has been taken in already."""
        if not self._views or self.last_view_s <= self._measured_s:
            return []
        ages_s = self.last_view_s - np.array([view.stamp_s for view in self._views])
        chosen = set(np.abs(ages_s[:, None] - BASELINES_S).argmin(0).tolist())
        return [(self._views[-1], self._views[place]) for place in sorted(chosen)]

    def take_in(self, pairs: list[tuple[View, View]], output: list[list[float]]) -> None:
        """The network's answers for `pairs`."""
        fading, self._measured_s = math.exp((self._measured_s - self.last_view_s) / SMOOTHING_S), self.last_view_s
        self.log_span_px += (fmean(row[SPAN] for row in output) + SPAN_BIAS - self.log_span_px) * (1 - fading)
        self.span_sigma = SPAN_DOUBT * math.exp(fmean(row[SPAN_SIGMA] for row in output))
        ages_s = [now.stamp_s - before.stamp_s for now, before in pairs]
        rated = [self._rated(row, age_s) for row, age_s in zip(output, ages_s, strict=True) if age_s >= MIN_BASELINE_S]
        if rated:
            weights = [weight for _, weight in rated]
            mean = sum(rate * weight for rate, weight in rated) / sum(weights)
            self._weight, self._share = self._weight * fading + max(weights), self._share * fading + 1
            self.per_s += (mean - self.per_s) * max(weights) / self._weight

    def _rated(self, answer: list[float], age_s: float) -> tuple[float, float]:
        """One pair's growth each second, and its inverse variance."""
        sigma = max(math.exp(answer[RATIO_SIGMA]), MIN_SIGMA)
        # Undo the network's lean towards no change, which would make every collision seem later than it is.
        reliance = max(1 - (sigma / PAIR_RATIO_SIGMA) ** 2, 0.5)
        rate = min(math.expm1(answer[RATIO] / reliance) / age_s, MAX_GROWTH_PER_S)
        return rate, (age_s * reliance / (sigma * (1 + max(self.per_s, 0) * age_s))) ** 2


def measure(growths: list[Growth], stamp_s: float, network: Network) -> None:
    """Bring some objects up to this time, with one run of the network for all their new views."""
    for growth in growths:
        growth.advance(stamp_s)
    due = [(growth, pairs) for growth in growths if (pairs := growth.pairs())]
    if due:
        views = [view for _, pairs in due for pair in pairs for view in pair]
        patches, fields_px = np.array([view.patch for view in views]), [view.field_px for view in views]
        answers = iter(
            network(patches.reshape(-1, 2, *patches.shape[1:]), np.array(fields_px, np.float32).reshape(-1, 2)).tolist()
        )
        for growth, pairs in due:
            growth.take_in(pairs, list(islice(answers, len(pairs))))
