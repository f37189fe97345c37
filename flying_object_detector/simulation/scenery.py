"""Things on the ground that a detector could mistake for aircraft, in metres, standing on height 0."""

from __future__ import annotations

import numpy as np

from .solids import Part, ball, block, mirrored, strut


def _paint(rng: np.random.Generator) -> float:
    return float(rng.choice([245, 235, 180, 120, 60, 25]) + rng.normal(0, 8))


def _shadow(rng: np.random.Generator, radii: tuple[float, float], reach: float) -> Part:
    x, y = rng.normal(0, reach, 2)
    return ball((x, y, 0), (radii[0] + abs(x), radii[1] + abs(y), 0), 10, rng.uniform(0.1, 0.7))


def car(rng: np.random.Generator) -> list[Part]:
    """A car, a van or a lorry."""
    paint, length, roof = _paint(rng), rng.choice([2.1, 2.3, 2.5, 4.5]), rng.uniform(1.3, 1.9)
    cabin, back = length * rng.uniform(0.4, 0.8), -length * rng.uniform(0, 0.2)
    return [
        _shadow(rng, (length * 1.15, 1.1), 0.35),
        block((0, 0, 0.6), (length, 0.9, 0.35), paint),
        strut((back, 0, 1), (back, 0, roof), (cabin + 0.35, 0.8, 0), (cabin - 0.2, 0.7, 0), rng.uniform(20, 90)),
        block((back, 0, roof + 0.05), (cabin - 0.2, 0.72, 0.06 + (length > 3) * 0.6), paint),
        *mirrored(*(ball((x * length, 0.8, 0.3), (0.35, 0.15, 0.33), 20) for x in (-0.6, 0.6))),
    ]


def person(rng: np.random.Generator) -> list[Part]:
    """Someone walking or cycling."""
    shirt, trousers, stride = _paint(rng), rng.uniform(15, 120), rng.uniform(0, 0.35)
    parts = [
        _shadow(rng, (0.25, 0.25), 0.4),
        ball((0, 0, 1.2), (0.18, 0.28, 0.4), shirt),
        ball((0, 0, 1.68), (0.12, 0.11, 0.13), rng.uniform(20, 150)),
        *(strut((0, 0.09 * side, 0.9), (stride * side, 0.1 * side, 0), 0.09, 0.06, trousers) for side in (-1, 1)),
    ]
    return parts + ([ball((0, 0, 0.4), (0.9, 0.12, 0.4), 35)] if rng.random() < 0.3 else [])


def lamp(rng: np.random.Generator) -> list[Part]:
    """A mast with a lamp, a sign, an aerial or a crossbar on top."""
    height, tone, girth, arm = rng.uniform(5, 12), _paint(rng), rng.uniform(0.04, 0.14), rng.uniform(0.4, 1.8)
    head = [
        strut((0, 0, height - 0.3), (0, arm, height), girth * 0.6, girth * 0.5, tone),
        ball((0, arm, height), (0.2, rng.uniform(0.2, 0.5), 0.14), _paint(rng)),
    ]
    heads = [head, mirrored(*head), [block((0, 0, height), tuple(rng.uniform(0.15, 0.6, 3)), _paint(rng))]]
    heads.append([block((0, 0, height - drop), (0.05, arm, 0.05), tone) for drop in rng.uniform(0, 1.5, 2)])
    return [strut((0, 0, 0), (0, 0, height), girth * 1.3, girth * 0.7, tone), *heads[rng.integers(len(heads))]]


def house(rng: np.random.Generator) -> list[Part]:
    """Walls under a roof."""
    length, width, height = rng.uniform(3, 9), rng.uniform(2, 5), rng.uniform(1.3, 3)
    eaves, ridge = (length + 0.4, width + 0.4, 0), (length * rng.uniform(0.5, 1), 0, 0)
    return [
        _shadow(rng, (length, width), 1.0),
        block((0, 0, height), (length, width, height), rng.uniform(50, 220)),
        strut((0, 0, 2 * height), (0, 0, 2 * height + rng.uniform(0.2, 3)), eaves, ridge, _paint(rng)),
    ]


def tree(rng: np.random.Generator) -> list[Part]:
    """A trunk under clumps of leaves."""
    height, spread, tone = rng.uniform(6, 18), rng.uniform(0.1, 0.22), rng.uniform(45, 105)
    places = rng.normal(0, 1, (36, 3)).clip(-1.7, 1.7) * (spread, spread, 0.16) * height + (0, 0, 0.65 * height)
    clumps = [ball(at, tuple(height * rng.uniform(0.03, 0.12, 3)), tone * rng.uniform(0.6, 1.4)) for at in places]
    return [strut((0, 0, 0), (0, 0, 0.7 * height), 0.3, 0.12, 45), *clumps]


def litter(rng: np.random.Generator) -> list[Part]:
    """A rock, a cone, a buoy or a painted mark: a few lumps of no particular shape."""
    tone, shape = _paint(rng), (ball, block)[rng.integers(2)]
    squash = np.array([rng.lognormal(0, 0.5), 1, rng.choice([0.05, 1, 1.5])])
    lumps = [(rng.normal(0, 0.3, 3) * squash, rng.uniform(0.15, 0.5, 3) * squash) for _ in range(rng.integers(1, 4))]
    return [shape(tuple(at), tuple(size), tone * rng.uniform(0.8, 1.1)) for at, size in lumps]
