"""A generated flight over roads among tall trees, with an exact scene label for each pixel and a box for each car."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..datatypes import GROUND_SCENE_CLASSES, VEHICLE, Array
from ..geometry import boxes_around
from . import scenery
from .solids import Part
from .sprites import rotation
from .world import Camera, noise, to_plane

SIZE, HFOV_DEG = (640, 360), 60.0
TEXTURE_PX, METRES_PER_TEXEL = 1024, 0.25
MIDDLE = np.full(2, TEXTURE_PX * METRES_PER_TEXEL / 2)
ROADS, CARS_PER_ROAD, TREES, HOUSES = 3, 5, 260, 30
TREE_GROWTH = 1.4  # which makes them 8 to 25 m tall
SENSOR_NOISE = 1.5
MIN_VISIBLE_SHARE = 0.4  # of a car's box; one that is hidden more counts neither way
SUBPIXEL_BITS = 4
TREE, GRASS, ROAD, BUILDING, LAND, CAR, SHADOW = (
    GROUND_SCENE_CLASSES.index(name) for name in ("tree", "grass", "road", "building", "land", VEHICLE, "shadow")
)


class View(NamedTuple):
    """One frame, and the truth about it."""

    image: Array
    labels: Array
    cars: Array  # a box for each
    plain: Array  # whether each shows enough to be found
    to_ground: Array  # the homography from the image to the ground's texture


class _Body(NamedTuple):
    points: list[Array]  # of each part, in the world at time 0
    colours: list[list[float]]
    label: int
    velocity: Array


class _Road(NamedTuple):
    middle: Array
    heading: float
    half_width_m: float

    def place(self, along_m: float, left_m: float) -> Array:
        return self.middle + rotation(self.heading) @ (along_m, left_m)

    def clearance_m(self, place: Array) -> float:
        return float(abs((place - self.middle) @ rotation(self.heading)[:, 1]) - self.half_width_m)


class Roadside:
    """A seeded scene, and a camera that flies over it. A `varied` one has any height, tilt and density."""

    def __init__(self, rng: np.random.Generator, varied: bool = False) -> None:
        self._rng, self._sun = rng, rng.normal(0, 0.3, 2)
        height_m, self._pitch = rng.uniform(*((25, 0.45), (150, 1.5)) if varied else ((60, 0.8), (85, 1.2)))
        self._start = np.append(MIDDLE - (height_m / math.tan(self._pitch) + 8, 0), height_m)
        self._velocity, self._phases = np.array([rng.uniform(8, 16), rng.normal(0, 3), 0]), rng.uniform(0, 7, 3)
        widest_m = 12 if varied else 6
        roads = [
            _Road(MIDDLE + rng.normal(0, 18, 2), rng.uniform(0, math.pi), rng.uniform(3.5, widest_m))
            for _ in range(ROADS)
        ]
        self._ground, self._labels = _terrain(roads, rng)
        self._bodies = [self._car(road, rank) for road in roads for rank in range(CARS_PER_ROAD)]
        for kind, count, clearance_m in ((scenery.house, HOUSES, 11), (scenery.tree, TREES, 5)):
            for place in MIDDLE + rng.uniform(-90, 90, (round(count * (rng.uniform(0.1, 2) if varied else 1)), 2)):
                if min(road.clearance_m(place) for road in roads) > clearance_m:
                    self._bodies.append(self._standing(kind(rng), place, kind is scenery.tree))
        self._cast_shadows()

    def view(self, time_s: float) -> View:
        """What the camera sees at a time."""
        yaw, pitch, roll = 0.03 * np.sin(1.3 * time_s + self._phases) + (0, self._pitch, 0)
        camera = Camera.posed(self._start + self._velocity * time_s, (yaw, pitch, roll), SIZE, HFOV_DEG)
        to_ground = to_plane(camera, camera.from_world.T @ np.linalg.inv(camera.matrix), 0.0, METRES_PER_TEXEL)
        image, owners = (
            cv2.warpPerspective(
                texture, to_ground, SIZE, flags=flags | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REFLECT
            )
            for texture, flags in ((self._ground, cv2.INTER_LINEAR), (self._labels, cv2.INTER_NEAREST))
        )
        cars, first = np.full((ROADS * CARS_PER_ROAD, 4), -1e3), len(GROUND_SCENE_CLASSES)
        depths = [np.linalg.norm(body.points[0][0, :2] - camera.position[:2]) for body in self._bodies]
        for number in np.lexsort(
            (np.negative(depths), np.not_equal([body.label for body in self._bodies], CAR))
        ).tolist():
            body = self._bodies[number]
            outline = _draw(body, time_s, camera, image, owners, first + number if body.label == CAR else body.label)
            if body.label == CAR and outline is not None:
                cars[number] = boxes_around((outline.min(0) + outline.max(0)) / 2, np.ptp(outline, axis=0))
        seen = np.bincount(owners.ravel(), minlength=first + len(cars))[first:]
        grain = np.random.default_rng(abs(round(time_s * 1000))).normal(0, SENSOR_NOISE, image.shape)
        image = (cv2.GaussianBlur(image, (0, 0), 0.6) + grain).clip(0, 255).astype(np.uint8)
        plain = seen > MIN_VISIBLE_SHARE * cars[:, 2:].prod(1)
        return View(image, np.where(owners < first, owners, CAR).astype(np.uint8), cars, plain, to_ground)

    def _car(self, road: _Road, rank: int) -> _Body:
        rng, side = self._rng, self._rng.choice([-1, 1])
        place = road.place((rank - CARS_PER_ROAD / 2 + rng.uniform(0.2, 0.8)) * 24, -side * road.half_width_m / 2)
        heading, tint = road.heading + math.pi * (side < 0), rng.lognormal(0, rng.choice([0.03, 0.5]), 3)
        velocity = np.append(rotation(heading)[:, 0] * rng.uniform(6, 14), 0)
        return _placed(scenery.car(rng), place, heading, 1.0, tint, CAR)._replace(velocity=velocity)

    def _standing(self, parts: list[Part], place: Array, tree: bool) -> _Body:
        tint = self._rng.lognormal(0, 0.12, 3) * ((0.6, 1.1, 0.85) if tree else 1)
        return _placed(
            parts, place, self._rng.uniform(0, 7), TREE_GROWTH if tree else 1, tint, TREE if tree else BUILDING
        )

    def _cast_shadows(self) -> None:
        shaded = np.zeros_like(self._labels)
        for points in (points for body in self._bodies if body.label != CAR for points in body.points):
            _fill(shaded, (points[:, :2] + points[:, 2:] * self._sun) / METRES_PER_TEXEL, 1)
        self._labels[shaded > 0] = SHADOW
        self._ground[shaded > 0] = self._ground[shaded > 0] * (np.array([1.15, 1, 0.95]) * self._rng.uniform(0.3, 0.55))


def _placed(parts: list[Part], place: Array, heading: float, scale: float, tint: Array, label: int) -> _Body:
    solid = [part for part in parts if part.opacity == 1]
    points = [
        np.column_stack([scale * part.points[:, :2] @ rotation(heading).T + place, scale * part.points[:, 2]])
        for part in solid
    ]
    return _Body(points, [(part.tone * tint).clip(0, 255).tolist() for part in solid], label, np.zeros(3))


def _terrain(roads: list[_Road], rng: np.random.Generator) -> tuple[Array, Array]:
    """The ground's colours and labels."""
    bare = cv2.resize(noise(rng, 64, 0.1), (TEXTURE_PX, TEXTURE_PX), interpolation=cv2.INTER_CUBIC) > rng.normal(
        0.4, 0.8
    )
    labels = np.where(bare, LAND, GRASS).astype(np.uint8)
    colours = np.array([(65, 125, 95), (105, 135, 160), (125, 122, 120)]) * rng.lognormal(0, 0.06, (3, 3))
    grass, land, tarmac = (colours * rng.uniform(0.6, 1.35, (3, 1))).clip(0, 230).astype(np.float32)
    ground = np.where(bare[..., None], land, grass) * (1 + 0.1 * noise(rng, TEXTURE_PX, 1.1))[..., None]
    for road in roads:
        for half_width_m, colour in (
            (road.half_width_m + rng.uniform(0, 1.5), tarmac * 1.25),
            (road.half_width_m, tarmac),
        ):
            strip = np.array(
                [road.place(along, left) for along in (-200, 200) for left in (-half_width_m, half_width_m)]
            )
            _fill(ground, strip / METRES_PER_TEXEL, colour.tolist())
            _fill(labels, strip / METRES_PER_TEXEL, ROAD)
    for road in roads:
        for along in np.arange(-200, 200, 9.0) if rng.random() < 0.7 else ():
            dash = np.array([road.place(along + step, left) for step in (0, 3) for left in (-0.1, 0.1)])
            _fill(ground, dash / METRES_PER_TEXEL, (215, 215, 215))
    ground *= (1 + 0.05 * noise(rng, TEXTURE_PX, 0.8))[..., None]
    return cv2.GaussianBlur(ground.clip(0, 255).astype(np.uint8), (0, 0), 0.6), labels


def _draw(body: _Body, time_s: float, camera: Camera, image: Array, owners: Array, owner: int) -> Array | None:
    """Paint a body's parts from far to near. Returns its points in the image; None if it is out of view."""
    seen, px_per_m = camera.project(np.vstack(body.points) + body.velocity * time_s)
    if px_per_m.min() <= 0 or (seen.max(0) < 0).any() or (seen.min(0) > SIZE).any():
        return None
    starts = np.cumsum([0, *map(len, body.points)])
    for part in np.argsort(np.add.reduceat(px_per_m, starts[:-1]) / np.diff(starts)):
        _fill(image, seen[starts[part] : starts[part + 1]], body.colours[part], cv2.LINE_AA)
        _fill(owners, seen[starts[part] : starts[part + 1]], owner)
    return seen


def _fill(image: Array, points: Array, colour: object, edge: int = cv2.LINE_8) -> None:
    hull = cv2.convexHull((points * 2**SUBPIXEL_BITS).astype(np.int32))
    cv2.fillConvexPoly(image, hull, colour, edge, SUBPIXEL_BITS)
