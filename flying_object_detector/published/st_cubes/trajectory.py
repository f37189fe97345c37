"""The 3D path of a target of known size, from its boxes alone."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ...datatypes import Array, Result
from ...errors import InputError
from ...geometry import centres_of
from ...lens import Lens

MOST_TRACKS = 6
STEADYING_S = 0.7  # either side of a frame


def position_of(box: Array, lens: Lens, size_m: float) -> Array:
    """Metres to the right, down and ahead of the camera, for an object whose longer side is this long."""
    half = box[2:] / 2 * (np.arange(2) == box[2:].argmax())
    ray, one_end, other_end = lens.rays(centres_of(box) + np.outer((0, -1, 1), half))
    return np.asarray(ray * size_m / np.linalg.norm(other_end - one_end))


def steadied(times_s: Array, positions: Array) -> Array:
    """Each position on its own bearing, at the median range of its neighbours. A box's size jumps between scales."""
    ranges_m = np.linalg.norm(positions, axis=1)
    firsts, ends = (times_s.searchsorted(times_s + reach_s) for reach_s in (-STEADYING_S, STEADYING_S))
    medians_m = [np.median(ranges_m[first:end]) for first, end in zip(firsts, ends, strict=True)]
    return positions * (medians_m / ranges_m)[:, None]


class TrajectoryPlot:
    """Gathers a clip's tracks, and on closing draws the longest ones."""

    def __init__(self, path: Path, size_m: float) -> None:
        self._path, self._size_m = path, size_m
        self._paths: dict[int, list[tuple[float, ...]]] = defaultdict(list)
        self._first_s: float | None = None

    def add(self, result: Result) -> None:
        """Take in one frame."""
        if not result.motion.lens:
            raise InputError("--trajectory needs a calibration in the bag, or --hfov-deg")
        if self._first_s is None:
            self._first_s = result.motion.stamp_s
        for track in (track for track in result.tracks if track.detection >= 0):
            position = position_of(np.array(track.box), result.motion.lens, self._size_m)
            self._paths[track.id].append((result.motion.stamp_s - self._first_s, max(track.box[2:]), *position))

    def close(self) -> None:
        """Write the plot, unless no frame came."""
        if self._first_s is None:
            return
        figure = Figure(figsize=(10, 4.5), layout="constrained")
        space = figure.add_subplot(121, projection="3d", xlabel="right (m)", ylabel="ahead (m)", zlabel="up (m)")
        sizes = figure.add_subplot(122, xlabel="time (s)", ylabel="apparent size (px)")
        for number, rows in sorted(self._paths.items(), key=lambda item: -len(item[1]))[:MOST_TRACKS]:
            table = np.array(rows)
            times_s, lengths_px = table[:, :2].T
            right, down, ahead = steadied(times_s, table[:, 2:]).T
            space.plot(right, ahead, -down, marker="o", markevery=[0])
            sizes.plot(times_s, lengths_px, label=f"track {number}")
        if self._paths:
            sizes.legend()
        figure.suptitle(f"Paths from the camera, for a size of {self._size_m:g} m" if self._paths else "No track")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(self._path)
