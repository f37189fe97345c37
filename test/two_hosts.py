"""Splits the nodes over two network namespaces, joined by one cable. Run it in a namespace of its own."""

import subprocess
import sys
from contextlib import ExitStack
from itertools import count

import numpy as np
import scenes

from flying_object_detector import Pipeline
from flying_object_detector.datatypes import Track
from flying_object_detector.ros import environment
from flying_object_detector.ros.conversions import read
from flying_object_detector.ros.rig import Rig
from flying_object_detector.ros.standard_messages import boxes_of
from flying_object_detector.settings import STAGES

NEAR, FAR = "10.77.0.1", "10.77.0.2"
FAR_NODES = ("motion_compensator", "classifier")


def ip(commands, host=()):
    subprocess.run([*host, "ip", "-batch", "-"], input=commands.replace("; ", "\n"), text=True, check=True)


def far_host(stack):
    """The words that run a command on the other host, which lasts until the stack closes its input."""
    holder = subprocess.Popen(["unshare", "-n", "sh", "-c", "echo; cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    stack.enter_context(holder).stdout.readline()
    host = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
    ip(f"link add near type veth peer name far netns {holder.pid}")
    ip(f"link set lo up; address add {NEAR}/30 dev near; link set near up")
    ip(f"link set lo up; address add {FAR}/30 dev far; link set far up", host)
    return host


with ExitStack() as stack:
    host = far_host(stack)
    environment.LOOPBACK["ROS_STATIC_PEERS"] = f"{NEAR};{FAR}"
    rig = stack.enter_context(Rig())
    rig.start([name for name in STAGES if name not in FAR_NODES])
    for name in FAR_NODES:
        command = [sys.executable, "-m", f"flying_object_detector.ros.{name}", "--ros-args", "-r"]
        rig.processes[name] = subprocess.Popen([*host, *command, f"__ns:={rig.namespace}"], env=rig.environment)
    rig.warm_up(scenes.sky(0))

    pipeline = Pipeline()
    for image, stamp_s, _ in scenes.crossing(16):
        expected, (detections, tracks) = pipeline(image, 1 + stamp_s), rig.process(image, 1 + stamp_s)
        assert np.allclose(boxes_of(detections), expected.detections.boxes, atol=1e-6)
        assert [read(Track, track).id for track in tracks.tracks] == [track.id for track in expected.tracks]
    print(f"the same results, with {len(tracks.tracks)} track")

    numbers = count(20)

    def send():
        image = scenes.sky(number := next(numbers))
        scenes.with_target(image, (100, 80))
        rig.send(image, number / 10)

    ip("link set near down")
    rig.wait(lambda: rig.tracks[-1].state == "stale" and not rig.tracks[-1].tracks, "the cut to show", send)
    print("stale while cut")
    ip("link set near up")
    rig.wait(lambda: rig.tracks[-1].state == "looking" and rig.tracks[-1].tracks, "tracks to resume", send)
    print("tracking again")
