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
    if not ((path / "metadata.yaml").is_file() or (path.suffix.lower() in BAG_SUFFIXES and path.is_file())):
        return Recording(path, fps)
    try:
        from .bags import Bag  # slow to import, and optional on a robot
    except ModuleNotFoundError as error:
        raise InputError(f"reading {path} needs the rosbags package: pip install rosbags") from error
    return Bag(path, topic, rectified)
