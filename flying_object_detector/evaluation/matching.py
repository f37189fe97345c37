"""Deciding which label, if any, each result has found."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..datatypes import Array
from ..geometry import centres_of, overlaps
from ..io.labels import Labels

FALSE, IGNORED = -1, -2
MIN_LABEL_PX = 12  # a smaller label's box counts as this large
MIN_OVERLAP = 0.5

Rule = Callable[[Array, Array], Array]  # how well each result's box fits each label's; 0 is no match


def by_centre(results: Array, labels: Array) -> Array:
    """The result's centre lies in the label's box. Nearer the middle is better."""
    offsets = np.abs(centres_of(results)[:, None] - centres_of(labels))
    within = (2 * offsets <= np.maximum(labels[:, 2:], MIN_LABEL_PX) + 1e-9).all(2)
    return np.where(within, 1 / (1 + offsets.sum(2)), 0)


def by_overlap(results: Array, labels: Array) -> Array:
    """The two boxes share at least half of their union."""
    shared = overlaps(results, labels)
    return np.where(shared >= MIN_OVERLAP, shared, 0)


def rows_by(keys: Array) -> dict[int, Array]:
    """The rows that hold each distinct key, in their original order."""
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    return dict(zip(values.tolist(), np.split(order, starts[1:]), strict=False))


def match(results: Labels, labels: Labels, rule: Rule) -> Array:
    """For each result: the row of its label, FALSE or IGNORED. In each frame the best score chooses first."""
    outcomes, labels_in = np.full(len(results), FALSE), rows_by(labels.frames)
    for frame, rows in rows_by(results.frames).items():
        if frame not in labels_in:
            continue
        rows, present = rows[np.argsort(-results.scores[rows], kind="stable")], labels_in[frame]
        counts = labels.scores[present] > 0
        outcomes[rows[by_centre(results.boxes[rows], labels.boxes[present[~counts]]).any(1)]] = IGNORED
        fits = rule(results.boxes[rows], labels.boxes[present]) * counts
        for place in np.flatnonzero(fits.any(1)):
            best = fits[place].argmax()
            if fits[place, best] > 0:
                outcomes[rows[place]] = present[best]
                fits[:, best] = 0
    return outcomes
