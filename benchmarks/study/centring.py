"""Centring error: how far from its aircraft each compensator leaves a window that started off centre."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from flying_object_detector import Pipeline, Recording
from flying_object_detector.datatypes import Array, Pyramid
from flying_object_detector.geometry import centres_of
from flying_object_detector.io.labels import read_labels
from flying_object_detector.published.st_cubes.compensation import Compensator
from flying_object_detector.published.st_cubes.windows import FIELDS_PX
from flying_object_detector.settings import COMPENSATORS
from flying_object_detector.stages.centring import Centring
from flying_object_detector.stages.cube_layout import fields_of
from flying_object_detector.stages.stack import SLOTS, Stack
from flying_object_detector.training.cutouts import lift

from .lab import Figures, Lab, table

SETS = {"Real drones": "ground_visible/drone_*.mp4", "Pasted over clutter": "pasted/*.mp4"}
DEFAULT = "the default method's"
PAPER = {"none": 0.147, "trees": 0.094, "cnn": 0.067}
REACH = 0.25  # of the patch, which is half of the object's size, as in the paper
FRAMES, EVERY, TRIES = 120, 5, 8


def _aircraft(lab: Lab, name: str) -> Iterator[tuple[Stack, Array]]:
    """Frames with their past, and one tight box each. A loose label counts only if the sky lets it be tightened."""
    for path in sorted(lab.val.glob(SETS[name])):
        labels, stages = read_labels(path.with_suffix(".txt")), Pipeline(lab.settings()).stages
        history: dict[int, Pyramid] = {}
        for number, (image, stamp_s) in enumerate(islice(Recording(path), FRAMES), 1):
            stabilized = stages.scene_stabilizer(stages.frame_buffer(image, stamp_s))
            history[number] = stabilized.frame.pyramid
            for box in labels.boxes[
                (labels.frames == number) & (labels.scores > 0) & (number > 10) & (number % EVERY == 0)
            ]:
                if path.parent.name == "pasted":
                    yield Stack.of(history, stabilized.motion), box
                elif (lifted := lift(image, box)) and lifted.whole:
                    yield Stack.of(history, stabilized.motion), lifted.box


def centring(lab: Lab, name: str) -> Figures:
    """The error along each axis, in patch widths: its root mean square, as in the paper, and its median size."""
    rng, default = np.random.default_rng(0), Centring(lab.settings())
    compensators = {kind: Compensator(lab.settings(compensator=kind)) for kind in COMPENSATORS}
    errors: dict[str, list[Array]] = {kind: [] for kind in (*COMPENSATORS, DEFAULT)}
    for stack, box in _aircraft(lab, name):
        field_px, centre = max(2 * box[2:].max(), FIELDS_PX[0]), centres_of(box)
        starts = centre + rng.uniform(-REACH, REACH, (TRIES, 2)) * field_px
        windows, images = np.column_stack([starts, np.full(TRIES, field_px)]), stack.pyramids[:3]
        for kind, compensator in compensators.items():
            paths = compensator.paths(images, [compensator.placed(image, windows) for image in images])
            errors[kind].append((paths[:, 0, :2] - centre) / field_px)
        paths = default(
            stack, starts[:, None].repeat(SLOTS, 1), np.full(TRIES, fields_of(box)), np.ones((TRIES, SLOTS), bool)
        )
        errors[DEFAULT].append((paths[:, 0] - centre) / field_px)
    return {
        kind: {"rms": np.sqrt(np.mean(np.square(found))), "median": np.median(np.abs(found)), "boxes": len(found)}
        for kind, found in errors.items()
    }


def report(lab: Lab) -> str:
    """The table, and its plot."""
    found, kinds = lab.measured(centring, [(name,) for name in SETS]), (*COMPENSATORS, DEFAULT)
    series = {name: [figures[kind]["rms"] for kind in kinds] for (name,), figures in found.items()}
    lab.plot(
        "centring",
        kinds,
        {"RMS error, in patch widths": series | {"The paper's drones": [PAPER.get(kind, 0) for kind in kinds]}},
    )
    header = [
        text for (name,), figures in found.items() for text in (f"{name}, {figures['none']['boxes']} boxes", "Median")
    ]
    rows = [
        [
            kind,
            *(f"{figures[kind][which]:.3f}" for figures in found.values() for which in ("rms", "median")),
            PAPER.get(kind),
        ]
        for kind in kinds
    ]
    return table(["Compensator", *header, "Paper"], rows)
