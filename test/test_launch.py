"""The launch file, under the real launch system. No registry has it, so these run only where ROS is installed."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
import scenes

pytest.importorskip("launch_ros", reason="needs launch_ros, from a ROS installation")
pytest.importorskip("ros2launch", reason="needs ros2launch, from a ROS installation")

from mavros_stand_in import Mavros
from sensor_msgs.msg import Image
from test_bags import write_bag

LAUNCH_FILE = Path(__file__).parents[1] / "launch/detector.launch.py"
ROS2 = "import sys; from ros2cli.cli import main; sys.exit(main())"


@contextmanager
def launched(rig, folder, **arguments):
    environment = rig.environment | {"PYTHONUNBUFFERED": "1"}
    for name, first in (("PATH", Path(sys.executable).parent), ("AMENT_PREFIX_PATH", sys.prefix)):
        environment[name] = os.pathsep.join(filter(None, (str(first), environment.get(name))))
    words = [f"{name}:={value}" for name, value in ({"namespace": rig.namespace} | arguments).items()]
    with (folder / "launch.log").open("w") as log:
        command = [sys.executable, "-c", ROS2, "launch", LAUNCH_FILE, *words]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment, cwd=folder, start_new_session=True)
    try:
        yield process, (folder / "launch.log").read_text
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)
        process.wait(30)


def test_an_existing_topic_a_restart_and_ctrl_c(rig, tmp_path):
    (tmp_path / "params.yaml").write_text("/**:\n  ros__parameters:\n    hfov_deg: 60\n")
    rig.camera.images, drawn, numbers = (
        rig.node.create_publisher(Image, "eye/raw", 5),
        rig.collect(Image, "debug_image"),
        count(1),
    )

    def send():
        image = scenes.sky(number := next(numbers))
        scenes.with_target(image, (100, 80))
        rig.send(image, number / 10)

    with launched(rig, tmp_path, image="eye/raw", params_file="params.yaml", debug_image=True) as (process, log):
        rig.wait(lambda: drawn and rig.tracks and rig.tracks[-1].tracks, "a track", send)
        assert rig.tracks[-1].lens.width == 320 and "mavros_bridge" not in log()
        os.kill(int(re.search(r"classifier-\d+\]: process started with pid \[(\d+)", log())[1]), signal.SIGKILL)
        rig.spin(0.3)
        rig.detections.clear()
        rig.wait(lambda: rig.detections, "detections to resume", send)
    assert process.returncode == 0 and "Traceback" not in log() and log().count("finished cleanly") == 7


@pytest.mark.parametrize("source", ["video", "bag"])
def test_a_recording_is_played_and_then_everything_stops(rig, tmp_path, source):
    path = scenes.write_clip(tmp_path / "2024.mp4", 45) if source == "video" else write_bag(tmp_path / "2024")
    with launched(rig, tmp_path, **{source: path.name}, composed=source == "bag", use_sim_time=source == "bag") as (
        process,
        log,
    ):
        rig.wait(lambda: process.poll() is not None, "the launch to end")
    assert process.returncode == 0 and any(one.tracks for one in rig.tracks), log()
    assert source == "video" or (rig.detections[0].header.frame_id, rig.detections[0].header.stamp.sec) == (
        "eye",
        1_700_000_000,
    )


@pytest.mark.parametrize("method", ["st_cubes", "ground_movers"])
def test_a_published_method_runs_in_one_node(rig, tmp_path, method):
    with launched(rig, tmp_path, video=scenes.write_clip(tmp_path / "a.mp4", 45), method=method) as (process, log):
        rig.wait(lambda: process.poll() is not None, "the launch to end")
    labels = {found.results[0].hypothesis.class_id for one in rig.detections for found in one.detections}
    assert process.returncode == 0 and rig.detections and "classifier" not in log(), log()
    assert labels == {"unknown"} if method == "st_cubes" else labels <= {"vehicle"}


def test_an_autopilot_starts_the_bridge(rig, tmp_path):
    mavros = Mavros(rig)
    with launched(
        rig, tmp_path, autopilot="px4", mavros=mavros.namespace, composed=True, obstacles=True, assume_clear=True
    ):
        rig.wait(lambda: mavros.heartbeats and mavros.obstacles, "the bridge")
        rig.wait(
            lambda: rig.node.count_subscribers(f"{mavros.namespace}/imu/data"), "the detector to take MAVROS's attitude"
        )


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"min_score": 4}, "min_score must be a number from 0 to 1"),
        ({"camera": "webcam"}, "usb_cam or v4l2_camera"),
        ({"camera": "usb_cam", "video": "a.mp4"}, "one source"),
        ({"model": "nowhere", "composed": True}, "not a model folder"),
        ({"video": "missing.mp4", "composed": True}, "missing.mp4 does not exist"),
    ],
)
def test_a_mistake_stops_the_launch_with_its_cause(rig, tmp_path, arguments, complaint):
    with launched(rig, tmp_path, **arguments) as (process, log):
        process.wait(60)
    assert process.returncode and complaint in log()
