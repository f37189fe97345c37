"""Every setting, declared once. ROS parameters, YAML files and `--set` all come from this declaration."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from numbers import Integral, Real
from os import PathLike
from typing import Any

from .errors import InputError

BUFFER, STABILIZER, COMPENSATOR = "frame_buffer", "scene_stabilizer", "motion_compensator"
CLASSIFIER, ADJUSTER, TRACKER, BRIDGE = "classifier", "scale_adjuster", "tracker", "mavros_bridge"
STAGES = (BUFFER, STABILIZER, COMPENSATOR, CLASSIFIER, ADJUSTER, TRACKER)
COMPOSED = "pipeline"  # the node that runs every stage
METHODS = DEFAULT, ST_CUBES, GROUND_MOVERS = "default", "st_cubes", "ground_movers"
AUTOPILOTS = ("px4", "ardupilot")
COMPENSATORS, CUBE_CLASSIFIERS = ("none", "flow", "trees", "cnn"), ("hog3d", "cnn")
MIN_HFOV_DEG = 2  # anything less was surely given in radians
_NETWORKED = STAGES[1:]
_MOUNTED = (BUFFER, BRIDGE)
_KINDS: dict[type, tuple[Any, str]] = {
    str: ((str, PathLike), "text"),
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
}


def _setting(
    default: Any,
    meaning: str,
    nodes: str | tuple[str, ...],
    limits: tuple[float, float] | None = None,
    live: bool = False,
    choices: tuple[str, ...] = (),
) -> Any:
    """`nodes` are those that read the setting; a `live` one may change while they run.

    The meaning of a setting that only one method reads starts with that method's name.
    """
    nodes = (nodes,) if isinstance(nodes, str) else nodes
    about = {"meaning": meaning, "nodes": nodes, "limits": limits, "live": live, "choices": choices}
    about["method"] = next((method for method in METHODS if meaning.startswith(f"{method}:")), None)
    return field(default=default, metadata=about)


def _size(name: str) -> Any:
    return _setting(0.0, f"Span of the {name}s that you expect; 0 for the class's whole range", TRACKER, (0, 100), True)


@dataclass(frozen=True)
class Settings:
    """The detector's settings. A value of the wrong type or out of range is refused by name."""

    method: str = _setting(DEFAULT, "How to detect: our way, or either paper's", COMPOSED, choices=METHODS)
    model: str = _setting("", "Model folder written by `train`; empty for the shipped models", _NETWORKED)
    threads: int = _setting(1, "Threads for each network", _NETWORKED, (1, 64))
    provider: str = _setting("cpu", "What runs the networks", _NETWORKED, choices=("cpu", "cuda", "tensorrt"))
    int8: bool = _setting(True, "On the CPU, run the proposer in 8-bit integers", COMPENSATOR)
    mask: str = _setting("", "Image in the camera's shape, black where propellers or an overlay hide the view", BUFFER)
    max_gap_s: float = _setting(
        1.0, "Longer without a new picture is a break, which ends all tracks", (BUFFER, STABILIZER), (0.05, 60)
    )
    scene_period_s: float = _setting(0.3, "Time between runs of the scene labeller", STABILIZER, (0, 5), True)
    max_cubes: int = _setting(64, "Most places examined in one frame, and so most objects found", COMPENSATOR, (1, 512))
    min_score: float = _setting(
        0.5, "Lowest score of a reported detection; never changes the tracks", ADJUSTER, (0, 1), True
    )

    confirm_score: float = _setting(
        0.75, "Score that a track must stay above to gather evidence", TRACKER, (0.05, 0.99), True
    )
    confirm_s: float = _setting(
        0.2, "Time that a track of certain detections takes to be confirmed", TRACKER, (0, 10), True
    )
    coast_s: float = _setting(
        0.8, "Time that a confirmed track survives without a good detection", TRACKER, (0, 10), True
    )
    min_class_px: float = _setting(
        10.0, "A track that was never this long has the class `unknown`", TRACKER, (0, 1000), True
    )
    stale_s: float = _setting(0.5, "Input older than this is stale", (TRACKER, BRIDGE), (0.05, 10), True)

    hfov_deg: float = _setting(
        0.0, "Horizontal field of view, used when there is no calibration; 0 if unknown", BUFFER, (0, 170)
    )
    rectified: bool = _setting(
        False, "The images are rectified, so the calibration's `p` applies, not `k` and `d`", BUFFER
    )
    mount_yaw_deg: float = _setting(0.0, "The camera's turn to the left of the vehicle's nose", _MOUNTED, (-180, 180))
    mount_pitch_deg: float = _setting(0.0, "Then its tilt downwards", _MOUNTED, (-90, 90))
    mount_roll_deg: float = _setting(0.0, "Then its roll, right side down", _MOUNTED, (-180, 180))
    mount_x_m: float = _setting(0.0, "The camera's place ahead of the vehicle's origin", BRIDGE, (-50, 50))
    mount_y_m: float = _setting(0.0, "To its left", BRIDGE, (-50, 50))
    mount_z_m: float = _setting(0.0, "Above it", BRIDGE, (-50, 50))

    drone_size_m: float = _size("drone")
    airplane_size_m: float = _size("airplane")
    helicopter_size_m: float = _size("helicopter")
    bird_size_m: float = _size("bird")
    warning_s: float = _setting(8.0, "A collision course this near in time is a `warning`", TRACKER, (1, 60), True)
    caution_s: float = _setting(15.0, "A close pass this near in time is a `caution`", TRACKER, (1, 120), True)
    warning_spans: float = _setting(
        8.0, "A miss by fewer of the target's spans is a collision course", TRACKER, (1, 100), True
    )
    caution_spans: float = _setting(18.0, "A miss by fewer of its spans is a close pass", TRACKER, (1, 500), True)

    autopilot: str = _setting("", "The autopilot to tell", BRIDGE, choices=AUTOPILOTS)
    mavros: str = _setting("/mavros", "MAVROS's namespace", BRIDGE)
    geoid_file: str = _setting(
        "/usr/share/GeographicLib/geoids/egm96-5.pgm", "EGM96 grid, for want of `altitude`", BRIDGE
    )
    obstacles: bool = _setting(False, "Also send obstacle sectors; needs `lidar_topic` or `assume_clear`", BRIDGE)
    lidar_topic: str = _setting("", "A level `LaserScan` in the body's axes, to merge into the sectors", BRIDGE)
    assume_clear: bool = _setting(False, "With no lidar, call the camera's view clear, walls and all", BRIDGE)
    obstacle_range_m: float = _setting(100.0, "The sectors' range when there is no lidar", BRIDGE, (1, 650))
    height_band_m: float = _setting(10.0, "Only targets this near in height fill a sector", BRIDGE, (0.1, 500), True)

    compensator: str = _setting("cnn", "st_cubes: what centres the patches", COMPOSED, choices=COMPENSATORS)
    cube_classifier: str = _setting("hog3d", "st_cubes: what scores the cubes", COMPOSED, choices=CUBE_CLASSIFIERS)
    cube_px: int = _setting(28, "st_cubes: the side of a cube's patches", COMPOSED, (28, 40))
    cube_frames: int = _setting(4, "st_cubes: the frames in a cube", COMPOSED, (4, 11))
    adjust_scale: bool = _setting(True, "st_cubes: regress each window's size, and try half the scales", COMPOSED)

    segmenter: str = _setting(
        "differencing", "ground_movers: what finds motion", COMPOSED, choices=("differencing", "tensor_voting", "gpca")
    )
    ground_classes: str = _setting(
        "grass,road,land,shadow", "ground_movers: the scene classes that give homography points, or `any`", COMPOSED
    )
    mover_classes: str = _setting(
        "road,shadow,vehicle,object", "ground_movers: the scene classes that a mover may be on, or `any`", COMPOSED
    )
    mover_class_share: float = _setting(0.1, "ground_movers: more than this share must be on them", COMPOSED, (0, 0.99))
    mover_vehicle_px: int = _setting(0, "ground_movers: a mover's fewest pixels labelled vehicle", COMPOSED, (0, 10**6))
    mover_lag_frames: int = _setting(4, "ground_movers: frames between the two that are compared", COMPOSED, (1, 30))
    mover_threshold: int = _setting(18, "ground_movers: a greater change of grey level is motion", COMPOSED, (1, 254))
    mover_min_px: int = _setting(25, "ground_movers: a mover's least area", COMPOSED, (1, 10**6))
    mover_max_px: int = _setting(40_000, "ground_movers: its greatest area", COMPOSED, (1, 10**8))
    mover_persistence: float = _setting(
        1.2, "ground_movers: frames that its pixels must have moved for, on average", COMPOSED, (0, 10)
    )

    def __post_init__(self) -> None:
        for declared in fields(self):
            kind: Any
            value, kind, limits = getattr(self, declared.name), type(declared.default), declared.metadata["limits"]
            accepted, wanted = _KINDS[kind]
            valid = isinstance(value, accepted) and isinstance(value, bool) == (kind is bool)
            if limits:
                wanted += f" from {limits[0]:g} to {limits[1]:g}"
                valid = valid and limits[0] <= value <= limits[1]
            if choices := declared.metadata["choices"]:
                value, wanted = value.strip().lower() if isinstance(value, str) else value, " or ".join(choices)
                valid = valid and value in (declared.default, *choices)
            if not valid:
                raise InputError(f"setting {declared.name} must be {wanted}, not {value!r}")
            object.__setattr__(self, declared.name, kind(value))
        if self.autopilot and self.method == GROUND_MOVERS:
            raise InputError(f"the method {GROUND_MOVERS} sees no aircraft, so it must not feed an autopilot")
        if self.mover_min_px > self.mover_max_px:
            raise InputError(f"setting mover_min_px must be at most mover_max_px, not {self.mover_min_px}")
        if 0 < self.hfov_deg < MIN_HFOV_DEG:
            raise InputError(
                f"setting hfov_deg must be 0, or from {MIN_HFOV_DEG} to 170 degrees, not {self.hfov_deg:g}"
            )

    def updated(self, values: Mapping[str, Any]) -> Settings:
        """A copy with these values, by name."""
        names = [declared.name for declared in fields(self)]
        for name in values:
            if name not in names:
                near = get_close_matches(str(name).lower(), names, 1)
                hint = f"did you mean {near[0]}?" if near else f"the settings are {', '.join(names)}"
                raise InputError(f"unknown setting {name!r}; {hint}")
        return replace(self, **values)
