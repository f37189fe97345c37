"""The real nodes in processes of their own, on loopback, with a camera to feed them. For the demo and benchmarks."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import rclpy
import yaml
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from flying_object_detector import msg

from ..datatypes import Array
from ..errors import BAD_INPUT, InputError
from ..lens import Lens
from ..settings import STAGES
from .camera_output import CAMERA_FRAME, CameraOutput, stamp_at
from .environment import large_image_profile, loopback_only

PATIENCE_S = 60.0
DOMAINS = range(30, 100)  # away from the default, where a robot's own nodes are
EVERYTHING = QoSProfile(depth=1000)


class Rig:
    """Use it in a `with` block, which ends every process that it started."""

    def __init__(self) -> None:
        self.environment = {**os.environ, **loopback_only(), "ROS_DOMAIN_ID": str(DOMAINS[os.getpid() % len(DOMAINS)])}
        os.environ.update(loopback_only() | large_image_profile())
        self._folder, self._context = tempfile.TemporaryDirectory(), Context()
        self.namespace = f"/rig_{os.getpid()}_{time.monotonic_ns()}"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        rclpy.init(args=[], context=self._context, domain_id=int(self.environment["ROS_DOMAIN_ID"]))
        self._executor = SingleThreadedExecutor(context=self._context)
        self.node = self.add_node("rig", self.namespace)
        self.camera = CameraOutput(self.node)
        self.detections, self.tracks = self.collect(Detection2DArray, "detections"), self.collect(msg.Tracks, "tracks")

    def __enter__(self) -> Rig:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.send_signal(signal.SIGINT)
        for process in self.processes.values():
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        nodes = self._executor.get_nodes()
        self._executor.shutdown()
        for node in nodes:
            node.destroy_node()
        self._context.shutdown()
        self._folder.cleanup()

    def add_node(self, name: str, namespace: str) -> Node:
        """A node in this process, which runs while the rig waits."""
        node = rclpy.create_node(name, namespace=namespace, context=self._context)
        self._executor.add_node(node)
        return node

    def collect(self, kind: type, topic: str, qos: QoSProfile = EVERYTHING) -> list[Any]:
        """A list that receives a topic's messages while the rig waits."""
        messages: list[Any] = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def start(self, modules: Sequence[str] = STAGES, parameters: Mapping[str, Any] | None = None) -> None:
        """Start nodes by their module names."""
        for module in modules:
            file = Path(self._folder.name, f"{module}.yaml")
            file.write_text(yaml.safe_dump({"/**": {"ros__parameters": {"use_sim_time": False, **(parameters or {})}}}))
            command = [sys.executable, "-m", f"{__package__}.{module}", "--ros-args", "-r", f"__ns:={self.namespace}"]
            with file.with_suffix(".log").open("ab") as log:
                self.processes[module] = subprocess.Popen(
                    [*command, "--params-file", str(file)], stdout=log, stderr=log, env=self.environment
                )

    def log(self, module: str) -> str:
        """What a node has printed."""
        return Path(self._folder.name, f"{module}.log").read_text()

    def spin(self, seconds: float) -> None:
        """Receive messages for this long."""
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left_s)

    def wait(self, ready: Callable[[], Any], what: str, meanwhile: Callable[[], None] | None = None) -> None:
        """Receive messages until something holds, calling `meanwhile` ten times a second."""
        end_s, due_s = time.monotonic() + PATIENCE_S, 0.0
        while not ready():
            for module, process in self.processes.items():
                if process.poll() is not None:
                    failure = f"the {module} node stopped: {self.log(module).strip()}"
                    raise InputError(failure) if process.returncode == BAD_INPUT else ChildProcessError(failure)
            if time.monotonic() > end_s:
                raise TimeoutError(f"gave up waiting for {what}")
            if meanwhile and time.monotonic() >= due_s:
                meanwhile()
                due_s = time.monotonic() + 0.1
            self._executor.spin_once(timeout_sec=0.02)

    def connect(self, image: Array, lens: Lens | None = None) -> None:
        """Send an image until tracks come out, which proves every link. The next image starts afresh."""

        def probe() -> None:
            # Each probe is earlier than the last, and far later than any real image.
            self.send(image, 2e9 - time.monotonic() % 1e6, lens)

        self.detections.clear()
        self.tracks.clear()
        self.wait(
            lambda: self.detections and any(one.index and bool(one.lens.width) >= bool(lens) for one in self.tracks),
            "the nodes to start",
            probe,
        )

    def warm_up(self, image: Array, lens: Lens | None = None) -> None:
        """Connect, and forget every answer so far. It needs a method that answers at once."""
        self.connect(image, lens)
        self.process(image, 1.9e9, lens)
        self.detections.clear()
        self.tracks.clear()

    def send(self, image: Array, stamp_s: float, lens: Lens | None = None) -> Header:
        """Publish an image, and return its header."""
        header = Header(stamp=stamp_at(stamp_s), frame_id=CAMERA_FRAME)
        self.camera.publish(image, header, lens)
        return header

    def process(self, image: Array, stamp_s: float, lens: Lens | None = None) -> tuple[Detection2DArray, msg.Tracks]:
        """Publish an image, and wait for its detections and tracks. Sent this way, no frame is dropped."""
        header, starts = self.send(image, stamp_s, lens), (len(self.detections), len(self.tracks))

        def answers() -> list[Any]:
            fresh = (self.detections[starts[0] :], self.tracks[starts[1] :])
            return [next((one for one in messages if one.header == header), None) for messages in fresh]

        self.wait(lambda: all(answers()), "a frame's results")
        detections, tracks = answers()
        return detections, tracks
