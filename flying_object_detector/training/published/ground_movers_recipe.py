"""Training the ground_movers method's scene labels: the network, or boosted regions for one site."""

from __future__ import annotations

import shutil
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from torch import Tensor

from ...datatypes import GROUND_SCENE_CLASSES, Array
from ...errors import InputError
from ...lens import LOOKING_FORWARD, attitude
from ...published.ground_movers.labels import NETWORK, SITE, THUMBNAIL_PX
from ...published.ground_movers.regions import described_regions
from ...simulation import scenery
from ...simulation.roadside import CAR, GRASS, LAND, ROAD, Roadside
from ...simulation.solids import picture
from ...simulation.sprites import paste
from ...stages.frame_buffer import thumbnail_of
from .. import scene_task
from ..backdrops import log_uniform
from ..networks import SceneLabeller
from ..run import Run, make_files
from ..scene_photographs import NOT_SKY, Labelled, labelled_photographs, read_labelled, sized_like
from .boosting import boosted, export_trees

GENERATED_SCENES, STEPS, RATE = 1500, 14_000, 4e-3
LABELLING = scene_task.Labelling(GROUND_SCENE_CLASSES, THUMBNAIL_PX, 160)
VEHICLE_WEIGHT = 4.0  # vehicles are a thousandth of a view, and a mover needs only a few pixels of that label
PHOTOGRAPH_SHARE = 0.55  # of the generated scenes
SITE_ROUNDS = 80
MAX_SITE_FRAMES = 500
MIN_PURITY = 0.6  # of a region's pixels, in one class


class GroundNetworkRun(Run):
    """Learns from labelled photographs, and from generated scenes, which alone label vehicles and shadows."""

    def check(self) -> None:
        self._sets = labelled_photographs(self.request.clips)

    def make(self) -> None:
        paths = [self.work / "generated" / f"{number:05}.png" for number in range(self.amount(GENERATED_SCENES))]
        make_files(partial(_generated, self._sets, self.request.seed), paths)
        sets = self._sets + labelled_photographs(paths[0].parent)
        batches, new = (
            partial(scene_task.batches, sets, labelling=LABELLING),
            partial(SceneLabeller, len(LABELLING.classes)),
        )
        self.train(NETWORK, new, lambda _: batches, _loss, STEPS, RATE)


class SiteRun(Run):
    """Learns one site's regions from a few labelled frames."""

    def check(self) -> None:
        pairs = [pair for group in labelled_photographs(self.request.clips) for pair in group]
        if len(pairs) > MAX_SITE_FRAMES:
            raise InputError(f"a site takes up to {MAX_SITE_FRAMES} labelled frames, not {len(pairs)}")
        columns = zip(*map(_labelled_regions, pairs), strict=True)
        self._features, self._classes = (np.concatenate(column) for column in columns)
        if len(set(self._classes)) < 2:
            raise InputError(f"the labels in {self.request.clips} must cover regions of at least two classes")

    def make(self) -> None:
        present, numbers = np.unique(self._classes, return_inverse=True)
        trees = boosted(
            self._features, numbers, SITE_ROUNDS, self.request.seed, objective="multiclass", num_class=len(present),
            num_leaves=8, min_data_in_leaf=3, lambda_l2=1.0,
        )  # fmt: skip
        outputs = [[{"leaf_value": -1e3}] for _ in GROUND_SCENE_CLASSES]  # a class that was not taught never wins
        for place, number in enumerate(present):
            outputs[number] = trees[place :: len(present)]
        taught = ",".join(GROUND_SCENE_CLASSES[number] for number in present)
        export_trees(outputs, self._features.shape[1], SITE, self.work, taught=taught)
        if (network := self.start / f"{NETWORK}.onnx").exists():
            shutil.copyfile(network, self.work / f"{NETWORK}.onnx")


def _labelled_regions(pair: Labelled) -> tuple[Array, Array]:
    image, labels = read_labelled(pair)
    regions, features = described_regions(thumbnail_of(image, THUMBNAIL_PX))
    votes = np.bincount((regions * 256 + sized_like(labels, regions)).ravel(), minlength=256 * len(features)).reshape(
        -1, 256
    )
    taught = votes[:, : len(GROUND_SCENE_CLASSES)]
    pure = taught.max(1) >= MIN_PURITY * votes.sum(1)
    return features[pure], taught[pure].argmax(1)


def _generated(sets: list[list[Labelled]], seed: int, path: Path) -> bytes:
    """Writes a photograph, and returns its labels' file."""
    rng = np.random.default_rng([seed, int(path.stem), 1])
    pairs = sets[rng.integers(len(sets))]
    if rng.random() < PHOTOGRAPH_SHARE:
        image, labels = _with_cars(pairs[rng.integers(len(pairs))], rng)
    else:
        image, labels, *_ = Roadside(rng, varied=True).view(0.0)
    path.with_suffix(".jpg").write_bytes(cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes())
    return cv2.imencode(".png", labels)[1].tobytes()


def _with_cars(pair: Labelled, rng: np.random.Generator) -> tuple[Array, Array]:
    """A real photograph with generated cars, or the network would know a vehicle by its generated surroundings."""
    image, labels = read_labelled(pair)
    odds = np.isin(labels, (ROAD, LAND, GRASS, NOT_SKY)) + 5.0 * (labels == ROAD) + 1e-9
    pitch, typical_px, covered = rng.uniform(0.2, 1.4), log_uniform(rng, 7, 32), np.zeros_like(labels)
    for place in rng.choice(odds.size, min(round(odds.sum() / 2000), 30), p=odds.ravel() / odds.sum()):
        view = LOOKING_FORWARD @ attitude(0, pitch, 0).T @ attitude(rng.uniform(0, 7), 0, 0)
        sprite, centre = picture(scenery.car(rng), view, 30, 0.1), np.array(divmod(place, odds.shape[1])[::-1], float)
        linear = np.eye(2) * typical_px * rng.lognormal(0, 0.25) / sprite.length
        paste(image, sprite, centre, linear, rng.uniform(0.3, 0.9), tint=rng.lognormal(0, rng.choice([0.03, 0.4]), 3))
        paste(covered, sprite.toned(255, 0), centre, linear)
    return image, np.where(covered > 190, CAR, labels).astype(np.uint8)


def _loss(logits: Tensor, admitted: Tensor) -> Tensor:
    vehicles = admitted[:, CAR] & (admitted.sum(1) == 1)
    return (scene_task.cell_losses(logits, admitted) * (1 + (VEHICLE_WEIGHT - 1) * vehicles)).mean()
