"""Label and result files: MOTChallenge text, NPS and FL-Drones text, and Halmstad's MATLAB files."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..datatypes import CLASSES, Array, Rows
from ..errors import InputError
from .tables import Table, read_table, read_text

NO_CLASS = -1
_MOT_COLUMNS = "frame,id,x,y,w,h,score"
_HEADER_WORDS = (("frame",), ("id",), ("x", "left"), ("y", "top"), ("w", "width"), ("h", "height"))
_SYNONYMS = {"uav": "drone", "quadcopter": "drone", "plane": "airplane", "aeroplane": "airplane"}


@dataclass(frozen=True)
class Labels(Rows):
    """Boxes of a clip: its labels, or a detector's results."""

    frames: Array  # from 1
    ids: Array  # -1 where there is none
    boxes: Array
    scores: Array  # in labels, 0 marks a region to ignore
    classes: Array  # index in CLASSES, or NO_CLASS

    @classmethod
    def of(cls, rows: Array | list[list[float]]) -> Labels:
        """From rows of frame, id, x, y, w, h, score and class index."""
        table = np.asarray(rows, float).reshape(-1, 8)
        return cls(
            table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2:6], table[:, 6], table[:, 7].astype(int)
        )


def labels_beside(clip: Path) -> Path | None:
    """A clip's label file: `NAME.txt`, Halmstad's `NAME_LABELS.mat`, or the `gt/gt.txt` of a CVAT export."""
    stem = clip.name if clip.is_dir() else clip.stem
    beside = {path.name.casefold(): path for path in clip.parent.iterdir()}
    places = [beside.get(f"{stem}{ending}".casefold()) for ending in (".txt", ".csv", "_labels.mat", ".mat")]
    places.append((clip.parent if clip.name == "img1" else clip.parent / stem) / "gt" / "gt.txt")
    return next((path for path in places if path and path.is_file()), None)


def read_labels(path: Path) -> Labels:
    """Read a file in any of the formats, told apart by content."""
    if path.suffix.lower() == ".mat":
        return _read_matlab(path)
    table = read_table(path)
    if table.rows and all(_is_corner_row(row) for row in table.rows):
        corners = [(row[0], *box) for row in table.rows for box in np.reshape(row[2:], (-1, 4))]
        return Labels.of([[frame + 1, -1, x, y, x2 - x, y2 - y, 1, NO_CLASS] for frame, x, y, x2, y2 in corners])
    labels = _read_mot(table, path)
    names_file = path.with_name("labels.txt")  # CVAT numbers the classes by their lines in this file
    names = list(CLASSES)
    if path.name == "gt.txt" and names_file.exists():
        names = [line for line in read_text(names_file).splitlines() if line.strip()]
    known = {number: _class_index(name) for number, name in enumerate(names, 1)}
    return replace(labels, classes=np.array([known.get(number, NO_CLASS) for number in labels.classes.tolist()], int))


def _class_index(name: str) -> int:
    name = name.strip().casefold()
    name = _SYNONYMS.get(name, name)
    return CLASSES.index(name) if name in CLASSES else NO_CLASS


def _is_corner_row(row: list[float]) -> bool:
    """NPS and FL-Drones: a frame from 0, a count, and two corners for each box."""
    if len(row) < 2 or len(row) != 2 + 4 * row[1] or row[0] < 0:
        return False
    return all(row[place + 2] >= row[place] and row[place + 3] >= row[place + 1] for place in range(2, len(row), 4))


def _read_mot(table: Table, path: Path) -> Labels:
    for place, cell in enumerate(table.header):
        word = re.split(r"[^a-z]+", cell.casefold().strip("_"))[-1]
        belongs = next((column for column, words in enumerate(_HEADER_WORDS) if word in words), place)
        misplaced = belongs != place or re.fullmatch(r"[xy]_?(2|max)|right|bottom", cell.casefold())
        if misplaced and place < len(_HEADER_WORDS) <= len(table.header) and "frame" not in cell.casefold():
            raise InputError(f"{path}: column {place + 1} is {cell!r}, but the columns must be {_MOT_COLUMNS}")
    for row, line in zip(table.rows, table.lines, strict=True):
        if len(row) < 7 or len(row) > 10:
            problem = f"{len(row)} values, where MOT text has 7 to 10 ({_MOT_COLUMNS},...)"
        elif not 1 <= row[0] < 2**31 or row[0] % 1 or row[1] % 1 or abs(row[1]) >= 2**31:
            problem = f"frame {row[0]:g} and id {row[1]:g} must be whole numbers, with frames counted from 1"
        elif min(row[4:6]) < 0:
            problem = "a box has a negative width or height"
        else:
            continue
        raise InputError(f"{path}, line {line}: {problem}")
    return Labels.of([[*row, 0][:8] for row in table.rows])


def _read_matlab(path: Path) -> Labels:
    try:
        import matio
    except ImportError as error:
        raise InputError(f"reading {path} needs the mat-io package: pip install mat-io") from error
    try:
        table = matio.load_from_mat(str(path))["gTruth"].properties["any"][0, 0]["LabelData"].ravel()
        names = [name for name in table.dtype.names if name != "Time"]
        found = [(name, frame, cell) for name in names for frame, cell in enumerate(table[name], 1)]
        rows = [
            [frame, -1, x - 1, y - 1, width, height, 1, _class_index(name)]
            for name, frame, cell in found
            for x, y, width, height in np.reshape(cell, (-1, 4))
        ]
    except Exception as error:  # the reader's failures have no common type
        raise InputError(f"{path} does not hold a MATLAB groundTruth object named gTruth") from error
    return Labels.of(sorted(rows))
