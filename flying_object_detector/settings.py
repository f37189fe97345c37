"""Every setting, declared once. ROS parameters, YAML files and `--set` all come from this declaration."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from .errors import InputError


def _setting(default: Any, meaning: str, limits: tuple[float, float] | None = None) -> Any:
    return field(default=default, metadata={"meaning": meaning, "limits": limits})


@dataclass(frozen=True)
class Settings:
    """The detector's settings. A value of the wrong type or out of range is refused by name."""

    model: str = _setting("", "Model folder written by `train`; empty for the shipped models")
    threads: int = _setting(1, "Threads for each network", (1, 64))
    min_score: float = _setting(0.5, "Lowest score of a reported detection; never changes the tracks", (0.0, 1.0))
    max_cubes: int = _setting(64, "Most places examined in one frame, and so most objects detected", (1, 512))
    scene_period_s: float = _setting(0.3, "Time between runs of the scene labeller", (0.0, 5.0))
    max_gap_s: float = _setting(1.0, "A longer gap between frames is a break: history and tracks end", (0.05, 60.0))
    confirm_score: float = _setting(0.6, "Score that a track must stay above to gather evidence", (0.05, 0.99))
    confirm_s: float = _setting(0.2, "Time that a track of certain detections takes to be confirmed", (0.0, 10.0))
    coast_s: float = _setting(0.8, "Time that a confirmed track survives without a detection", (0.0, 10.0))
    min_class_px: float = _setting(10.0, "A track that was never this long has the class `unknown`", (0.0, 1000.0))

    def __post_init__(self) -> None:
        for declared in fields(self):
            value, kind, limits = getattr(self, declared.name), type(declared.default), declared.metadata["limits"]
            accepted, wanted = {str: (str, "text"), int: (Integral, "a whole number"), float: (Real, "a number")}[kind]
            valid = isinstance(value, accepted) and not isinstance(value, bool)
            if limits:
                wanted += f" from {limits[0]:g} to {limits[1]:g}"
                valid = valid and limits[0] <= value <= limits[1]
            if not valid:
                raise InputError(f"setting {declared.name} must be {wanted}, not {value!r}")
            object.__setattr__(self, declared.name, kind(value))

    def updated(self, values: Mapping[str, Any]) -> Settings:
        """A copy with these values, by name."""
        names = [declared.name for declared in fields(self)]
        for name in values:
            if name not in names:
                near = get_close_matches(str(name).lower(), names, 1)
                hint = f"did you mean {near[0]}?" if near else f"the settings are {', '.join(names)}"
                raise InputError(f"unknown setting {name!r}; {hint}")
        return replace(self, **values)
