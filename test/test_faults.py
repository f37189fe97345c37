"""What the real nodes do when the camera, the clock or one of them fails."""

import signal
from itertools import count

import numpy as np
import pytest
import scenes

from flying_object_detector.settings import STAGES

msg = pytest.importorskip("flying_object_detector.msg", reason="needs ROS and the built messages: run `make test`")

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from flying_object_detector.ros.rig import Rig


class Robot:
    """All six nodes, watching a hovering target."""

    def __init__(self, rig):
        self.rig, self.reports, self.numbers, self.stamp_s = (
            rig,
            rig.collect(DiagnosticArray, "/diagnostics"),
            count(),
            1000.0,
        )
        rig.start()
        rig.warm_up(scenes.sky(0))

    def image(self, size=scenes.SIZE):
        image = scenes.sky(next(self.numbers), size)
        scenes.with_target(image, (100, 80))
        return image

    def show(self, image=None, step_s=0.1):
        self.stamp_s += step_s
        return self.rig.process(self.image() if image is None else image, self.stamp_s)[1]

    def send(self):
        self.stamp_s += 0.1
        self.rig.send(self.image(), self.stamp_s)

    def track_id(self):
        (track,) = [self.show() for _ in range(6)][-1].tracks
        return track.id

    def says(self, node, words, meanwhile=None):
        def found():
            statuses = [
                one for report in self.reports for one in report.status if one.name == f"{self.rig.namespace}/{node}"
            ]
            return next((one for one in statuses if words in one.message), None)

        self.reports.clear()
        self.rig.wait(found, f"{node} to say {words!r}", meanwhile)
        return {pair.key: pair.value for pair in found().values}


@pytest.fixture(scope="module")
def robot():
    with Rig() as rig:
        yield Robot(rig)


def test_every_stage_reports_its_rate_latency_drops_and_state(robot):
    for node in STAGES:
        values = robot.says(node, "running", robot.send)
        assert float(values["rate_hz"]) > 0 and float(values["processing_ms"]) > 0 and values["state"] == "running"
        assert {"latency_ms", "dropped"} <= set(values)


def test_a_stopped_camera_is_not_a_clear_sky(robot):
    robot.track_id()
    seen = len(robot.rig.detections)
    robot.rig.wait(lambda: robot.rig.tracks[-1].state == "stale", "the stale state")
    robot.says("frame_buffer", f"waiting for images on {robot.rig.namespace}/image: its publisher is silent")
    robot.says("classifier", f"waiting for {robot.rig.namespace}/cubes")
    assert not robot.rig.tracks[-1].tracks and len(robot.rig.detections) == seen


@pytest.mark.parametrize(("state", "image"), [("blank", np.zeros((240, 320, 3), np.uint8)), ("frozen", None)])
def test_a_black_or_frozen_camera_ends_the_tracks_and_says_so(robot, state, image):
    before, image = robot.track_id(), robot.image() if image is None else image
    last = [robot.show(image) for _ in range(13)][-1]
    assert last.state == state and not last.tracks
    robot.says("frame_buffer", f"the image is {state}")
    assert robot.track_id() > before


@pytest.mark.parametrize(
    ("size", "step_s", "words"),
    [
        ((200, 160), 0.1, "size changed to 200x160"),
        (scenes.SIZE, -50, "jumped back"),
        (scenes.SIZE, 50, "jumped ahead"),
    ],
)
def test_a_new_size_or_a_jump_in_time_starts_afresh(robot, size, step_s, words):
    before = robot.track_id()
    assert not robot.show(robot.image(size), step_s).tracks
    robot.says("frame_buffer", words)
    assert robot.track_id() > before


def test_malformed_messages_are_reported_and_passed_over(robot):
    before = robot.track_id()
    robot.rig.camera.images.publish(Image(width=320, height=240, step=320, encoding="mono8", data=b"short"))
    robot.says("frame_buffer", "needs 240 rows")
    rogue = robot.rig.node.create_publisher(msg.Cubes, "cubes", 1)
    robot.says("classifier", "cannot use a message", lambda: rogue.publish(msg.Cubes(boxes=[1.0])))
    assert robot.track_id() == before


def test_overload_drops_frames_and_never_queues_them(robot):
    robot.show()
    slow = robot.rig.processes["motion_compensator"]
    slow.send_signal(signal.SIGSTOP)
    robot.rig.detections.clear()
    for _ in range(40):
        robot.send()
        robot.rig.spin(0.02)
    slow.send_signal(signal.SIGCONT)
    robot.rig.wait(lambda: robot.rig.tracks[-1].stamp_s >= robot.stamp_s - 1e-3, "the newest frame")
    assert len(robot.rig.detections) <= 6
    assert int(robot.says("motion_compensator", "overloaded")["dropped"]) >= 30


@pytest.mark.parametrize("node", ["frame_buffer", "motion_compensator", "tracker"])
def test_tracks_resume_when_a_killed_node_is_started_again(robot, node):
    robot.rig.processes[node].kill()
    robot.rig.processes[node].wait()
    robot.rig.start([node])
    robot.rig.spin(0.3)
    robot.rig.tracks.clear()
    robot.rig.wait(lambda: any(one.tracks for one in robot.rig.tracks), "a track", robot.send)
    assert robot.show().state == "looking"


def test_ctrl_c_ends_every_node_cleanly(robot):
    for process in robot.rig.processes.values():
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGINT)
    assert [process.wait(30) for process in robot.rig.processes.values()] == [0] * len(STAGES)
    assert not any("Traceback" in robot.rig.log(node) for node in STAGES)


def test_a_node_on_the_wrong_topic_lists_the_right_ones(rig):
    rig.node.destroy_publisher(rig.camera.images)
    rig.node.create_publisher(Image, "front/image_raw", 1)
    rig.start(["frame_buffer"])
    rig.wait(lambda: "front/image_raw" in rig.log("frame_buffer"), "the list of image topics")
    assert f"waiting for images on {rig.namespace}/image: nothing publishes it" in rig.log("frame_buffer")


def test_a_best_effort_camera_that_loses_frames_is_told_the_remedy(rig):
    rig.node.destroy_publisher(rig.camera.images)
    rig.camera.images, stamps_s = (
        rig.node.create_publisher(Image, "image", qos_profile_sensor_data),
        (n / 10 for n in count(1) if n % 9),
    )
    rig.start(["frame_buffer"])
    rig.wait(
        lambda: "images are missing" in rig.log("frame_buffer"),
        "the complaint",
        lambda: rig.send(scenes.sky(0), next(stamps_s)),
    )
    assert "make it reliable, or start it with FASTRTPS_DEFAULT_PROFILES_FILE=" in rig.log("frame_buffer")
