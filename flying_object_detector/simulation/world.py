"""A generated landscape, seen in true perspective: fields, roads, trees, houses, lamps, traffic and clouds."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..datatypes import Array
from ..geometry import scaling
from ..lens import LOOKING_FORWARD, Lens, attitude
from . import scenery
from .solids import picture
from .sprites import Sprite, paste, rotation

TEXTURE_PX = 1024
ROAD_SPACING_M = 260.0
ROAD_HALF_WIDTH_M = 4.5
METRES_PER_TEXEL = 1.0
CLOUD_BASE_M = 1500.0
CLOUD_METRES_PER_TEXEL = 40.0
MIP_LEVELS = 5
LOOKS_PER_KIND = 6


@dataclass(frozen=True)
class Camera:
    """A pinhole camera in a world whose axes are forward, left and up, in metres."""

    position: Array
    from_world: Array  # rotation to the camera's right, down and ahead
    size: tuple[int, int]
    hfov_deg: float

    @classmethod
    def posed(
        cls, position: Array, angles: tuple[float, float, float], size: tuple[int, int], hfov_deg: float
    ) -> Camera:
        """From yaw, pitch (down) and roll in radians."""
        return cls(position, LOOKING_FORWARD @ attitude(*angles).T, size, hfov_deg)

    @property
    def matrix(self) -> Array:
        """The intrinsic matrix."""
        return Lens.of_view(self.hfov_deg, *self.size).matrix

    def project(self, points: Array) -> tuple[Array, Array]:
        """Where points appear, and the pixels per metre there: zero for a point behind the camera."""
        seen = (points - self.position) @ (self.matrix @ self.from_world).T
        depth = np.maximum(seen[..., 2], 1.0)
        return seen[..., :2] / depth[..., None], self.matrix[0, 0] / depth * (seen[..., 2] > 1)


def noise(rng: np.random.Generator, side: int, roughness: float) -> Array:
    """A square of fractal noise with unit variance that tiles without a seam. Rougher has more fine detail."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)).clip(3 / side)
    spectrum = frequency ** (roughness - 2) * np.exp(2j * np.pi * rng.random(frequency.shape))
    field = np.fft.irfft2(spectrum)
    return np.asarray((field - field.mean()) / field.std(), np.float32)


class World:
    """A seeded landscape that a camera near the origin can fly over, heading forward."""

    def __init__(self, rng: np.random.Generator, objects: int = 500, aerial_photograph: Array | None = None) -> None:
        self._zenith = np.array([225.0, 170, 120]) + rng.uniform(0, 0.7) * np.array([0, 45, 90])
        self._haze, self._visibility_m = np.array([232.0, 222, 212]) * rng.uniform(0.9, 1.08), rng.uniform(1500, 5000)
        self._ground = [_fields(rng) if aerial_photograph is None else aerial_photograph]
        for _ in range(MIP_LEVELS - 1):
            self._ground.append(cv2.resize(self._ground[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        self._clouds = (noise(rng, TEXTURE_PX // 2, 0.35) * 0.6 + rng.uniform(-0.4, 0.5)).clip(0, 1.6)
        self._objects = _scatter(rng, objects)

    def render(self, camera: Camera, time_s: float) -> Array:
        """The camera's BGR view."""
        width, height = camera.size
        to_world = camera.from_world.T @ np.linalg.inv(camera.matrix)
        x, y = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
        up = np.float32(to_world[2, 0]) * x + np.float32(to_world[2, 1]) * y + np.float32(to_world[2, 2])
        distance_m = np.float32(camera.position[2]) / np.maximum(-up, np.float32(1e-4))
        clearness = np.exp(-distance_m / np.float32(self._visibility_m))
        air = self._sky(camera, to_world, up)
        image = cv2.blendLinear(self._terrain(camera, to_world, distance_m), air, clearness, 1 - clearness)
        self._draw_objects(image, camera, time_s)
        return image

    def _sky(self, camera: Camera, to_world: Array, up: Array) -> Array:
        """The sky is smooth, so it is drawn at half size."""
        half = cv2.resize(up, None, fx=0.5, fy=0.5).clip(0)
        matrix = to_plane(camera, to_world, CLOUD_BASE_M, CLOUD_METRES_PER_TEXEL) @ scaling(2, 2)
        cloud = _sample(self._clouds, matrix, half.shape[::-1])[..., None]
        blue = np.minimum(half * 3.5, 1)[..., None]
        sky = self._haze.astype(np.float32) + blue * (self._zenith - self._haze).astype(np.float32)
        sky += np.minimum(cloud, 1) * np.clip(blue * 4 - 0.4, 0, 1) * (275 - 45 * cloud - sky)
        return cv2.resize(sky.clip(0, 255).astype(np.uint8), camera.size)

    def _terrain(self, camera: Camera, to_world: Array, distance_m: Array) -> Array:
        """The ground, from coarser copies of its texture where one pixel spans many metres."""
        matrix = to_plane(camera, to_world, 0.0, METRES_PER_TEXEL)
        footprint = distance_m * np.sqrt(distance_m / np.float32(camera.position[2] * camera.matrix[0, 0] ** 2))
        level = np.log2(footprint / np.float32(METRES_PER_TEXEL)) + 0.8
        image = _sample(self._ground[0], matrix, camera.size)
        for number in (2, 4):
            coarse = _sample(self._ground[number], scaling(0.5**number, 0.5**number) @ matrix, camera.size)
            share = ((level - number + 2) / 2).clip(0, 1)
            image = cv2.blendLinear(coarse, image, share, 1 - share)
        return image

    def _draw_objects(self, image: Array, camera: Camera, time_s: float) -> None:
        places = np.array([thing.position + thing.velocity * time_s for thing in self._objects]).reshape(-1, 3)
        centres, px_per_m = camera.project(places)
        upright = camera.from_world[:, 2]
        roll = rotation(math.atan2(upright[0], -upright[1]))
        for number in np.argsort(px_per_m):
            thing, scale = self._objects[number], px_per_m[number]
            if 1.5 < scale * thing.length_m < camera.size[1]:
                clearness = math.exp(-camera.matrix[0, 0] / scale / self._visibility_m)
                faded = thing.sprite.faded(clearness)
                paste(image, faded, centres[number], roll * scale * thing.length_m / faded.length, tint=thing.tint)


@dataclass(frozen=True)
class _Thing:
    sprite: Sprite
    length_m: float
    position: Array  # of its middle
    velocity: Array
    tint: Array


def to_plane(camera: Camera, to_world: Array, height_m: float, metres_per_texel: float) -> Array:
    """The homography from the image to the texture of a level plane."""
    x, y, z = camera.position
    plane = np.array([[height_m - z, 0, x], [0, height_m - z, y], [0, 0, metres_per_texel]])
    return np.asarray(plane @ to_world)


def _sample(texture: Array, matrix: Array, size: tuple[int, ...]) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(texture, matrix, size, flags=flags, borderMode=cv2.BORDER_WRAP)


def _fields(rng: np.random.Generator) -> Array:
    crops = np.array([(60, 125, 85), (70, 140, 120), (95, 150, 165), (50, 95, 60), (85, 115, 135), (65, 130, 100)])
    rows, columns = (np.cumsum(rng.random(TEXTURE_PX) < 1 / 90) for _ in range(2))
    plots = crops[rng.integers(len(crops), size=(rows[-1] + 1, columns[-1] + 1))].astype(np.float32)
    ground = plots[rows[:, None], columns] * (1 + 0.13 * noise(rng, TEXTURE_PX, 0.9))[..., None]
    across = np.arange(TEXTURE_PX) * METRES_PER_TEXEL
    ground[np.abs(across % ROAD_SPACING_M - 40) < ROAD_HALF_WIDTH_M] = rng.uniform(80, 160)
    return np.asarray(ground.clip(0, 255), np.uint8)


def _scatter(rng: np.random.Generator, count: int) -> list[_Thing]:
    kinds = (scenery.tree, scenery.house, scenery.lamp, scenery.car)
    looks = []
    for kind in kinds:
        for _ in range(LOOKS_PER_KIND):
            parts, px_per_m = kind(rng), 8.0
            yaw = rng.normal(0, 0.2) if kind is scenery.car else rng.uniform(0, 2 * math.pi)
            sprite = picture(parts, LOOKING_FORWARD @ attitude(0, 0.25, 0).T @ attitude(yaw, 0, 0), px_per_m)
            looks.append((kind, sprite, sprite.length / px_per_m, np.ptp(sprite.outline[:, 1]) / px_per_m))
    things = []
    for number in rng.choice(len(kinds), count, p=(0.7, 0.12, 0.12, 0.06)):
        kind, sprite, length_m, height_m = looks[number * LOOKS_PER_KIND + rng.integers(LOOKS_PER_KIND)]
        ahead = 30 + 1100 * rng.random() ** 1.4
        left, speed = rng.uniform(-1, 1) * (80 + 0.6 * ahead), 0.0
        tint = np.array([0.65, 1.1, 0.8]) if kind is scenery.tree else rng.uniform(0.85, 1.1, 3)
        if kind is scenery.car:
            speed = rng.choice([-1, 1]) * rng.uniform(8, 22)
            left = 40 - 2 * np.sign(speed)
        elif kind is scenery.lamp:
            left = 40 + rng.choice([-6, 6]) if rng.random() < 0.5 else left
        position, velocity = np.array([ahead, left, height_m / 2]), np.array([speed, 0, 0])
        things.append(_Thing(sprite, length_m, position, velocity, tint.astype(np.float32)))
    return things
