"""The height of sea level above the WGS84 ellipsoid, from the GeographicLib grid that MAVROS itself uses."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from ..errors import InputError

_HEADER = re.compile(rb"P5\n(?:#.*\n)*?# Offset (\S+)\n(?:#.*\n)*?# Scale (\S+)\n(?:#.*\n)*(\d+) +(\d+)\n65535\n")


class Geoid:
    """A grid that runs east from Greenwich, and south from the North Pole."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            header = _HEADER.match(file.read(4096))
        if not header or path.stat().st_size != header.end() + 2 * int(header[3]) * int(header[4]):
            raise InputError(f"{path} is not a GeographicLib geoid grid")
        self._offset_m, self._scale_m = float(header[1]), float(header[2])
        self._grid = np.memmap(path, ">u2", "r", header.end(), (int(header[4]), int(header[3])))

    def height_m(self, latitude_deg: float, longitude_deg: float) -> float:
        """Subtract this from a height above the ellipsoid for the altitude above mean sea level."""
        rows, columns = self._grid.shape
        y, x = (90 - latitude_deg) / 180 * (rows - 1), longitude_deg % 360 / 360 * columns
        row, column = min(int(y), rows - 2), int(x)
        corners = self._grid[row : row + 2, [column % columns, (column + 1) % columns]]
        value = np.array([row + 1 - y, y - row]) @ corners @ np.array([column + 1 - x, x - column])
        return self._offset_m + self._scale_m * float(value)
