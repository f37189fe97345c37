"""What is pasted into a backdrop: aircraft, and look-alikes that are bound to the ground."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..datatypes import CLASSES, SCENE_CLASSES, SKY, Array, StabilizedFrame
from ..geometry import centres_of, inside, looked_up, transform
from ..lens import LOOKING_FORWARD, attitude
from ..simulation import scenery
from ..simulation.airframes import AIRFRAMES, random_tone
from ..simulation.solids import Part, picture
from ..simulation.sprites import Sprite, rotation
from .backdrops import log_uniform
from .cutouts import Cutout

CUTOUT_SHARE = 0.6
COLLIDING_SHARE = 0.28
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
    in_sky: bool = False  # whatever the scene labels say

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


def aircraft(cutouts: list[list[Cutout]], middle: StabilizedFrame, rng: np.random.Generator) -> Actor:
    """A crossing, closing, chased or hovering aircraft. `cutouts` holds a list for each class."""
    length_px = log_uniform(rng, *[(3, 7), (6, 32), (25, 75), (70, 240)][rng.choice(4, p=(0.11, 0.70, 0.17, 0.02))])
    speed = log_uniform(rng, 9, 240) * (length_px / 15) ** 0.3
    grey, colliding = middle.frame.grey, rng.random() < COLLIDING_SHARE
    place = rng.uniform(0.02, 0.98, 2) * grey.shape[::-1]
    if colliding:  # it keeps its bearing, and is more often than not above the horizon
        speed = rng.uniform(0, 1) ** 2 * 10
        place = _places(6 * (middle.scene[..., SKY] > 127) + 1, grey, 1, rng)[0]
    actor = Actor([], place, length_px, _heading(rng) * (1, 0.7) * speed, flying=True)
    actor.kind = int(rng.choice(len(CLASSES), p=(0.25, 0.33, 0.24, 0.18)))
    actor.acceleration, actor.held_in_view = (
        rng.normal(0, 0.4, 2) * speed,
        0 if colliding else rng.choice([0, rng.random(), 1]),
    )
    actor.growth_per_s, actor.roll = (
        rng.choice([0, 0.1, 0.5]) * rng.normal(0.4, 0.7),
        rng.normal(0, rng.choice([0.1, 0.5])),
    )
    actor.roll_rate, actor.blur_px = rng.normal(0, rng.choice([0.05, 0.7])), rng.uniform(0.2, 0.9)
    pool = cutouts[actor.kind]
    tried = [pool[number] for number in rng.integers(len(pool), size=4)] if pool and rng.random() < CUTOUT_SHARE else []
    most_zoom = rng.choice([1.4, 3])  # enlarged, it is as soft as an aircraft that is out of focus
    cutout = next((one for one in tried if one.sprites[0].length * most_zoom > length_px), None)
    opacity = min(1.0, rng.uniform(0.55, 1.6))
    if cutout:
        actor.poses, actor.pose_hz = cutout.sprites[: rng.choice([1, len(cutout.sprites)])], cutout.fps
        actor.stretch = (rng.choice([-1, 1]) * rng.uniform(0.9, 1.1), rng.uniform(0.85, 1.15))
        actor.blur_px *= rng.random()  # it has been through a lens already
        if rng.random() < 0.55:
            level, gain = random_tone(rng), rng.uniform(0.3, 1.2)
            actor.poses = [sprite.toned(level, gain).faded(opacity) for sprite in actor.poses]
        return actor
    airframe, moving = AIRFRAMES[actor.kind](rng, random_tone(rng)), CLASSES[actor.kind] in ("helicopter", "bird")
    # Whatever is on a collision course, or being chased, is seen along its axis.
    yaw = rng.choice([0, math.pi]) + rng.normal(0, 0.25) if rng.random() < 0.45 else rng.uniform(0, 2 * math.pi)
    view = (
        LOOKING_FORWARD @ attitude(0, rng.normal(0, rng.choice([0.12, 0.5])), 0) @ attitude(yaw, 0, rng.normal(0, 0.15))
    )
    px_per_unit, shading = max(110, 3 * length_px), rng.uniform(-0.1, 0.45)
    drawn = [picture(airframe(pose / 30), view, px_per_unit, shading) for pose in range(POSES if moving else 1)]
    actor.poses, actor.pose_hz = [one.faded(opacity) for one in drawn], 30.0
    return actor


def hot_spots(boxes: Array, rng: np.random.Generator) -> list[Actor]:
    """Far engines in a thermal image. They are set beside and above real aircraft, where cloud is sure to be sky."""
    cast = []
    for x, y in centres_of(boxes[:1]).repeat(3, 0):
        sprite = _still_life(scenery.litter(rng), 0.4, rng.uniform(0, 6), rng).toned(rng.uniform(200, 300), 0)
        place = np.array([x + rng.choice([-1, 1]) * rng.uniform(25, 120), y * rng.uniform(0.4, 1)])
        velocity, blur_px = _heading(rng) * log_uniform(rng, 0.5, 20), rng.uniform(0.5, 1.1)
        cast.append(Actor([sprite], place, log_uniform(rng, 3, 9), velocity, True, blur_px=blur_px, in_sky=True))
    return cast


def look_alikes(middle: StabilizedFrame, later: StabilizedFrame, groups: int, rng: np.random.Generator) -> list[Actor]:
    """What does not fly, placed where the scene labels allow it, and moving with the background around it."""
    grey, scene = middle.frame.grey, middle.scene / 255
    sky = scene[..., SKY] > 0.5
    footing, skyline = (scene @ _FOOTING) * (scene[..., SKY] < 0.2), np.zeros_like(sky)
    skyline[1:] = sky[:-1] & ~sky[1:]
    pitch, typical_px = rng.uniform(0.1, 1.2), log_uniform(rng, 7, int(rng.choice([24, 24, 40, 90])))
    cast = [
        one
        for place in _places(footing, grey, groups, rng)
        for one in _ground_group(grey, place, pitch, typical_px, rng)
    ]
    cast += [_speck(place, rng) for place in _places(footing, grey, groups // 2, rng)]
    cast += [_mast(place, rng) for place in _places(skyline, grey, int(rng.integers(1 + groups // 2)), rng)]
    cast += [_far_building(place, rng) for place in _places(skyline, grey, int(rng.integers(3)), rng)]
    cast += [
        _wisp(grey, place, rng)
        for place in _places(sky, grey, int(rng.integers(1 + groups // 2) * rng.integers(2)), rng)
    ]
    homography = later.motion.since(middle.frame.index)
    if cast and homography is not None:
        places = np.array([actor.place for actor in cast], np.float32)
        guesses = transform(homography, places).astype(np.float32)
        moved, found, errors = cv2.calcOpticalFlowPyrLK(
            grey,
            later.frame.grey,
            places,
            guesses.copy(),
            winSize=(31, 31),
            maxLevel=1,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        parallax = (moved - guesses) * (found * (errors < 10)) / (later.frame.stamp_s - middle.frame.stamp_s)
        for actor, drift in zip(cast, np.nan_to_num(parallax).clip(-150, 150), strict=True):
            actor.velocity = actor.velocity + drift
    return cast


def _places(odds: Array, grey: Array, count: int, rng: np.random.Generator) -> Array:
    """Random points of the image, from a coarse map of their odds."""
    if odds.sum() < 6:
        return np.empty((0, 2))
    cells = np.column_stack(np.divmod(rng.choice(odds.size, count, p=odds.ravel() / odds.sum()), odds.shape[1]))
    return ((cells + rng.random((count, 2))) * grey.shape / odds.shape)[:, ::-1]


def _still_life(parts: list[Part], pitch: float, yaw: float, rng: np.random.Generator) -> Sprite:
    view = LOOKING_FORWARD @ attitude(0, pitch, 0).T @ attitude(yaw, 0, 0)
    return picture(parts, view, 30, rng.uniform(0, 0.2)).faded(min(1.0, rng.uniform(0.35, 1.4)))


def _ground_group(grey: Array, place: Array, pitch: float, typical_px: float, rng: np.random.Generator) -> list[Actor]:
    """A line of traffic, a person, a lamp, a roof or some litter."""
    # Kind, length in cars, and the greatest speed in its own lengths a second.
    kind, length, pace = [
        (scenery.car, 1.0, 4.0), (scenery.person, 0.9, 0.9), (scenery.lamp, 3.5, 0.3),
        (scenery.litter, 0.7, 0.1), (scenery.house, 1.3, 0.05),
    ][rng.choice(5, p=(0.42, 0.2, 0.15, 0.15, 0.08))]  # fmt: skip
    length_px, along = max(3.5, typical_px * length * rng.lognormal(0, 0.3)), _grain(grey, place) * rng.choice([-1, 1])
    yaw, velocity = math.atan2(-along[0], -along[1] / math.sin(pitch)), along * length_px * pace * rng.random() ** 1.1
    group = []
    for rank in range(rng.choice([1, 1, 2, 4]) if kind is scenery.car else 1):
        sprite = _still_life(kind(rng), pitch / 2 if kind is scenery.lamp else pitch, yaw, rng)
        spot = place + along * rank * length_px * rng.uniform(1.5, 3)
        group.append(
            Actor([sprite], spot, length_px, velocity, blur_px=rng.uniform(0.3, 1.1), roll=rng.normal(0, 0.08))
        )
    return [actor for actor in group if inside(actor.place, *grey.shape[::-1])]


def _speck(place: Array, rng: np.random.Generator) -> Actor:
    """A stone or a far roof, or glint that comes and goes."""
    sprite, glint = _still_life(scenery.litter(rng), 0.4, rng.uniform(0, 6), rng), rng.random() < 0.2
    poses, length_px = [sprite.toned(270, 0) if glint else sprite], log_uniform(rng, 2.5, 10)
    return Actor(
        poses, place, length_px, rng.normal(0, 1.5, 2), blur_px=rng.uniform(0.2, 1), presence=0.4 if glint else 1
    )


def _mast(foot: Array, rng: np.random.Generator) -> Actor:
    """A lamp or an aerial that rises into the sky, where its head looks like something hovering."""
    parts, height_px = scenery.lamp(rng), log_uniform(rng, 14, 130)
    parts[0] = parts[0]._replace(opacity=rng.uniform(0.3, 1))
    sprite = _still_life(parts, 0, rng.normal(0, 0.6), rng).toned(random_tone(rng) * rng.choice([0.4, 1]), 0.5)
    sway = np.array([rng.normal(0, rng.choice([0.5, 15])), 0])
    return Actor(
        [sprite], foot - (0, 0.4 * height_px), height_px, sway, blur_px=rng.uniform(0.3, 0.9), roll=rng.normal(0, 0.05)
    )


def _far_building(foot: Array, rng: np.random.Generator) -> Actor:
    """A hangar, a pier or a ship on the horizon, as long and thin as a wing."""
    sprite = _still_life(scenery.house(rng), 0, rng.normal(0, 0.5), rng).toned(random_tone(rng), 0.5)
    stretch = (1, rng.uniform(0.12, 0.5))
    return Actor([sprite], foot, log_uniform(rng, 15, 140), np.zeros(2), blur_px=rng.uniform(0.3, 1), stretch=stretch)


def _wisp(grey: Array, place: Array, rng: np.random.Generator) -> Actor:
    """A shred of cloud, a gap in one, or dust on the lens."""
    length_px = log_uniform(rng, 4, 70)
    contrast = rng.choice([-0.6, 1]) * rng.uniform(10, min(60, 7 * length_px))
    level = float(looked_up(grey, place[None], grey.shape[::-1])[0]) + contrast
    lumps = [lump for _ in range(3) for lump in scenery.litter(rng)]
    sprite = _still_life(lumps, 0.3, rng.uniform(0, 6), rng).toned(level, 0.1)
    blur_px = 0.8 + length_px * rng.uniform(0.025, 0.11)
    return Actor([sprite], place, length_px, rng.normal(0, 2, 2), blur_px=blur_px, stretch=(1, rng.uniform(0.4, 1)))


def _grain(grey: Array, place: Array) -> Array:
    """The direction that the edges around a place run in, as a road's do."""
    patch = cv2.getRectSubPix(grey, (48, 48), tuple(place.tolist())).astype(np.float32)
    down, across = np.gradient(cv2.GaussianBlur(patch, (0, 0), 1.5))
    return rotation(0.5 * math.atan2(2 * (across * down).sum(), (across**2 - down**2).sum()))[:, 1]
