"""The cheapest pairing of rows with columns, where few pairs are allowed.

SciPy solves this too, but importing its solver takes as long as all the rest of starting the detector.
"""

from __future__ import annotations

from collections import defaultdict
from heapq import heappop, heappush

import numpy as np

from ..datatypes import Array

Choices = dict[int, dict[int, float]]  # by row, the cost of each column that it may take


def assign(costs: Array) -> tuple[Array, Array]:
    """The paired rows, in order, and their columns. Leaving a row out costs 1, so no dearer pair is made."""
    allowed = costs < 1
    choices: Choices = {}
    for row, column, cost in zip(*(part.tolist() for part in (*allowed.nonzero(), costs[allowed])), strict=True):
        choices.setdefault(row, {~row: 1.0})[column] = cost  # a negative column of its own stands for leaving it out
    owners, prices = dict[int, int](), defaultdict[int, float](float)
    for row in choices:
        _seat(row, choices, owners, prices)
    rows, columns = np.array(sorted((row, at) for at, row in owners.items() if at >= 0), int).reshape(-1, 2).T
    return rows, columns


def _seat(row: int, choices: Choices, owners: dict[int, int], prices: dict[int, float]) -> None:
    """One step of the Hungarian method: the cheapest chain of moves that frees a column for the row."""
    frontier: list[tuple[float, int, int, int | None]] = []
    reached: dict[int, tuple[float, int, int | None]] = {}  # by column: its cost, its taker, and the taker's last
    spent, left = 0.0, None
    while True:
        for column, cost in choices[row].items():
            heappush(frontier, (spent + cost + prices[column], column, row, left))
        while frontier[0][1] in reached:
            heappop(frontier)
        total, column, taker, left = heappop(frontier)
        reached[column], left = (total, taker, left), column
        if column not in owners:
            break
        row = owners[column]
        spent = total - choices[row][column] - prices[column]
    for column, (cost, _, _) in reached.items():
        prices[column] += total - cost
    while left is not None:
        _, owners[left], left = reached[left]
