"""How large an object may really be, given what it looks like."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..datatypes import CLASSES, Array
from ..settings import Settings

# Nine in ten of each class span this many metres. An airplane may be a model or an airliner.
SPANS_M = {"drone": (0.3, 1.8), "airplane": (1.2, 35.0), "helicopter": (7.0, 17.0), "bird": (0.25, 1.8)}
CLASS_DOUBT = 0.1  # the share of the odds that is spread evenly, however sure the classifier is
STATED_SIGMA = 0.05  # of a stated size, as a log ratio
QUANTILES = (0.03, 0.5, 0.97)
_SIGMAS_IN_NINE_TENTHS = 3.29
_LOG_SPANS = np.linspace(np.log(0.005), np.log(500), 600)


def span_quantiles(class_scores: Array, measurement_sigma: float, settings: Settings) -> Array:
    """The smallest, middle and largest span in metres that the apparent size may stand for.

    `measurement_sigma` is the log error of the apparent size, which widens the answer as a doubt of size does.
    """
    means, sigmas = _log_spans(tuple(getattr(settings, f"{name}_size_m") for name in CLASSES))
    odds, sigmas = (1 - CLASS_DOUBT) * class_scores + CLASS_DOUBT / len(CLASSES), np.hypot(sigmas, measurement_sigma)
    density = odds / sigmas @ np.exp(-0.5 * np.minimum(((_LOG_SPANS - means[:, None]) / sigmas[:, None]) ** 2, 200))
    return np.exp(np.interp(QUANTILES, (density.cumsum() - density / 2) / density.sum(), _LOG_SPANS))


@lru_cache(1)
def _log_spans(stated_m: tuple[float, ...]) -> Array:
    """Each class's mean, then each one's standard deviation."""
    return np.transpose([
        (np.log(size_m), STATED_SIGMA) if size_m else ((low + high) / 2, (high - low) / _SIGMAS_IN_NINE_TENTHS)
        for size_m, (low, high) in zip(stated_m, np.log([SPANS_M[name] for name in CLASSES]), strict=True)
    ])  # fmt: skip
