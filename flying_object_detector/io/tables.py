"""Text files of numbers, as tools write them and as spreadsheets save them again."""

from __future__ import annotations

import csv
import math
import re
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError

MAX_BYTES = 256 * 2**20  # some five million boxes
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_DATA_LINE = re.compile(r"""[\s"',;|]*[-+]?\d[\d.e+]*["']?\s*([,;|\s]["'\s]*[-+.\d]|[,;|\s]*$)""")


class Table(NamedTuple):
    """The rows of numbers, with the line number of each, and the cells of the last line of text above them."""

    rows: list[list[float]]
    lines: list[int]
    header: list[str]


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """A UTF-8 file of a reasonable size."""
    if not path.is_file():
        raise InputError(f"{path} does not exist" if not path.exists() else f"{path} is not a file")
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes // 2**20} MB")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def read_table(path: Path) -> Table:
    """Titles, a header, comments and empty rows are passed over; anything else must be a number."""
    lines = [(number, line.strip()) for number, line in enumerate(read_text(path).splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line.strip("\"',;|\t \x1a") and not line.startswith("#")]
    first = next((place for place, (_, line) in enumerate(lines) if _DATA_LINE.match(line)), len(lines))
    if not lines:
        return Table([], [], [])
    separator = next((mark for mark in ";\t|," if mark in lines[min(first, len(lines) - 1)][1]), " ")
    header = _cells(lines[first - 1][1], separator) if first else []
    if first == len(lines) and (not header or not header[0].casefold().startswith("frame")):
        raise InputError(f"{path} holds text but no rows of numbers")
    rows = [[_number(cell, path, number) for cell in _cells(line, separator)] for number, line in lines[first:]]
    return Table(rows, [number for number, _ in lines[first:]], header)


def _cells(line: str, separator: str) -> list[str]:
    cells = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else line.split(separator)
    )
    cells = [cell.strip() for cell in cells if cell or separator != " "]
    filled = [place for place, cell in enumerate(cells) if cell]
    return cells[filled[0] : filled[-1] + 1] if filled else []


def _number(cell: str, path: Path, line: int) -> float:
    if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
        raise InputError(f"{path}, line {line}: {cell[:40]!r} is not a number")
    return value
