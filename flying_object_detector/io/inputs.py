"""Opening whatever a user names as an input."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .video import Recording

if TYPE_CHECKING:
    from .bags import Bag

BAG_SUFFIXES = (".bag", ".mcap", ".db3")


def open_input(
    path: Path, fps: float | None = None, topic: str | None = None, rectified: bool = False
) -> Recording | Bag:
    """A video, an image folder or a bag. `fps` times the first two; `topic` and `rectified` apply to a bag."""
    files = path.iterdir() if path.is_dir() else [path]
    if not any(file.is_file() and file.name.lower().removesuffix(".zstd").endswith(BAG_SUFFIXES) for file in files):
        return Recording(path, fps)
    try:
        from .bags import Bag  # slow to import, and optional on a robot
    except ModuleNotFoundError as error:
        raise InputError(f"reading {path} needs more packages: pip install rosbags mcap") from error
    return Bag(path, topic, rectified)
