import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import track

from flying_object_detector import InputError, Lens, Settings
from flying_object_detector.avoidance import sectors, traffic
from flying_object_detector.avoidance.geoid import Geoid
from flying_object_detector.lens import attitude, bearing_of, mounting

FORWARD = mounting(Settings())
small, turns = st.floats(-0.5, 0.5), st.floats(-math.pi, math.pi)


@given(turns, small, small, small, st.floats(-0.05, 0.05), st.floats(-0.05, 0.05), st.floats(2, 15), st.booleans())
def test_a_report_keeps_the_measured_bearing_rates_and_time(
    heading, bank, azimuth, elevation, across, up, time_s, sure
):
    own = traffic.Ownship(
        0.0, 179.9999, 400.0, np.array([8.0, -3, 1]), attitude(heading, 0.1, bank) @ FORWARD, np.zeros(3)
    )
    seen = {
        "azimuth_rad": azimuth,
        "elevation_rad": elevation,
        "azimuth_rate_rad_s": across,
        "elevation_rate_rad_s": up,
    }
    report = traffic.traffic_report(track(**seen, time_to_collision_s=time_s, range_min_m=90.0 if sure else 30.0), own)
    east_deg, course = (report.longitude_deg - own.longitude_deg + 180) % 360 - 180, math.radians(report.course_deg)
    position = np.array([east_deg * 111319.5, report.latitude_deg * 110574.3, report.altitude_m - 400])
    velocity = (
        np.array([report.speed_m_s * math.sin(course), report.speed_m_s * math.cos(course), report.climb_m_s])
        - own.velocity
    )
    now, soon = (np.array(bearing_of(own.camera_to_world.T @ (position + velocity * t))) for t in (0, 1e-3))
    assert -180 <= report.longitude_deg < 180 and 0 <= report.course_deg < 360
    assert np.linalg.norm(position) == pytest.approx(100 if sure else 30, rel=1e-3)
    assert now == pytest.approx((azimuth, elevation), abs=1e-4) and (soon - now) * 1e3 == pytest.approx(
        (across, up), abs=3e-4
    )
    assert -(position @ position) / (position @ velocity) == pytest.approx(time_s, rel=0.01)


@pytest.mark.parametrize(
    "change",
    [
        {"azimuth_rate_rad_s": None},
        {"range_m": None, "range_min_m": None},
        {"time_to_collision_s": 0.1},
        {"azimuth_rad": math.nan},
    ],
)
def test_nothing_unknown_or_overflowing_is_reported(change):
    assert (
        traffic.traffic_report(track(**change), traffic.Ownship(47, 8, 400, np.zeros(3), FORWARD, np.zeros(3))) is None
    )


def test_only_threats_are_chosen_and_birds_only_at_warning():
    kinds = [("drone", "none"), ("drone", "unknown"), ("bird", "caution"), ("unknown", "caution"), ("bird", "warning")]
    assert [
        one.id for one in traffic.threats([track(n, label, threat=level) for n, (label, level) in enumerate(kinds)])
    ] == [4, 3]


@pytest.mark.parametrize(
    ("azimuth", "elevation", "text"),
    [
        (1.0, 0.3, "2 o'clock high"),
        (-0.5, -0.2, "11 o'clock low"),
        (0.1, 0.0, "12 o'clock level"),
        (None, None, "in camera view"),
    ],
)
def test_callouts(azimuth, elevation, text):
    assert (
        traffic.callout(track(azimuth_rad=azimuth, elevation_rad=elevation, time_to_collision_s=4.2), FORWARD)
        == f"traffic {text}, 4 s"
    )


@pytest.mark.parametrize(
    ("mount", "bins"),
    [({}, [*range(7), *range(66, 72)]), ({"mount_yaw_deg": -90}, range(12, 25)), ({"mount_pitch_deg": 60}, [])],
)
def test_only_whole_bins_in_the_image_count_as_seen(mount, bins):
    assert np.flatnonzero(
        sectors.sectors_in_view(Lens.of_view(70, 1280, 720), mounting(Settings(**mount)))
    ).tolist() == list(bins)


def test_a_lidar_is_mirrored_and_its_special_values_keep_their_meaning():
    ranges = np.full(180, np.inf)  # from the right, through ahead, to the left
    ranges[[0, 179]], ranges[40:52], ranges[60:72], ranges[90] = (3, 7), np.nan, 0, -np.inf
    found = sectors.lidar_sectors(ranges, -math.pi / 2, math.pi / 180, 0.3, 12)
    assert (found[18], found[54], found[0], found[60]) == (3, 7, 0.3, np.inf)
    assert np.isnan(found[[9, 5, 36]]).all()
    assert (sectors.lidar_sectors(np.full(8, 5.0), 0, math.pi / 4, 0.3, 12) == 5).all()


def test_targets_fill_their_bins_within_the_height_band_and_the_nearest_wins():
    clear = np.full(72, np.inf)
    clear[4] = 20
    tracks = [track(azimuth_rad=math.radians(degrees)) for degrees in (10, 20)] + [track(elevation_rad=0.3)]
    found = sectors.with_targets(
        clear, [*tracks, track(azimuth_rad=-0.35, range_m=None, range_min_m=None, span_m=None)], FORWARD, 10
    )
    assert (found[2], found[4], found[0]) == (pytest.approx(100), 20, np.inf) and np.isnan(found[68])


def test_the_geoid_grid_is_interpolated_and_wraps(tmp_path):
    grid = np.array([[0, 0, 0, 0], [1000, 2000, 3000, 4000], [0, 0, 0, 0]], ">u2")
    (tmp_path / "g.pgm").write_bytes(
        b"P5\n# Description x\n# Offset -108\n# Scale 0.01\n# Origin 90N 0E\n4  3\n65535\n" + grid.tobytes()
    )
    geoid = Geoid(tmp_path / "g.pgm")
    assert [geoid.height_m(*place) for place in ((0, 90), (0, -45), (45, 0), (-90, 0))] == pytest.approx(
        [-88, -83, -103, -108]
    )
    (tmp_path / "g.pgm").write_bytes(b"P5\n4 3\n255\n")
    with pytest.raises(InputError, match="not a GeographicLib"):
        Geoid(tmp_path / "g.pgm")
