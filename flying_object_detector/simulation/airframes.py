"""Random drones, airplanes, helicopters and birds, about one unit across."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from .solids import MIN_OUTLINED_OPACITY, Part, ball, block, mirrored, strut

Airframe = Callable[[float], list[Part]]  # its parts at a time in seconds


def random_tone(rng: np.random.Generator) -> float:
    """A grey level for an aircraft: mostly a dark silhouette or sunlit white."""
    return float(rng.uniform(*[(10, 90), (10, 90), (90, 190), (200, 270), (200, 270)][rng.integers(5)]))


def span_of(airframe: Airframe) -> float:
    """Its greater extent, across or along, with its wings spread. A rotor too faint to see does not count."""
    poses = [
        [part.points for part in airframe(time_s) if part.opacity >= MIN_OUTLINED_OPACITY]
        for time_s in (0, 0.04, 0.09, 0.15, 0.22)
    ]
    return float(max(np.ptp(np.vstack(points)[:, :2], axis=0).max() for points in poses))


def _second_tone(rng: np.random.Generator, tone: float) -> float:
    return float(np.clip(tone + rng.choice([0, 0, -60, 40, -140]) * rng.random(), 10, 270))


def drone(rng: np.random.Generator, tone: float) -> Airframe:
    """A multicopter, with or without legs and a camera."""
    other, arms, body = _second_tone(rng, tone), rng.choice([4, 4, 4, 6, 8]), rng.uniform(0.08, 0.2)
    thickness, rise, blur = rng.uniform(0.008, 0.028), rng.uniform(-0.02, 0.08), rng.uniform(0.05, 0.5)
    parts = [ball((0, 0, 0), (body * rng.uniform(1, 1.6), body, rng.uniform(0.05, 0.12)), tone)]
    for angle in (np.arange(arms) + 0.5) * 2 * math.pi / arms:
        x, y = 0.42 * math.cos(angle), 0.42 * math.sin(angle)
        parts += [strut((0, 0, 0), (x, y, rise), 1.4 * thickness, thickness, tone)]
        parts += [block((x, y, rise + 0.015), (0.03, 0.03, 0.04), other)]
        parts += [ball((x, y, rise + 0.06), (0.7 / arms, 0.7 / arms, 0.008), other, blur)]
    if rng.random() < 0.6:
        drop = -rng.uniform(0.12, 0.35)
        parts += mirrored(strut((0, 0.07, 0), (0, 0.18, drop), 0.012, 0.012, tone))
        parts += mirrored(block((0, 0.18, drop), (0.16, 0.01, 0.01), tone))
    if rng.random() < 0.6:
        parts.append(ball((0.04, 0, -0.14), (0.06, 0.06, 0.07), rng.uniform(10, 90)))
    return lambda _: parts


def airplane(rng: np.random.Generator, tone: float) -> Airframe:
    """Anything from a glider or a flying wing to an airliner."""
    other, length, girth = _second_tone(rng, tone), rng.uniform(0.22, 0.55), rng.uniform(0.025, 0.065)
    chord, sweep, thickness = rng.uniform(0.04, 0.11), rng.choice([0, 0.03, 0.25]), rng.uniform(0.003, 0.013)
    root, rise = rng.uniform(-1, 1) * girth, rng.uniform(0, 0.07)
    tip = (0.08 - sweep, 0.5, root + rise)
    parts = mirrored(strut((0.08, 0, root), tip, (chord, 0, thickness), (chord * rng.uniform(0.3, 1), 0, 0.003), tone))
    parts.append(ball((0.1, 0, 0), (length * 0.7, girth, girth * rng.uniform(1, 1.4)), other))
    if rng.random() < 0.12:
        fins = mirrored(block(tip, (0.04, 0.004, 0.04), other))
        return lambda _: parts + fins
    tail, fin, vee = -length, rng.uniform(0.07, 0.18), rng.choice([0, 0, 0, 0.1])
    tail_rise = rng.choice([0, 0, fin]) * (vee == 0)
    parts.append(strut((0, 0, 0), (tail, 0, 0.01), girth * 0.7, girth * 0.25, other))
    stabiliser = (tail - sweep / 4, rng.uniform(0.11, 0.2), tail_rise + vee)
    parts += mirrored(strut((tail, 0, tail_rise), stabiliser, (0.045, 0, 0.004), (0.025, 0, 0.003), tone))
    if not vee:
        parts.append(strut((tail, 0, 0), (tail - 0.04, 0, fin), (0.06, 0.005, 0), (0.025, 0.004, 0), other))
    if rng.random() < 0.3:
        parts += mirrored(ball((0.12, 0.17, root - 0.025), (0.06, 0.025, 0.025), other))
    if rng.random() < 0.3:
        parts += mirrored(strut((0.1, 0.02, 0), (0.12, 0.08, -girth - 0.06), 0.003, 0.009, 30))
    return lambda _: parts


def helicopter(rng: np.random.Generator, tone: float) -> Airframe:
    """A cabin, a boom and a turning rotor."""
    other, height, blades = _second_tone(rng, tone), rng.uniform(0.09, 0.15), rng.integers(2, 6)
    parts = [
        ball((0.18, 0, 0), (rng.uniform(0.2, 0.3), rng.uniform(0.07, 0.12), height), tone),
        ball((0.32, 0, 0.02), (0.1, 0.065, 0.06), rng.uniform(20, 100)),
        block((0.1, 0, height), (0.09, 0.04, 0.04), other),
        strut((0, 0, 0.03), (-0.52, 0, 0.06), 0.035, 0.012, tone),
        strut((-0.5, 0, 0), (-0.56, 0, rng.uniform(0.12, 0.22)), (0.04, 0.005, 0), (0.02, 0.005, 0), other),
        block((-0.4, 0, 0.05), (0.025, 0.09, 0.004), other),
        *mirrored(block((0.17, 0.1, -height - 0.04), (rng.uniform(0.03, 0.2), 0.006, 0.006), 30)),
    ]
    hub, opacity, turn_rate = np.array([0.13, 0, height + 0.07]), rng.uniform(0.1, 0.8), rng.uniform(25, 45)

    def at(time_s: float) -> list[Part]:
        angles = turn_rate * time_s + np.arange(blades) * 2 * math.pi / blades
        tips = hub + 0.52 * np.column_stack([np.cos(angles), np.sin(angles), np.full(blades, 0.05)])
        half = (0.012, 0.012, 0.003)
        return parts + [strut(tuple(hub), tip, half, half, 40)._replace(opacity=opacity) for tip in tips]

    return at


def bird(rng: np.random.Generator, tone: float) -> Airframe:
    """A bird that flaps or glides."""
    other, chord, length = _second_tone(rng, tone), rng.uniform(0.06, 0.13), rng.uniform(0.16, 0.28)
    beat_hz, swing, phase = rng.uniform(2, 8), rng.choice([0.1, 0.6, 0.9]), rng.uniform(0, 2 * math.pi)
    body = [
        ball((0, 0, 0), (length, 0.055, 0.06), tone),
        ball((length, 0, 0.015), (0.06, 0.03, 0.03), tone),
        strut((-length * 0.7, 0, 0), (-length - 0.1, 0, 0), 0.02, (0, 0.06, 0.004), tone),
    ]

    def at(time_s: float) -> list[Part]:
        beat = 2 * math.pi * beat_hz * time_s + phase
        inner, outer = 0.25 + swing * math.sin(beat), -0.15 + 1.2 * swing * math.sin(beat - 0.7)
        wrist = (0.05, 0.23 * math.cos(inner), 0.23 * math.sin(inner))
        tip = (-0.07, wrist[1] + 0.28 * math.cos(outer), wrist[2] + 0.28 * math.sin(outer))
        section = (chord, 0, 0.011)
        return body + mirrored(
            strut((0, 0, 0), wrist, section, section, other), strut(wrist, tip, section, 0.006, other)
        )

    return at


AIRFRAMES = (drone, airplane, helicopter, bird)  # in the order of CLASSES
