"""Tracks as traffic reports and as words for the pilot."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..datatypes import CAUTION, WARNING, Array, Track
from ..lens import bearing_axes

FIRST_ADDRESS, ADDRESSES = 0xF10000, 0xFFFF  # a block that ICAO has given to no state
SURE_RANGE_RATIO = 2.2  # a wider interval means that the size is unsure
MAX_SPEED_M_S, MAX_CLIMB_M_S = 655.0, 327.0  # MAVROS lets anything larger overflow
LEVEL_RAD = math.radians(5)
WGS84_RADIUS_M, WGS84_ECCENTRICITY_SQUARED = 6378137.0, 0.00669438


@dataclass(frozen=True)
class Ownship:
    """The camera when an image was taken. Vectors are east, north and up."""

    latitude_deg: float
    longitude_deg: float
    altitude_m: float  # above mean sea level
    velocity: Array
    camera_to_world: Array
    camera_offset: Array  # from the vehicle's origin


@dataclass(frozen=True)
class Report:
    """Another aircraft, as ADS-B would describe it."""

    address: int
    latitude_deg: float
    longitude_deg: float
    altitude_m: float
    course_deg: float  # clockwise from north
    speed_m_s: float
    climb_m_s: float


def threats(tracks: list[Track]) -> list[Track]:
    """The tracks that an autopilot should act on, most urgent first. It accepts nearly any report it is given."""
    chosen = [t for t in tracks if t.approach.threat == WARNING or (t.approach.threat == CAUTION and t.label != "bird")]
    return sorted(chosen, key=lambda t: (t.approach.threat != WARNING, t.approach.time_to_collision_s or math.inf))


def cautious_range_m(track: Track) -> float | None:
    """The range, or the near end of its interval where the size is unsure."""
    near, far = track.approach.range_min_m, track.approach.range_max_m
    return near if near and far and far / near > SURE_RANGE_RATIO else track.approach.range_m


def traffic_report(track: Track, own: Ownship) -> Report | None:
    """None if something that the report needs is unknown, or would not fit in it.

    Whatever range is assumed, the velocity scales with it, so the report keeps the measured bearing rate and
    time to collision.
    """
    seen, range_m = track.approach, cautious_range_m(track)
    needed = (seen.azimuth_rad, seen.elevation_rad, seen.azimuth_rate_rad_s, seen.elevation_rate_rad_s)
    if range_m is None or seen.time_to_collision_s is None or None in needed:
        return None
    azimuth, elevation, *rates = np.array(needed, float)
    axes = bearing_axes(azimuth, elevation) @ own.camera_to_world.T
    east, north, up = own.camera_offset + range_m * axes[0]
    velocity = own.velocity + range_m * np.array([-1 / seen.time_to_collision_s, *rates]) @ axes
    latitude = math.radians(own.latitude_deg)
    flattening = 1 - WGS84_ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    across_m = WGS84_RADIUS_M / math.sqrt(flattening)
    along_m = across_m * (1 - WGS84_ECCENTRICITY_SQUARED) / flattening
    report = Report(
        address=FIRST_ADDRESS + track.id % ADDRESSES,
        latitude_deg=own.latitude_deg + math.degrees(north / along_m),
        longitude_deg=(own.longitude_deg + math.degrees(east / across_m / math.cos(latitude)) + 180) % 360 - 180,
        altitude_m=float(own.altitude_m + up),
        course_deg=round(math.degrees(math.atan2(velocity[0], velocity[1])) % 360, 2) % 360,
        speed_m_s=math.hypot(velocity[0], velocity[1]),
        climb_m_s=float(velocity[2]),
    )
    fits = (
        report.speed_m_s <= MAX_SPEED_M_S and abs(report.climb_m_s) <= MAX_CLIMB_M_S and abs(report.latitude_deg) <= 90
    )
    return report if fits and np.isfinite(list(vars(report).values())).all() else None


def levelled(attitude: Array) -> Array:
    """The rotation from a vehicle's axes to level ones that keep its heading."""
    heading = math.atan2(attitude[1, 0], attitude[0, 0])
    cos, sin = math.cos(heading), math.sin(heading)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ attitude


def direction_of(track: Track, camera_to_level: Array) -> Array | None:
    """The unit vector to a track, as forward, left and up."""
    azimuth, elevation = track.approach.azimuth_rad, track.approach.elevation_rad
    return None if azimuth is None or elevation is None else camera_to_level @ bearing_axes(azimuth, elevation)[0]


def callout(track: Track, camera_to_level: Array) -> str:
    """For example, "traffic 2 o'clock high, 4 s"."""
    where, direction = "in camera view", direction_of(track, camera_to_level)
    if direction is not None:
        hour = round(math.atan2(-direction[1], direction[0]) * 6 / math.pi) % 12 or 12
        height = "level" if abs(direction[2]) < math.sin(LEVEL_RAD) else "high" if direction[2] > 0 else "low"
        where = f"{hour} o'clock {height}"
    time_s = track.approach.time_to_collision_s
    return f"traffic {where}" + ("" if time_s is None else f", {max(1, round(time_s))} s")
