"""The ground_movers method: on generated scenes with exact labels, and on real clips with one labelled vehicle."""

from __future__ import annotations

import pickle
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from flying_object_detector import Pipeline
from flying_object_detector.cli.main import main
from flying_object_detector.datatypes import Array, Result
from flying_object_detector.evaluation.clips import WARM_UP_FRAMES
from flying_object_detector.evaluation.matching import FALSE, by_centre, match
from flying_object_detector.geometry import transform
from flying_object_detector.io.labels import Labels
from flying_object_detector.published.ground_movers.labels import shares_of
from flying_object_detector.simulation.roadside import BUILDING, CAR, TREE, Roadside, View
from flying_object_detector.stages.scene_stabilizer import SceneStabilizer

from .lab import Figures, Lab, scored, table

SCENES, FRAMES, FPS, LAG, TAUGHT_FRAMES = range(8), 40, 30, 4, (-2.0, 3.0)
UNFILTERED = {"mover_classes": "any"}
# Each variant's source of labels, and its settings.
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "No scene labels": ("network", {"ground_classes": "any", **UNFILTERED}),
    "Exact labels, for the points alone": ("exact", UNFILTERED),
    "Exact labels": ("exact", {}),
    "Exact labels, and vehicle pixels": ("exact", {"mover_vehicle_px": 5}),
    "The network's labels, for the points alone": ("network", UNFILTERED),
    "The network's labels": ("network", {}),
    "The network's labels, and vehicle pixels": ("network", {"mover_vehicle_px": 5}),
    "Labels taught from two frames": ("taught", {}),
    "The default method's stabiliser": ("default", UNFILTERED),
    "Tensor voting, exact labels": ("exact", {"segmenter": "tensor_voting"}),
    "GPCA, no scene labels": ("network", {"segmenter": "gpca", "ground_classes": "any", **UNFILTERED}),
    "GPCA, exact labels": ("exact", {"segmenter": "gpca"}),
}
REAL_VARIANTS = ("No scene labels", "The network's labels", "The network's labels, and vehicle pixels")


def film(lab: Lab, scene: str) -> Figures:
    """Keep a scene's views, and teach its site from two frames that lie well outside them."""
    roadside, site = Roadside(np.random.default_rng(int(scene))), lab.out / f"site_{scene}"
    (lab.out / f"scene_{scene}.pickle").write_bytes(pickle.dumps([roadside.view(n / FPS) for n in range(FRAMES)]))
    (site / "frames").mkdir(parents=True, exist_ok=True)
    for number, view in enumerate(map(roadside.view, TAUGHT_FRAMES)):
        cv2.imwrite(str(site / "frames" / f"{number}.jpg"), view.image)
        cv2.imwrite(str(site / "frames" / f"{number}.png"), view.labels)
    if main(
        ["train", str(site / "frames"), "--method", "ground_movers", "--model", lab.model, "--out", str(site / "model")]
    ):
        raise SystemExit(f"could not teach {site}")
    return {}


def generated(lab: Lab, variant: str) -> Figures:
    """As in the paper, a second blob on a vehicle is a false alarm."""
    (source, values), totals, errors_px, accuracies = VARIANTS[variant], Counter[str](), [], []
    settings, started_s = lab.settings(method="ground_movers", max_cubes=512, **values), time.process_time()
    for scene in SCENES:
        views: list[View] = pickle.loads((lab.out / f"scene_{scene}.pickle").read_bytes())
        pipeline = Pipeline(
            replace(settings, model=str(lab.out / f"site_{scene}/model")) if source == "taught" else settings
        )
        stabilizer = pipeline.stages.scene_stabilizer
        assert isinstance(stabilizer, SceneStabilizer)
        if source == "exact":
            stabilizer.label = _exact_labeller(views)
        if source == "default":
            pipeline = Pipeline(lab.settings())
        for number, view in enumerate(views):
            result = pipeline(view.image, number / FPS)
            if number >= WARM_UP_FRAMES:
                outcomes = _outcomes(result, view)
                found, false = int((outcomes >= 0).sum()), int((outcomes == FALSE).sum())
                totals.update(frames=1, cars=int(view.plain.sum()), found=found, false=false)
                errors_px.append(_ground_error_px(result, views[number - LAG], view))
        spent_s = time.process_time()
        if source in ("network", "taught"):
            labels = stabilizer.label(result.frame.thumbnail).argmax(2).astype(np.uint8)
            accuracies.append(
                np.mean(
                    cv2.resize(labels, view.labels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) == view.labels
                )
            )
    return {
        "found": totals["found"] / totals["cars"],
        "false": totals["false"] / totals["frames"],
        "error_px": np.mean(errors_px),
        "labels": np.mean(accuracies) if accuracies and values.get("ground_classes") != "any" else None,
        "frame_ms": round(1e3 * (spent_s - started_s) / (FRAMES * len(SCENES))),
    }


def _exact_labeller(views: list[View]) -> Callable[[Array], Array]:
    remaining = iter(views)
    return lambda _: shares_of(next(remaining).labels)


def _outcomes(result: Result, view: View) -> Array:
    found = Labels.of(
        [[1, -1, *box, score, 0] for box, score in zip(result.detections.boxes, result.detections.scores, strict=True)]
    )
    return match(
        found, Labels.of([[1, -1, *box, plain, 0] for box, plain in zip(view.cars, view.plain, strict=True)]), by_centre
    )


def _ground_error_px(result: Result, before: View, now: View) -> float:
    """The mean distance between where the estimate and the truth take the visible ground, over the lag."""
    points = 8.0 * np.argwhere(~np.isin(before.labels[::8, ::8], (TREE, BUILDING, CAR)))[:, ::-1]
    truth = transform(np.linalg.inv(now.to_ground) @ before.to_ground, points)
    return float(np.linalg.norm(transform(result.motion.homographies[LAG - 1], points) - truth, axis=1).mean())


def real(lab: Lab, variant: str, clip: str) -> Figures:
    """Other movers are unlabelled, so the other detections are not all false."""
    pipeline = Pipeline(lab.settings(method="ground_movers", **VARIANTS[variant][1]))
    run = scored(pipeline, lab.val / f"empty_sky/{clip}.mp4", label_file=lab.val / f"ground_movers/{clip}.txt")
    others = int((run.outcomes == FALSE).sum())
    return {"found": len(run.results) - others, "labels": len(run.labels), "others": others, "frames": run.frames}


def report(lab: Lab) -> str:
    """The two tables, and the plot of the first."""
    lab.measured(film, [(str(scene),) for scene in SCENES])
    found = {name: figures for (name,), figures in lab.measured(generated, [(name,) for name in VARIANTS]).items()}
    stabiliser = found.pop("The default method's stabiliser")
    titles = {"found": "Detection rate", "false": "False alarms per frame", "error_px": "Homography error, px"}
    lab.plot(
        "ground", list(found), {title: {"": [one[key] for one in found.values()]} for key, title in titles.items()}
    )
    rows = [[name, *figures.values()] for name, figures in found.items()]
    rows.append(["The default method's stabiliser", None, None, stabiliser["error_px"], None, None])
    text = table(["Variant", *titles.values(), "Pixels labelled rightly", "ms for each frame"], rows)

    clips = sorted(path.stem for path in lab.val.glob("ground_movers/*.txt"))
    runs, rows = lab.measured(real, [(name, clip) for name in REAL_VARIANTS for clip in clips]), []
    for name in REAL_VARIANTS:
        own = [runs[name, clip] for clip in clips]
        total = sum(map(Counter, own), Counter[str]())
        rates = [f"{one['found'] / one['labels']:.2f}" for one in (total, *own)]
        rows.append([name, *rates, total["others"] / total["frames"]])
    return text + table(
        ["Variant", "Vehicle found", *(f"`{clip}`" for clip in clips), "Other detections per frame"], rows
    )
