"""What is pasted into a backdrop: aircraft, and look-alikes that are bound to the ground."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..datatypes import CLASSES, SCENE_CLASSES, Array, StabilizedFrame
from ..geometry import inside, transform
from ..simulation import scenery
from ..simulation.airframes import AIRFRAMES
from ..simulation.solids import LOOKING_FORWARD, attitude, picture
from ..simulation.sprites import Sprite, rotation
from .backdrops import log_uniform
from .cutouts import Cutout

CUTOUT_SHARE = 0.5
POSES = 5  # pictures of a wing beat or a rotor's turn

# How likely each scene class is to hold a ground object, in the order of SCENE_CLASSES.
_FOOTING = np.array([0, 0.1, 0.4, 1.5, 0.5, 0.4, 0.8, 0.4])
assert len(_FOOTING) == len(SCENE_CLASSES)


@dataclass
class Actor:
    """A sprite's part in a shot. Times run from the shot's middle, where it stands at `place`."""

    poses: list[Sprite]
    place: Array
    length_px: float
    velocity: Array  # px/s against the background
    flying: bool = False
    kind: int = -1
    pose_hz: float = 0.0
    acceleration: Array = field(default_factory=lambda: np.zeros(2))
    held_in_view: float = 0.0  # 1 if the camera follows it, 0 if it is carried along with the background
    growth_per_s: float = 0.0
    roll: float = 0.0
    roll_rate: float = 0.0
    stretch: tuple[float, float] = (1.0, 1.0)
    blur_px: float = 0.0
    presence: float = 1.0  # the share of frames that show it

    def position(self, time_s: float, from_middle: Array) -> Array:
        """Where it is, given the background's homography from the middle frame."""
        moved = self.place + self.velocity * time_s + self.acceleration * time_s**2 / 2
        return np.asarray(self.held_in_view * moved + (1 - self.held_in_view) * transform(from_middle, moved))

    def look(self, time_s: float) -> tuple[Sprite, Array]:
        """Its sprite, and the 2x2 map to draw it with. Poses run forwards, then back."""
        turn = int(abs(time_s + 10) * self.pose_hz) % max(2 * len(self.poses) - 2, 1)
        sprite = self.poses[min(turn, 2 * len(self.poses) - 2 - turn)]
        scale = self.length_px * math.exp(self.growth_per_s * time_s) / self.poses[0].length
        return sprite, rotation(self.roll + self.roll_rate * time_s) * self.stretch * scale


def _heading(rng: np.random.Generator) -> Array:
    return rotation(rng.uniform(0, 2 * math.pi))[:, 0]


def _level(rng: np.random.Generator) -> float:
    return float(rng.uniform(*[(10, 90), (10, 90), (90, 190), (200, 270), (200, 270)][rng.integers(5)]))


def aircraft(cutouts: list[list[Cutout]], size: Array, rng: np.random.Generator) -> Actor:
    """A crossing, closing, chased or hovering aircraft. `cutouts` holds a list for each class."""
    length_px = log_uniform(rng, *[(3, 7), (6, 32), (25, 75), (70, 240)][rng.choice(4, p=(0.13, 0.68, 0.17, 0.02))])
    speed = log_uniform(rng, 6, 260) * (length_px / 15) ** 0.3 * (rng.random() > 0.08)
    actor = Actor([], rng.uniform(0.02, 0.98, 2) * size, length_px, _heading(rng) * (1, 0.7) * speed, flying=True)
    actor.kind = int(rng.choice(len(CLASSES), p=(0.27, 0.33, 0.18, 0.22)))
    actor.acceleration, actor.held_in_view = rng.normal(0, 0.4, 2) * speed, rng.choice([0, 0, rng.random(), 1])
    actor.growth_per_s, actor.roll = (
        rng.choice([0, 0.1, 0.5]) * rng.normal(0.4, 0.7),
        rng.normal(0, rng.choice([0.1, 0.5])),
    )
    actor.roll_rate, actor.blur_px = rng.normal(0, rng.choice([0.05, 0.7])), rng.uniform(0.2, 0.9)
    pool = cutouts[actor.kind]
    tried = [pool[number] for number in rng.integers(len(pool), size=4)] if pool and rng.random() < CUTOUT_SHARE else []
    cutout = next((one for one in tried if one.sprites[0].length * 1.4 > length_px), None)
    opacity = min(1.0, rng.uniform(0.55, 1.6))
    if cutout:
        actor.poses, actor.pose_hz = cutout.sprites[: rng.choice([1, len(cutout.sprites)])], cutout.fps
        actor.stretch = (rng.choice([-1, 1]) * rng.uniform(0.9, 1.1), rng.uniform(0.85, 1.15))
        actor.blur_px *= rng.random()  # it has been through a lens already
        if rng.random() < 0.55:
            level, gain = _level(rng), rng.uniform(0.3, 1.2)
            actor.poses = [sprite.toned(level, gain).faded(opacity) for sprite in actor.poses]
        return actor
    airframe, moving = AIRFRAMES[actor.kind](rng, _level(rng)), CLASSES[actor.kind] in ("helicopter", "bird")
    # Whatever is on a collision course, or being chased, is seen along its axis.
    yaw = rng.choice([0, math.pi]) + rng.normal(0, 0.25) if rng.random() < 0.45 else rng.uniform(0, 2 * math.pi)
    view = (
        LOOKING_FORWARD @ attitude(0, rng.normal(0, rng.choice([0.12, 0.5])), 0) @ attitude(yaw, 0, rng.normal(0, 0.15))
    )
    px_per_unit, shading = max(110, 3 * length_px), rng.uniform(-0.1, 0.45)
    drawn = [picture(airframe(pose / 30), view, px_per_unit, shading) for pose in range(POSES if moving else 1)]
    actor.poses, actor.pose_hz = [one.faded(opacity) for one in drawn], 30.0
    return actor


def ground_objects(middle: StabilizedFrame, groups: int, rng: np.random.Generator) -> list[Actor]:
    """Traffic, people, lamps, roofs, litter and glint, standing where the scene labels say there is ground."""
    grey, footing = middle.frame.grey, (middle.scene / 255 @ _FOOTING) * (middle.scene[..., 0] < 50)
    if footing.sum() < 10:
        return []
    size, pitch, typical_px = np.array(grey.shape[::-1]), rng.uniform(0.1, 1.2), log_uniform(rng, 7, 30)
    actors = []
    for cell in rng.choice(footing.size, groups, p=footing.ravel() / footing.sum()):
        place = (np.array(divmod(cell, footing.shape[1])[::-1]) + rng.random(2)) * size / footing.shape[::-1]
        # Kind, length in cars, and the greatest speed in its own lengths a second.
        kind, length, pace = [
            (scenery.car, 1.0, 3.5), (scenery.person, 0.9, 1.0), (scenery.lamp, 3.5, 0.3),
            (scenery.litter, 0.7, 0.15), (scenery.house, 1.3, 0.05),
        ][rng.choice(5, p=(0.3, 0.15, 0.17, 0.3, 0.08))]  # fmt: skip
        length_px, along = (
            max(3.5, typical_px * length * rng.lognormal(0, 0.3)),
            _grain(grey, place) * rng.choice([-1, 1]),
        )
        yaw = math.atan2(-along[0], -along[1] / math.sin(pitch))
        view = LOOKING_FORWARD @ attitude(0, pitch * (0.5 if kind is scenery.lamp else 1), 0).T @ attitude(yaw, 0, 0)
        speed, blur_px = length_px * pace * rng.random() ** 1.3, rng.uniform(0.2, 0.9)
        for rank in range(rng.choice([1, 1, 2, 4]) if kind is scenery.car else 1):
            sprite = picture(kind(rng), view, 12 if kind is scenery.house else 30, rng.uniform(0, 0.2))
            sprite = sprite.faded(min(1.0, rng.uniform(0.35, 1.4)))
            spot = place + along * rank * length_px * rng.uniform(1.5, 3)
            if inside(spot, *size):
                actors.append(
                    Actor([sprite], spot, length_px, along * speed, blur_px=blur_px, roll=rng.normal(0, 0.08))
                )
                if kind is scenery.litter and rng.random() < 0.15:  # glint
                    actors[-1].poses, actors[-1].presence = [sprite.toned(270, 0)], 0.4
    return actors


def _grain(grey: Array, place: Array) -> Array:
    """The direction that the edges around a place run in, as a road's do."""
    patch = cv2.getRectSubPix(grey, (48, 48), tuple(place.tolist())).astype(np.float32)
    down, across = np.gradient(cv2.GaussianBlur(patch, (0, 0), 1.5))
    return rotation(0.5 * math.atan2(2 * (across * down).sum(), (across**2 - down**2).sum()))[:, 1]
