"""The node executables, as separate processes over real DDS."""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
import scenes

from flying_object_detector import Lens, Pipeline, Settings
from flying_object_detector.settings import STAGES
from flying_object_detector.simulation.flight import Flight

msg = pytest.importorskip("flying_object_detector.msg", reason="needs ROS and the built messages: run `make test`")

from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image, Imu
from std_msgs.msg import Header
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from flying_object_detector.datatypes import Track
from flying_object_detector.io.encodings import image_of, seconds_of
from flying_object_detector.ros.camera_output import stamp_at
from flying_object_detector.ros.conversions import fill_image, read
from flying_object_detector.ros.rig import Rig
from flying_object_detector.ros.standard_messages import boxes_of

LENS = Lens.of_view(60, *scenes.SIZE)


@pytest.mark.parametrize("modules", [STAGES, ["composed"]], ids=["separate", "composed"])
def test_the_nodes_give_the_librarys_results(rig, modules):
    flight, pipeline, tracked = Flight((640, 360), impact_s=4), Pipeline(), 0
    rig.start(modules)
    rig.warm_up(flight.frame(0)[0], flight.lens)
    for number in range(24):
        image, stamp_s = flight.frame(number / 16)[0], 100 + number / 16
        expected, (detections, tracks) = pipeline(image, stamp_s, flight.lens), rig.process(image, stamp_s, flight.lens)
        assert (seconds_of(detections.header.stamp), detections.header.frame_id) == (stamp_s, "camera_optical_frame")
        assert np.allclose(boxes_of(detections), expected.detections.boxes, atol=1e-9)
        hypotheses = [one.results[0].hypothesis for one in detections.detections]
        assert [(one.class_id, one.score) for one in hypotheses] == list(
            zip(expected.detections.classes, expected.detections.scores, strict=True)
        )
        assert [read(Track, one) for one in tracks.tracks] == expected.tracks and tracks.state == "looking"
        tracked += len(tracks.tracks)
    assert tracked > 15 and len(rig.detections) == 24


@pytest.mark.parametrize("method", ["st_cubes", "ground_movers"])
def test_a_published_method_answers_under_each_frames_own_header(rig, method):
    values = {"method": method, "mover_classes": "any", "stale_s": 10.0}
    rig.start(["composed"], values)
    rig.wait(
        lambda: rig.detections and rig.tracks,
        "the node",
        lambda: rig.send(scenes.sky(len(rig.tracks)), 2e9 - time.monotonic()),
    )
    pipeline, expected = Pipeline(Settings(**values)), {}
    rig.spin(1)
    rig.detections.clear()
    for image, stamp_s, _ in scenes.crossing(12, fps=16):
        count = len(rig.detections)
        expected |= {one.motion.stamp_s: one.detections.boxes for one in pipeline.feed(image, 1 + stamp_s)}
        rig.send(image, 1 + stamp_s)
        rig.wait(lambda count=count: len(rig.detections) > count, "a result")
    seen = {seconds_of(one.header.stamp): boxes_of(one) for one in rig.detections}
    assert sum(map(len, expected.values())) > 4
    assert all(np.allclose(seen[stamp_s], boxes) for stamp_s, boxes in expected.items())


def test_a_separate_node_refuses_a_published_method(rig):
    rig.start(["classifier"], {"method": "st_cubes"})
    assert rig.processes["classifier"].wait(60) == 2 and "composed" in rig.log("classifier")


def test_tracks_also_come_out_in_3d_as_markers_and_on_the_debug_image(rig):
    located, markers, drawn = (
        rig.collect(Detection3DArray, "detections_3d"),
        rig.collect(MarkerArray, "markers"),
        rig.collect(Image, "debug_image"),
    )
    rig.start(["composed", "debug_image"])
    rig.wait(
        lambda: drawn and located and markers,
        "every output",
        lambda: rig.send(scenes.sky(len(rig.tracks)), time.time(), LENS),
    )
    rig.warm_up(scenes.sky(0), LENS)
    for image, stamp_s, _ in scenes.crossing(16):
        _, tracks = rig.process(image, 1 + stamp_s, LENS)
    rig.wait(
        lambda: located[-1].header == drawn[-1].header == markers[-1].markers[0].header == tracks.header,
        "the last frame",
    )
    (seen,), approach = located[-1].detections, tracks.tracks[0].approach
    place = seen.bbox.center.position
    assert seen.id == "1" and np.linalg.norm((place.x, place.y, place.z)) == pytest.approx(approach.range_m)
    assert np.arctan2(place.x, place.z) == pytest.approx(approach.azimuth_rad) and place.x < 0
    assert [marker.ns for marker in markers[-1].markers[1:]] == ["target", "range", "caption"]
    assert (
        np.abs(image_of(drawn[-1]).astype(int) - image)[:40].max() < 12 and image_of(drawn[-1])[-48:, :48].min() < 100
    )


@pytest.mark.parametrize("kind", [Image, CompressedImage])
def test_a_best_effort_camera_with_zero_stamps_that_starts_late_is_heard(rig, kind):
    rig.node.destroy_publisher(rig.camera.images)
    rig.start(["composed"])
    rig.wait(lambda: rig.tracks, "the node to say that it is not looking")
    assert rig.tracks[0].state == "stale"
    camera, frames = (
        rig.node.create_publisher(kind, "image", qos_profile_sensor_data),
        scenes.crossing(600, speed_px_s=0),
    )

    def send():
        image = next(frames)[0]
        camera.publish(
            fill_image(Image(), image)
            if kind is Image
            else CompressedImage(format="jpeg", data=cv2.imencode(".jpg", image)[1].tobytes())
        )

    rig.wait(lambda: rig.tracks[-1].tracks, "a track", send)
    assert rig.tracks[-1].header.stamp.sec == 0 and rig.tracks[-1].stamp_s > 1e9


def test_a_gyro_steadies_bare_sky(rig):
    gyro, candidates = (
        rig.node.create_publisher(Imu, "imu", qos_profile_sensor_data),
        rig.collect(msg.Candidates, "candidates"),
    )
    rig.start(["composed"], {"hfov_deg": 60})

    def send():
        reading = Imu(header=Header(stamp=stamp_at(time.time())))
        reading.angular_velocity.z = 0.2
        gyro.publish(reading)
        rig.send(scenes.sky(len(candidates)), time.time())

    rig.wait(lambda: candidates and candidates[-1].motion.oriented_s > 0.5, "a measured turn", send)
    motion = candidates[-1].motion
    assert motion.model == "attitude" and motion.homographies[2] > 0


def test_thresholds_change_at_run_time_and_bad_values_are_refused(rig):
    rig.start(["composed"])
    rig.warm_up(scenes.sky(0))
    client, frames = rig.node.create_client(SetParameters, "pipeline/set_parameters"), scenes.crossing(20)
    rig.wait(client.service_is_ready, "the parameter service")

    def assign(name, value):
        call = client.call_async(SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()]))
        rig.wait(call.done, "an answer")
        return call.result().results[0]

    assert "from 0 to 1" in assign("min_score", 3.0).reason and "read-only" in assign("model", "other").reason
    assert assign("min_score", 1).successful and assign("confirm_s", 10.0).successful
    for image, stamp_s, _ in frames:
        detections, tracks = rig.process(image, 1 + stamp_s)
        assert not detections.detections and not tracks.tracks
    assert assign("min_score", 0.5).successful and assign("confirm_s", 0.2).successful
    detections, tracks = rig.process(image, 1.03 + stamp_s)
    assert detections.detections and tracks.tracks


@pytest.mark.parametrize(
    ("settings", "complaint"), [({"min_scor": 1}, "min_score"), ({"model": "/nonexistent"}, "model folder")]
)
def test_a_bad_setting_stops_a_node_with_one_line(rig, settings, complaint):
    rig.start(["classifier"], settings)
    assert rig.processes["classifier"].wait(60) == 2
    assert complaint in rig.log("classifier") and len(rig.log("classifier").splitlines()) == 1


def test_two_cameras_run_side_by_side(rig):
    with Rig() as other:
        for one in (rig, other):
            one.start(["composed"])
        for one in (rig, other):
            one.warm_up(scenes.sky(0))
        for number, (image, stamp_s, _) in enumerate(scenes.crossing(14)):
            (_, busy), (_, quiet) = rig.process(image, 1 + stamp_s), other.process(scenes.sky(number), 1 + stamp_s)
    assert len(busy.tracks) == 1 and not quiet.tracks


@pytest.mark.parametrize("simulated", [False, True])
def test_the_player_plays_a_video_to_its_end(rig, tmp_path, simulated):
    rig.node.destroy_publisher(rig.camera.images)
    rig.start(["composed"], {"use_sim_time": simulated})
    rig.wait(lambda: rig.tracks, "discovery, which can outlast the clip")
    rig.start(["player"], {"input": str(scenes.write_clip(tmp_path / "clip.mp4", 45)), "use_sim_time": simulated})
    player = rig.processes.pop("player")
    rig.wait(lambda: player.poll() is not None, "the end of the video")
    assert player.returncode == 0 and any(one.tracks for one in rig.tracks)


def test_the_demo_tracks_both_aircraft_and_warns_of_one(tmp_path, cli):
    status, out, _ = cli("demo", "--out", tmp_path, "--seconds", 3)
    crossing, oncoming = out.splitlines()[1:3]
    assert status == 0 and "with no warning" in crossing and "before impact" in oncoming
    assert (tmp_path / "summary.txt").read_text() == out and cv2.VideoCapture(str(tmp_path / "demo.mp4")).get(
        cv2.CAP_PROP_FRAME_COUNT
    ) == 90


@pytest.mark.parametrize("method", ["default", "st_cubes"])
def test_the_node_benchmark_accounts_for_every_frame(tmp_path, cli, method):
    options = ["--size", "160x120", "--nodes", 10, "--seconds", 1, "--method", method]
    figures = json.loads(cli("benchmark", scenes.write_clip(tmp_path / "clip.mp4"), *options)[1])
    assert 0 < figures["processed"] <= figures["sent"] == 10 and figures["resident_mb_at_end"] > 100


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("vision_msgs/msg/Detection2DArray", "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"),
        ("vision_msgs/msg/Detection3DArray", "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"),
        ("mavros_msgs/msg/ADSBVehicle", "a5af67b7c3119f12837ce83522d1b66fd659d3b4f344bbe62bed50746cebfcfd"),
    ],
)
def test_the_field_only_messages_are_upstreams_on_the_wire(name, digest):
    description = Path(sys.prefix, "share", f"{name}.json")
    if not description.exists():
        pytest.skip("the real package is installed, or this ROS release has no type hashes")
    assert {"type_name": name, "hash_string": f"RIHS01_{digest}"} in json.loads(description.read_text())["type_hashes"]
