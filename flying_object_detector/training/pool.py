"""A changing handful of decoded shots to draw samples from."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np

from .shots import Shot

Held = TypeVar("Held")
POOL_SHOTS = 160  # about 1 GB of frames


def draws(
    folder: Path, draws_per_shot: int, rng: np.random.Generator, prepare: Callable[[Shot], Held]
) -> Iterator[Held]:
    """Endless random picks from the pool. Each shot is prepared as it enters, and in time makes way for another."""
    pool: deque[Held] = deque(maxlen=POOL_SHOTS)
    while True:
        paths = sorted(folder.glob("*.pickle"))
        for number in rng.permutation(len(paths)):
            pool.append(prepare(Shot.load(paths[number])))
            # Draw sparingly until the pool is full, or the first shots would be learnt by heart.
            for pick in rng.integers(len(pool), size=1 + draws_per_shot * len(pool) // min(POOL_SHOTS, len(paths))):
                yield pool[pick]
