"""Aircraft in exact geometry, and the generated flight that the demo shows."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..datatypes import CLASSES, Array
from ..geometry import boxes_around
from ..lens import Lens, attitude
from .airframes import AIRFRAMES, Airframe, span_of
from .solids import picture
from .sprites import paste
from .world import Camera, World

HFOV_DEG = 70.0
LENS_BLUR_PX = 0.5
PICTURE_PX_PER_UNIT = 130  # finer than any target is drawn until its last second
ROCKING_HZ = 0.35


@dataclass(frozen=True)
class Aircraft:
    """Something that flies straight and steady, rocking its wings."""

    label: str
    airframe: Airframe
    span_m: float
    start: Array  # forward, left and up, in metres
    velocity: Array
    heading_rad: float  # where its nose points, anticlockwise from forward
    rocking_rad: float

    @classmethod
    def of(cls, label: str, tone: float, rng: np.random.Generator, *motion: Any) -> Aircraft:
        """One with a random airframe of its class. `motion` is the fields from `span_m` on."""
        return cls(label, AIRFRAMES[CLASSES.index(label)](rng, tone), *motion)

    @cached_property
    def _metres_per_unit(self) -> float:
        return self.span_m / span_of(self.airframe)

    def position(self, time_s: float) -> Array:
        """Where it is."""
        return self.start + self.velocity * time_s

    def draw(self, image: Array, camera: Camera, time_s: float) -> Array | None:
        """Draw it in place, and return its box; None if it is behind the camera or nearly upon it."""
        centre, px_per_m = camera.project(self.position(time_s))
        if not 0 < px_per_m * self.span_m < image.shape[1]:
            return None
        roll = self.rocking_rad * math.sin(2 * math.pi * ROCKING_HZ * time_s + self.span_m)
        to_camera = camera.from_world @ attitude(self.heading_rad, 0, roll)
        # Away from the axis, a pinhole camera sees an object obliquely.
        oblique = np.eye(3)
        oblique[:2, 2] = (camera.matrix[:2, 2] - centre) / camera.matrix[0, 0]
        sprite = picture(self.airframe(time_s), oblique @ to_camera, PICTURE_PX_PER_UNIT)
        scale = px_per_m * self._metres_per_unit / PICTURE_PX_PER_UNIT
        return boxes_around(centre, paste(image, sprite, centre, np.eye(2) * scale, LENS_BLUR_PX)[0])


@dataclass(frozen=True)
class Flight:
    """A banking flight over generated land. One aircraft crosses ahead, and another comes head on."""

    size: tuple[int, int] = (960, 540)
    seed: int = 0
    impact_s: float = 9.5
    velocity: Array = field(default_factory=lambda: np.array([18.0, 0, 0]))
    start: Array = field(default_factory=lambda: np.array([0.0, 0, 55]))

    @property
    def lens(self) -> Lens:
        """The camera's calibration."""
        return Lens.of_view(HFOV_DEG, *self.size)

    @cached_property
    def aircraft(self) -> dict[str, Aircraft]:
        """The traffic, by what it does."""
        rng = np.random.default_rng([self.seed, 2])
        oncoming, crossing = np.array([-30.0, -5, -3.5]), np.array([13.0, -7, 0.3])
        meeting = self.start + self.velocity * self.impact_s
        return {
            "crossing": Aircraft.of("drone", 245, rng, 1.5, self.start + np.array([70, 32, -9]), crossing, -0.5, 0.15),
            "oncoming": Aircraft.of("airplane", 55, rng, 7.0, meeting - oncoming * self.impact_s, oncoming, 3.3, 0.15),
        }

    @cached_property
    def _world(self) -> World:
        return World(np.random.default_rng(self.seed))

    def frame(self, time_s: float) -> tuple[Array, dict[str, Array]]:
        """The camera's BGR image, and the box of each aircraft."""
        rng = np.random.default_rng([self.seed, round(time_s * 1000)])
        sway = np.array([0.06 * math.sin(0.7 * time_s), 0.03 * math.sin(time_s), 0.3 * math.sin(0.9 * time_s)])
        yaw, pitch, roll = sway + rng.normal(0, 0.0005, 3)
        camera = Camera.posed(self.start + self.velocity * time_s, (yaw, pitch, roll), self.size, HFOV_DEG)
        image = self._world.render(camera, time_s)
        boxes = {name: aircraft.draw(image, camera, time_s) for name, aircraft in self.aircraft.items()}
        return image, {name: box for name, box in boxes.items() if box is not None}
