"""Seeded encounters in exact geometry, drawn over a real photograph by a camera that banks and shakes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ..datatypes import Array
from ..lens import Lens
from .airframes import random_tone
from .flight import HFOV_DEG, Aircraft
from .world import Camera

SIZE = (1280, 720)
KINDS = ("head_on", "crossing", "overtaking", "near_miss")  # the last passes clear; the others collide
RATES_HZ = (10, 30)
START_S, END_S = 7.5, 1.0  # before the closest approach
REFERENCE_S, REFERENCE_PX = 5.0, (6, 25)  # the target's width at this time
CLOSING_M_S = (5, 100)
SPANS_M = {"drone": (0.4, 1.5), "airplane": (1.2, 12), "helicopter": (7, 12), "bird": (0.4, 1.8)}
LABEL_SHARES = (0.3, 0.4, 0.15, 0.15)
HIT_SPANS, CLEAR_SPANS = (0, 3), (20, 45)
MAX_PATH_ANGLE_RAD = math.radians(8)  # of the climb or descent that brings the two together
PHOTOGRAPH_HFOV_DEG = 86.0  # wider than the camera's, so that there is room to bank
SENSOR_NOISE = 1.5


class Scenery(NamedTuple):
    """A grey photograph, taken as infinitely far, and the row of its horizon."""

    image: Array
    horizon_row: float


@dataclass(frozen=True)
class Encounter:
    """One approach. Time runs up to 0, at the closest approach, and the camera stays at the origin."""

    seed: int
    number: int  # kinds and rates take turns by this; all else is random

    @property
    def kind(self) -> str:
        """One of `KINDS`."""
        return KINDS[self.number % len(KINDS)]

    @property
    def fps(self) -> int:
        """The camera's rate."""
        return RATES_HZ[self.number // len(KINDS) % len(RATES_HZ)]

    @property
    def scenery_number(self) -> int:
        """Picks a background, without regard to the kind."""
        return int(np.random.default_rng([self.seed, self.number, 2]).integers(2**31))

    def target(self) -> Aircraft:
        """The other aircraft, relative to the camera."""
        rng, kind = np.random.default_rng([self.seed, self.number]), self.kind
        label, focal_px = str(rng.choice(list(SPANS_M), p=LABEL_SHARES)), Lens.of_view(HFOV_DEG, *SIZE).matrix[0, 0]
        closing_m_s = 0.0
        while not CLOSING_M_S[0] <= closing_m_s <= CLOSING_M_S[1]:
            span_m, width_px = (math.exp(rng.uniform(*np.log(limits))) for limits in (SPANS_M[label], REFERENCE_PX))
            closing_m_s = span_m * focal_px / width_px / REFERENCE_S
        azimuth = rng.choice([-1, 1]) * rng.uniform(*((0.2, 0.42) if kind == "crossing" else (0, 0.2)))
        elevation = rng.uniform(-1, 1) * MAX_PATH_ANGLE_RAD
        towards = np.array([math.cos(azimuth), math.sin(azimuth), math.tan(elevation)]) * math.cos(elevation)
        sideways, turn = np.array([-math.sin(azimuth), math.cos(azimuth), 0]), rng.uniform(0, 2 * math.pi)
        aside = math.cos(turn) * sideways + math.sin(turn) * np.cross(towards, sideways)
        miss = aside * span_m * rng.uniform(*(CLEAR_SPANS if kind == "near_miss" else HIT_SPANS))
        headings = {"head_on": math.pi, "crossing": -math.copysign(math.pi / 2, azimuth), "overtaking": 0.0}
        heading = headings.get(kind, rng.uniform(0, 2 * math.pi)) + rng.normal(0, 0.15)
        return Aircraft.of(
            label, random_tone(rng), rng, span_m, miss, -towards * closing_m_s, heading, rng.uniform(0, 0.5)
        )

    @property
    def collides(self) -> bool:
        """Whether it should raise a warning."""
        return self.kind != "near_miss"

    def frames(self, scenery: Scenery, start_s: float = START_S) -> Iterator[tuple[float, Array, Array | None]]:
        """Each frame's time, its grey image, and the target's box."""
        rng, (height, width) = np.random.default_rng([self.seed, self.number, 1]), scenery.image.shape
        photograph = Lens.of_view(PHOTOGRAPH_HFOV_DEG, width, height).matrix
        dip = math.atan2(photograph[1, 2] - scenery.horizon_row, photograph[1, 1])
        to_photograph = photograph @ Camera.posed(np.zeros(3), (0, dip, 0), SIZE, HFOV_DEG).from_world
        sway, rates, phases = (
            rng.uniform(0.3, 1, 3) * (0.05, 0.03, 0.35),
            rng.uniform(0.5, 1.6, 3),
            rng.uniform(0, 7, 3),
        )
        target, grain = self.target(), rng.standard_normal((SIZE[1] + 64, SIZE[0] + 64), np.float32)
        for time_s in np.arange(-start_s * self.fps, -END_S * self.fps + 1) / self.fps:
            yaw, pitch, roll = sway * np.sin(rates * time_s + phases) + rng.normal(0, 0.001, 3)
            camera = Camera.posed(np.zeros(3), (yaw, pitch + np.clip(dip, -0.15, 0.15), roll), SIZE, HFOV_DEG)
            matrix, flags = (
                to_photograph @ camera.from_world.T @ np.linalg.inv(camera.matrix),
                cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            )
            image = cv2.warpPerspective(scenery.image, matrix, SIZE, flags=flags, borderMode=cv2.BORDER_REFLECT)
            box, (top, left) = target.draw(image, camera, time_s), rng.integers(64, size=2)
            noise = grain[top : top + SIZE[1], left : left + SIZE[0]]
            yield float(time_s), cv2.addWeighted(image, 1, noise, SENSOR_NOISE, 0, dtype=cv2.CV_8U), box
