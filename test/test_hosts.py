"""Images and cubes between processes that do not share our DDS profile, or a machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

msg = pytest.importorskip("flying_object_detector.msg", reason="needs ROS and the built messages: run `make test`")

from flying_object_detector.ros.environment import PROFILE_VARIABLES

NEW_NAMESPACE = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
DRIVER = """
import numpy as np, rclpy
from sensor_msgs.msg import Image
from flying_object_detector.ros.conversions import fill_image
rclpy.init()
node = rclpy.create_node("driver")
output, image = node.create_publisher(Image, "image", 5), Image()
fill_image(image, np.random.default_rng(0).integers(256, size=(1080, 1920, 3), dtype=np.uint8))
while True:
    image.header.stamp.sec = int(input())
    output.publish(image)
"""


def test_the_graph_split_over_two_hosts_gives_the_same_results_and_survives_a_cut():
    probe = [*NEW_NAMESPACE, "ip", "link", "add", "type", "veth"]
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))) or subprocess.run(probe).returncode:
        pytest.skip("needs iproute2, and permission to make network namespaces with a virtual cable")
    script = Path(__file__).with_name("two_hosts.py")
    run = subprocess.run([*NEW_NAMESPACE, sys.executable, script], capture_output=True, text=True)
    assert run.stdout.splitlines() == ["the same results, with 1 track", "stale while cut", "tracking again"], (
        run.stderr
    )


def test_a_reliable_1080p_driver_with_default_dds_settings_loses_no_frame(rig):
    frames = rig.collect(msg.Frame, "frames")
    rig.start(["frame_buffer"])
    driver = rig.processes["driver"] = subprocess.Popen(
        [sys.executable, "-c", DRIVER, "--ros-args", "-r", f"__ns:={rig.namespace}"],
        env={name: value for name, value in rig.environment.items() if name not in PROFILE_VARIABLES},
        stdin=subprocess.PIPE,
        bufsize=0,
    )
    rig.wait(lambda: frames, "the driver", lambda: driver.stdin.write(b"1\n"))
    for second in range(2, 42):  # each is sent once, so one that is lost never arrives
        driver.stdin.write(b"%d\n" % second)
        rig.wait(lambda second=second: frames[-1].stamp_s == second, f"frame {second}")
    assert [frame.stamp_s for frame in frames[-40:]] == list(range(2, 42))
