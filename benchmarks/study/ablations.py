"""The default method with each part taken out in turn. No network is trained again for it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from flying_object_detector import Pipeline
from flying_object_detector.evaluation.metrics import figures
from flying_object_detector.published.ground_movers import GroundStabilizer
from flying_object_detector.stages.classifier import proposer_logits
from flying_object_detector.stages.homography import STILL
from flying_object_detector.stages.stack import SLOTS, Stack

from .lab import Figures, Lab, scored, table

SETS = ("pasted", "air_to_air", "ground_thermal", "empty_sky")


def _single_frame(stages: Any) -> None:
    """As in the paper's comparison, each frame is judged alone and the verdicts are then averaged over time."""
    remember = stages.motion_compensator.remember

    def forgetful(stabilized: Any) -> Stack:
        return Stack.of({stabilized.frame.index: remember(stabilized).pyramids[0]}, stabilized.motion)

    stages.motion_compensator.remember = forgetful


def _no_labels(stages: Any) -> None:
    label = stages.scene_stabilizer.label
    stages.scene_stabilizer.label = lambda thumbnail: label(thumbnail) * 0


def _no_stabilisation(stages: Any) -> None:
    stages.scene_stabilizer.step = lambda *_: STILL


def _no_compensation(stages: Any) -> None:
    stages.motion_compensator.centre = lambda _, guesses, *__: guesses[:, :1].repeat(SLOTS, 1)


def _no_classifier(stages: Any) -> None:
    stages.classifier.judged = lambda cubes: np.outer(proposer_logits(cubes), (1, 0, 0, 0, 0))


def _no_adjustment(stages: Any) -> None:
    stages.scale_adjuster.fitted = lambda cubes: cubes.boxes


def _papers_fit(stages: Any) -> None:
    stages.scene_stabilizer.step = GroundStabilizer(stages.scene_stabilizer.settings).step


ABLATIONS: dict[str, Callable[[Any], None]] = {
    "Nothing": lambda _: None,
    "Past frames": _single_frame,
    "Scene labels": _no_labels,
    "Stabilisation": _no_stabilisation,
    "Motion compensation": _no_compensation,
    "Cube classifier": _no_classifier,
    "Scale adjustment": _no_adjustment,
    "MAGSAC++, for the paper's MLESAC": _papers_fit,
}


def without(lab: Lab, part: str, name: str) -> Figures:
    """The figures of `evaluate` on one whole set."""
    clips = []
    for path in sorted(lab.val.glob(f"{name}/*.mp4")):
        pipeline = Pipeline(lab.settings())
        ABLATIONS[part](pipeline.stages)
        clips.append(scored(pipeline, path))
    return dict(figures(clips))


def report(lab: Lab) -> str:
    """The table, and its plot."""
    found = lab.measured(without, [(part, name) for part in ABLATIONS for name in SETS])

    def column(name: str, figure: str) -> list[float]:
        return [found[part, name][figure] for part in ABLATIONS]

    precisions = {name: column(name, "ap") for name in SETS[:-1]}
    false = {name: column(name, "false_tracks") for name in ("pasted", "empty_sky")}
    overlaps = column("pasted", "ap_iou50")
    lab.plot(
        "ablations",
        list(ABLATIONS),
        {"AP": precisions, "False tracks": false, "AP at 50% overlap, on pasted": {"": overlaps}},
    )
    header = ["Taken out", "AP: `pasted`", "`air_to_air`", "`ground_thermal`", "False tracks: `pasted`", "`empty_sky`"]
    columns = (*precisions.values(), *false.values(), column("pasted", "tracked_recall"), overlaps)
    return table([*header, "`pasted`: `tracked_recall`", "`ap_iou50`"], zip(ABLATIONS, *columns, strict=True))
