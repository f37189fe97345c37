"""Stage 4: say whether each st-cube shows something flying, and what."""

from __future__ import annotations

import math

import numpy as np

from ..datatypes import CLASSES, Array, CameraMotion, Cubes, ScoredCubes
from ..runtime import Network
from ..settings import Settings
from .proposer import sigmoid

PROPOSER_SHARE = 0.45  # the two networks err differently, so both get a say
MEMORY_S = 0.8  # of a lead's running verdict
MEMORY_SHARE = 0.7
NEW_LEAD_LOGIT = -2.0  # most new leads are clutter
NEW_LEAD_S = 0.07  # that doubt counts for this much footage


def proposer_logits(cubes: Cubes) -> Array:
    """On the classifier's scale: focal loss leaves the proposer's own about half as large."""
    scores = cubes.proposal_scores.clip(1e-4, 1 - 1e-4)
    return 2 * np.log(scores / (1 - scores))


class Classifier:
    """Scores cubes. A verdict includes the recent ones on the same lead, so that one odd frame decides little."""

    def __init__(self, settings: Settings) -> None:
        self._network = Network("classifier", settings)
        # By lead: a fading sum of logit times seconds, and one of seconds.
        self._verdicts: dict[int, tuple[float, float]] = {}
        self._index, self._stamp_s = 0, 0.0

    def __call__(self, cubes: Cubes, motion: CameraMotion) -> ScoredCubes:
        output = self.judged(cubes)
        logits = (1 - PROPOSER_SHARE) * output[:, 0] + PROPOSER_SHARE * proposer_logits(cubes)
        logits = (1 - MEMORY_SHARE) * logits + MEMORY_SHARE * self._running(cubes.leads, logits, motion)
        odds = np.exp(output[:, 1:].astype(float) - output[:, 1:].max(1, keepdims=True))
        return ScoredCubes(**vars(cubes), scores=sigmoid(logits), class_scores=odds / odds.sum(1, keepdims=True))

    def judged(self, cubes: Cubes) -> Array:
        """The network's logits: that each cube flies, then for each class."""
        return self._network(cubes.patches, cubes.context) if len(cubes) else np.empty((0, 1 + len(CLASSES)))

    def _running(self, leads: Array, logits: Array, motion: CameraMotion) -> Array:
        elapsed_s = motion.stamp_s - self._stamp_s
        if motion.since(self._index) is None:
            self._verdicts, elapsed_s = {}, NEW_LEAD_S
        self._index, self._stamp_s = motion.index, motion.stamp_s
        doubt = (NEW_LEAD_LOGIT * NEW_LEAD_S, NEW_LEAD_S)
        sums = np.array([self._verdicts.get(lead, doubt) for lead in leads.tolist()]).reshape(-1, 2)
        sums = sums * math.exp(-elapsed_s / MEMORY_S) + np.column_stack([logits, np.ones(len(logits))]) * elapsed_s
        self._verdicts = dict(zip(leads.tolist(), map(tuple, sums.tolist()), strict=True))
        return np.asarray(sums[:, 0] / sums[:, 1])
