"""The st_cubes method's accuracy and cost, under each of its options."""

from __future__ import annotations

import time
from itertools import islice

import cv2
import numpy as np

from flying_object_detector import Pipeline, Recording
from flying_object_detector.datatypes import CameraMotion, Cubes, ScoredCubes
from flying_object_detector.evaluation.encounters import sceneries_of
from flying_object_detector.evaluation.metrics import figures
from flying_object_detector.geometry import centres_of
from flying_object_detector.io.settings_file import parse_assignments
from flying_object_detector.settings import COMPENSATORS, CUBE_CLASSIFIERS
from flying_object_detector.simulation.encounters import Encounter

from .lab import Figures, Lab, scored, table

# Each set's clips, and how many frames of each.
SETS = {
    "drones": ("ground_visible/drone_*.mp4", 40),
    "whole drone clips": ("ground_visible/drone_*.mp4", None),
    "pasted": ("pasted/*.mp4", 25),
}
COLLISIONS, COLLISION_FRAMES, COLLISION_S, COLLISION_PX = 30, 22, 3.5, 256
PAPER_AP = {"none": 0.49, "flow": 0.54, "trees": 0.75, "cnn": 0.85}
PAPER_COLLISIONS = {"none": 0.907, "cnn": 0.904}
PAPER_CUBE_MS = {"false": 123, "true": 193}
SIZES = ((28, 4), (28, 7), (28, 11), (40, 4), (40, 11))


def _film_collisions(lab: Lab) -> None:
    """Folders of images around aircraft on collision courses, at 30 Hz, with their labels."""
    sceneries = sceneries_of(map(Recording, sorted(lab.val.glob("empty_sky/*.mp4"))), lab.settings())
    drawn = (Encounter(0, number) for number in range(8 * COLLISIONS))
    for encounter in islice((one for one in drawn if one.collides and one.fps == 30), COLLISIONS):
        folder, rows = lab.out / "collisions" / str(encounter.number), []
        if folder.with_suffix(".txt").exists():
            continue
        folder.mkdir(parents=True, exist_ok=True)
        frames = list(
            islice(
                encounter.frames(sceneries[encounter.scenery_number % len(sceneries)], COLLISION_S), COLLISION_FRAMES
            )
        )
        boxes = np.array([box for _, _, box in frames])
        left, top = corner = (
            (centres_of(boxes).mean(0) - COLLISION_PX / 2)
            .clip(0, np.subtract(frames[0][1].shape[::-1], COLLISION_PX))
            .astype(int)
        )
        for number, ((_, image, _), box) in enumerate(zip(frames, boxes, strict=True), 1):
            cv2.imwrite(str(folder / f"{number}.png"), image[top : top + COLLISION_PX, left : left + COLLISION_PX])
            rows.append(",".join(map(str, (number, 1, *(box[:2] - corner), *box[2:], 1))))
        folder.with_suffix(".txt").write_text("\n".join(rows))


def cubes(lab: Lab, name: str, *options: str) -> Figures:
    """The figures of `evaluate`, and the time for each cube and for each frame."""
    settings = lab.settings(**{"method": "st_cubes"} | parse_assignments(options))
    pattern, frames = SETS.get(name, ("collisions/*", None))
    paths = sorted(path for path in (lab.val if name in SETS else lab.out).glob(pattern) if path.suffix != ".txt")
    clips, count, started_s = [], 0, time.process_time()
    for path in paths:
        pipeline, leads = Pipeline(settings), set[int]()

        def counted(cut: Cubes, motion: CameraMotion, classify=pipeline.stages.classifier, seen=leads) -> ScoredCubes:  # type: ignore[no-untyped-def]
            seen.update(cut.leads.tolist())
            return classify(cut, motion)

        pipeline.stages.classifier = counted
        clips.append(scored(pipeline, path, frames))
        count += len(leads)
    spent_ms = 1e3 * (time.process_time() - started_s)
    return figures(clips) | {
        "cube_ms": spent_ms / count,
        "frame_ms": spent_ms / sum(clip.recording.frames for clip in clips),
    }


def report(lab: Lab) -> str:
    """The tables, and the plot of the first."""
    _film_collisions(lab)
    pairs = {
        (kind, classifier): ("drones", f"compensator={kind}", f"cube_classifier={classifier}")
        for kind in COMPENSATORS
        for classifier in CUBE_CLASSIFIERS
    }
    sizes = {size: ("drones", f"cube_px={size[0]}", f"cube_frames={size[1]}") for size in SIZES}
    collisions = {kind: ("collisions", f"compensator={kind}") for kind in PAPER_COLLISIONS}
    scales = {(flag, name): (name, f"adjust_scale={flag}") for flag in PAPER_CUBE_MS for name in ("drones", "pasted")}
    methods = {
        (method, name): (name, f"method={method}")
        for method in ("st_cubes", "default")
        for name in ("whole drone clips", "pasted")
    }
    found = lab.measured(
        cubes, [case for cases in (methods, pairs, sizes, collisions, scales) for case in cases.values()]
    )

    series = {name: [found[pairs[kind, name]]["ap"] for kind in COMPENSATORS] for name in CUBE_CLASSIFIERS}
    costs = {name: [found[pairs[kind, name]]["cube_ms"] for kind in COMPENSATORS] for name in CUBE_CLASSIFIERS}
    lab.plot(
        "cubes",
        COMPENSATORS,
        {"AP": series | {"hog3d, in the paper": list(PAPER_AP.values())}, "ms for each cube": costs},
    )
    rows = zip(COMPENSATORS, *series.values(), PAPER_AP.values(), *costs.values(), strict=True)
    text = table(["Compensator", "AP: `hog3d`", "`cnn`", "Paper, HoG3D", "ms for each cube: `hog3d`", "`cnn`"], rows)
    text += table(
        ["Cube", "AP", "ms for each cube"],
        [
            (f"{side}x{side}x{frames}", found[case]["ap"], found[case]["cube_ms"])
            for (side, frames), case in sizes.items()
        ],
    )
    text += table(
        ["Compensator", "AP on collision courses", "Paper"],
        [(kind, found[case]["ap"], PAPER_COLLISIONS[kind]) for kind, case in collisions.items()],
    )
    text += table(
        ["`adjust_scale`", "AP", "`pasted`: `ap_iou50`", "ms for each frame", "ms for each cube", "Paper"],
        [
            (
                flag,
                (own := found[scales[flag, "drones"]])["ap"],
                found[scales[flag, "pasted"]]["ap_iou50"],
                own["frame_ms"],
                own["cube_ms"],
                paper_ms,
            )
            for flag, paper_ms in PAPER_CUBE_MS.items()
        ],
    )
    return text + table(
        ["Method", "Clips", "AP", "False tracks", "ms for each frame"],
        [
            (*names, *(found[case][figure] for figure in ("ap", "false_tracks", "frame_ms")))
            for names, case in methods.items()
        ],
    )
