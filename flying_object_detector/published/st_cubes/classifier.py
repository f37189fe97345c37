"""Stage 4: boosted trees on HoG3D, or a 3D convolutional network, say whether a cube shows something flying."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...datatypes import CLASSES, Array, CameraMotion, Cubes, ScoredCubes
from ...runtime import Network
from ...settings import Settings
from ...stages.proposer import sigmoid
from .hog import hog3d
from .windows import in_chunks

DESCRIPTORS: dict[str, Callable[[Array], Array]] = {"hog3d": hog3d, "cnn": np.asarray}
RARITY_LOGIT = -3.0  # aircraft are far rarer among windows than among the cubes that are learnt from


def role_of(classifier: str, compensator: str) -> str:
    """Each classifier learns from the cubes of one compensator."""
    return f"st_cubes/{classifier}_after_{compensator}"


class CubeClassifier:
    """Scores each cube once, however many frames it is on. It names no class."""

    def __init__(self, settings: Settings) -> None:
        self._network = Network(role_of(settings.cube_classifier, settings.compensator), settings)
        self._describe = DESCRIPTORS[settings.cube_classifier]
        self._scores: dict[int, float] = {}

    def __call__(self, cubes: Cubes, _motion: CameraMotion) -> ScoredCubes:
        scores = np.array([self._scores.get(lead, np.nan) for lead in cubes.leads.tolist()])
        new = np.flatnonzero(np.isnan(scores))
        if len(new):
            logits = in_chunks(lambda rows: self._network(self._describe(cubes.patches[rows])), new)
            scores[new] = sigmoid(logits[:, 0].astype(float) + RARITY_LOGIT)
        self._scores = dict(zip(cubes.leads.tolist(), scores.tolist(), strict=True))
        return ScoredCubes(**vars(cubes), scores=scores, class_scores=np.zeros((len(cubes), len(CLASSES))))
