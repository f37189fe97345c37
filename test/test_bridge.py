"""The real bridge, in its own process, between a source of tracks and a stand-in for MAVROS."""

import math
import time

import numpy as np
import pytest
import scenes
from scenes import track

from flying_object_detector import Lens

msg = pytest.importorskip("flying_object_detector.msg", reason="needs ROS and the built messages: run `make test`")

from diagnostic_msgs.msg import DiagnosticArray
from mavros_stand_in import GEOID_M, UNKNOWN, Mavros
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from flying_object_detector.ros.conversions import fill

LENS = Lens.of_view(70, 1280, 720)
ACTIVE, CRITICAL = 4, 5


class Bench:
    def __init__(self, rig, **settings):
        self.rig, self.mavros, self.reports = rig, Mavros(rig), rig.collect(DiagnosticArray, "/diagnostics")
        self.output = rig.node.create_publisher(msg.Tracks, "tracks", 10)
        self.tracks, self.state, self.index, self.extra = [], "looking", 0, lambda: None
        rig.start(["mavros_bridge"], {"autopilot": "px4", "mavros": self.mavros.namespace, "stale_s": 1.0} | settings)

    def tick(self):
        self.mavros.publish_state()
        self.extra()
        if self.state:
            self.index += 1
            message = msg.Tracks(index=self.index, stamp_s=time.time(), state=self.state, lens=fill(msg.Lens(), LENS))
            message.tracks = [fill(msg.Track(), one) for one in self.tracks]
            self.output.publish(message)

    def until(self, ready, what):
        self.rig.wait(ready, what, self.tick)

    def after(self, received, count=3):
        """The last of some more messages, by when any change has taken effect."""
        wanted = len(received) + count
        self.until(lambda: len(received) >= wanted, "more messages")
        return received[-1]

    def says(self, words):
        self.reports.clear()
        mine = f"{self.rig.namespace}/mavros_bridge"
        self.until(
            lambda: any(words in one.message for r in self.reports for one in r.status if one.name == mine), words
        )

    def assert_silent(self, received):
        self.after(self.mavros.heartbeats, 1)
        received.clear()
        self.after(self.mavros.heartbeats, 2)
        assert not received


@pytest.mark.parametrize(
    ("mount", "azimuth_deg", "elevation_deg"),
    [({}, 25, 12), ({"mount_yaw_deg": -45, "mount_pitch_deg": 10}, -21.06, 21.37), ({"mount_roll_deg": 180}, -25, -12)],
)
def test_right_and_above_arrives_right_and_above(rig, mount, azimuth_deg, elevation_deg):
    """Each camera sees the same target, 25 degrees right of the nose and 12 above it."""
    bench = Bench(rig, obstacles=True, assume_clear=True, height_band_m=60, obstacle_range_m=200, **mount)
    bench.tracks = [track(azimuth_rad=math.radians(azimuth_deg), elevation_rad=math.radians(elevation_deg))]
    bench.after(bench.mavros.obstacles)
    for heading_deg, bank_deg in ((0, 0), (90, 20), (215, -30)):
        bench.mavros.heading_deg, bench.mavros.bank_deg = heading_deg, bank_deg
        report, heading, bank = bench.after(bench.mavros.traffic), math.radians(heading_deg), math.radians(bank_deg)
        ahead = report["north"] * math.cos(heading) + report["east"] * math.sin(heading)
        right = report["east"] * math.cos(heading) - report["north"] * math.sin(heading)
        expected = (
            88.65,
            41.34 * math.cos(bank) + 20.79 * math.sin(bank),
            20.79 * math.cos(bank) - 41.34 * math.sin(bank),
        )
        assert (ahead, right, report["up"]) == pytest.approx(expected, abs=1.0) and right > 0 and report["up"] > 0
        assert bench.mavros.obstacles[-1]["distances"].argmin() == round(math.degrees(math.atan2(right, ahead)) / 5)
    assert [text.text for text in bench.mavros.texts] in ([], ["traffic 1 o'clock high, 5 s"])


def test_traffic_is_what_the_autopilots_expect(rig):
    bench = Bench(rig)
    bench.mavros.heading_deg, bench.mavros.velocity = 90, (12.0, 0.0, 2.0)
    bench.tracks = [
        track(7, "helicopter"),
        track(8, threat="none"),
        track(9, threat="unknown"),
        track(10, "bird", threat="caution"),
    ]
    report = bench.after(bench.mavros.traffic)
    # It closes at 20 m/s while we fly east at 12, so it flies west at 8, and it climbs as we do.
    assert (report["course"], report["speed"], report["climb"], report["up"]) == pytest.approx((270, 8, 2, 0), abs=0.1)
    assert len({one["address"] for one in bench.mavros.traffic}) == 1 and 1 <= report["address"] <= 0xFFFFFF
    message = report["message"]
    assert (
        message.flags & 143 == 143
        and message.emitter_type == 7
        and message.tslc.sec == 0
        and len(message.callsign) <= 8
    )
    assert not rig.node.count_publishers(f"{bench.mavros.namespace}/obstacle/send"), "sectors are opt-in"


def test_no_traffic_without_the_vehicles_state_and_it_says_why(rig):
    bench = Bench(rig, geoid_file="/nonexistent")
    bench.tracks = [track()]
    bench.after(bench.mavros.traffic)
    for topic in ("local_position/pose", "local_position/velocity_local", "altitude"):
        bench.mavros.withheld = {topic}
        bench.says(f"mavros/{topic} is")
        bench.assert_silent(bench.mavros.traffic)
    bench.mavros.withheld, bench.mavros.has_fix = set(), False
    bench.says("has no fix")
    bench.assert_silent(bench.mavros.traffic)


def test_ardupilots_altitude_comes_from_the_geoid_not_the_ellipsoid(rig, tmp_path):
    (tmp_path / "g.pgm").write_bytes(f"P5\n# Offset {GEOID_M}\n# Scale 0.003\n4 3\n65535\n".encode() + bytes(24))
    bench = Bench(rig, autopilot="ardupilot", geoid_file=str(tmp_path / "g.pgm"))
    bench.mavros.withheld, bench.tracks = {"altitude"}, [track()]
    assert bench.after(bench.mavros.traffic)["up"] == pytest.approx(0, abs=0.1)


def test_each_warning_is_called_out_once_and_not_too_often(rig):
    bench = Bench(rig)
    bench.until(lambda: rig.node.count_publishers(f"{bench.mavros.namespace}/statustext/send"), "the bridge")
    bench.after(bench.mavros.heartbeats, 4)
    bench.tracks = [
        track(1, azimuth_rad=1.0, elevation_rad=0.2, time_to_collision_s=4.0),
        track(2),
        track(3, threat="caution"),
    ]
    bench.after(bench.mavros.texts, 2)
    first, second = bench.mavros.texts
    assert (first.text, second.text) == ("traffic 2 o'clock high, 4 s", "traffic 12 o'clock level, 5 s")
    assert second.header.stamp.sec - first.header.stamp.sec >= 2
    bench.after(bench.mavros.heartbeats, 6)
    assert len(bench.mavros.texts) == 2


def test_sectors_and_heartbeat_never_call_the_unseen_clear(rig):
    bench = Bench(rig, obstacles=True, assume_clear=True, obstacle_range_m=650)
    bench.tracks = [track(azimuth_rad=0.35), track(2, elevation_rad=0.3)]
    scan = bench.after(bench.mavros.obstacles, 10)
    distances = scan["distances"]
    assert (len(distances), scan["offset"], scan["frame"], scan["max"]) == (72, 0, "BODY_FRD", 65000)
    assert 5 <= scan["increment"] < 5.001, "anything less overruns PX4's array"
    assert scan["min"] < distances[4] == pytest.approx(10000, abs=2) and (distances[7:66] == UNKNOWN).all()
    assert scan["max"] < distances[0] == distances[68] < UNKNOWN, "clear, since the second target is far above"
    assert (bench.after(bench.mavros.heartbeats, 1).state, bench.mavros.heartbeats[-1].component) == (ACTIVE, 196)
    for state in ("blank", None):  # the camera is covered; the tracker is dead
        bench.state = state
        bench.until(lambda: bench.mavros.heartbeats[-1].state == CRITICAL, "an unhealthy heartbeat")
        assert (bench.after(bench.mavros.obstacles)["distances"] == UNKNOWN).all()
        bench.assert_silent(bench.mavros.traffic)
        bench.state = "looking"
        bench.until(lambda: bench.mavros.heartbeats[-1].state == ACTIVE, "a healthy heartbeat")


def test_a_lidar_is_merged_and_its_failure_is_not_hidden(rig):
    bench, lidar = (
        Bench(rig, obstacles=True, lidar_topic="scan"),
        rig.node.create_publisher(LaserScan, "scan", qos_profile_sensor_data),
    )
    ranges = np.full(360, np.inf)
    ranges[[90, 350, 340]] = 4, 3, 25  # to the left, then 10 and 20 degrees to the right
    scan = LaserScan(angle_increment=math.pi / 180, range_min=0.1, range_max=30.0, ranges=ranges.tolist())
    near = {"range_m": 12.0, "range_min_m": 11.0, "range_max_m": 13.0, "span_m": 0.3}
    bench.tracks = [track(1, azimuth_rad=0.1745, **near), track(2, azimuth_rad=0.349, **near), track(3)]
    bench.extra = lambda: lidar.publish(scan)
    bench.until(
        lambda: bench.mavros.obstacles and bench.mavros.obstacles[-1]["distances"][54] == 400, "the lidar's obstacle"
    )
    merged = bench.after(bench.mavros.obstacles, 10)
    assert merged["distances"][[2, 4]] == pytest.approx((300, 1200), abs=1) and merged["max"] == 3000
    assert 3000 < merged["distances"][0] == merged["distances"][36] < UNKNOWN
    bench.extra = lambda: None
    bench.says("scan is missing or stale")
    assert np.flatnonzero(bench.after(bench.mavros.obstacles)["distances"] != UNKNOWN).tolist() == [2, 4]


def test_sectors_wait_for_the_body_frame_and_stop_for_another_sender(rig):
    bench = Bench(rig, obstacles=True, assume_clear=True)
    bench.mavros.accepts_frame = False
    bench.says("has not confirmed mav_frame")
    bench.after(bench.mavros.heartbeats)
    assert not bench.mavros.obstacles
    bench.mavros.accepts_frame = True
    bench.after(bench.mavros.obstacles)
    assert {scan["frame"] for scan in bench.mavros.obstacles} == {"BODY_FRD"}
    bench.mavros.forget_frame()
    assert bench.after(bench.mavros.obstacles, 8)["frame"] == "BODY_FRD"
    rival = rig.node.create_publisher(LaserScan, "mavros/obstacle/send", 10)
    bench.says("another node also sends")
    bench.assert_silent(bench.mavros.obstacles)
    rig.node.destroy_publisher(rival)
    bench.after(bench.mavros.obstacles)


@pytest.mark.parametrize(
    ("settings", "complaint"), [({"autopilot": "px4", "obstacles": True}, "walls"), ({}, "autopilot")]
)
def test_the_bridge_refuses_to_start_unsafely(rig, settings, complaint):
    rig.start(["mavros_bridge"], settings)
    assert rig.processes["mavros_bridge"].wait(60) == 2
    assert complaint in rig.log("mavros_bridge") and "Traceback" not in rig.log("mavros_bridge")


def test_a_closing_aircraft_in_the_image_reaches_the_autopilot(rig):
    mavros, size = Mavros(rig), (480, 320)
    rig.start(
        ["composed", "mavros_bridge"], {"autopilot": "px4", "mavros": mavros.namespace, "hfov_deg": 40, "stale_s": 2.0}
    )
    rig.warm_up(scenes.sky(0, size))
    started_s = time.time()

    def film():
        mavros.publish_state()
        image, elapsed_s = scenes.sky(len(rig.detections), size), time.time() - started_s
        image[250:] = scenes.texture()[:70, :480, None]
        scenes.with_target(image, (330, 90), 70 / (7 - elapsed_s % 6))
        rig.send(image, time.time())

    rig.wait(lambda: mavros.traffic and mavros.texts, "a report and a callout", film)
    report = mavros.traffic[-1]
    assert (report["east"] / report["north"], report["up"] / report["north"]) == pytest.approx(
        (90.5 / 659, 69.5 / 659), abs=0.01
    )
    assert report["course"] == pytest.approx(188, abs=15) and "12 o'clock high" in mavros.texts[0].text
