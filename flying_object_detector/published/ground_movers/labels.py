"""Scene labels fine enough to show a road and what is on it, from a network or from what a user taught."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from ...datatypes import GROUND_SCENE_CLASSES, VEHICLE, Array
from ...errors import InputError
from ...runtime import Network, network_file
from ...settings import Settings
from ...stages.scene_labeller import SceneLabeller

THUMBNAIL_PX = 480
NETWORK, SITE = "ground_movers/scene", "ground_movers/site"
TREE, CAR = GROUND_SCENE_CLASSES.index("tree"), GROUND_SCENE_CLASSES.index(VEHICLE)
ANY = "any"


def classes_in(settings: Settings, name: str) -> Array:
    """Which scene classes a setting lists."""
    words = set(re.findall(r"[^\s,;]+", getattr(settings, name).lower()))
    if not words or not (words == {ANY} or words <= set(GROUND_SCENE_CLASSES)):
        raise InputError(
            f"setting {name} must be {ANY} or some of {','.join(GROUND_SCENE_CLASSES)}, not {getattr(settings, name)!r}"
        )
    return np.array([kind in words or ANY in words for kind in GROUND_SCENE_CLASSES])


def labeller_of(settings: Settings) -> Callable[[Array], Array]:
    """The site's own labeller if the model folder has one."""
    if not network_file(SITE, settings).exists():
        return SceneLabeller(settings, NETWORK)
    from .regions import described_regions  # needs the published extra

    classify = Network(SITE, settings)
    taught = classify.about["taught"]
    if not (np.isin(GROUND_SCENE_CLASSES, taught.split(",")) & classes_in(settings, "mover_classes")).any():
        raise InputError(f"this site was taught only {taught}, so mover_classes must name one of those")

    def label(thumbnail: Array) -> Array:
        regions, features = described_regions(thumbnail)
        return shares_of(classify(features).argmax(1))[regions]

    return label


def shares_of(labels: Array) -> Array:
    """Certain labels, in the form of a labeller's answer."""
    return 255 * np.eye(len(GROUND_SCENE_CLASSES), dtype=np.uint8)[labels]
