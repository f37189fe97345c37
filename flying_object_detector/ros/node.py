"""What every node shares: starting, stopping, settings, and saying when it has no input."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions

from ..errors import BAD_INPUT, InputError, needs, one_line
from ..process import prepare_process
from ..settings import COMPOSED, DEFAULT, STAGES, Settings
from .environment import large_image_profile
from .health import ERROR, REPORT_S, WARN, Health
from .parameters import Parameters

# A stage that falls behind finds only the newest frames waiting. The second slot absorbs a hiccup.
NEWEST = QoSProfile(depth=2)
RESULTS = QoSProfile(depth=10)


class DetectorNode(Node):
    """A node with validated settings and diagnostics."""

    def __init__(self, name: str, roles: Sequence[str] | None = None) -> None:
        """`roles` are the nodes whose settings this one reads; by default, its own."""
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.stages: list[Any] = []  # each is handed the settings when they change
        self._settings = Parameters(self, [name] if roles is None else roles, self._apply)
        if name in STAGES and self.settings.method != DEFAULT:
            raise InputError(f"the method {self.settings.method} runs in the composed node, {COMPOSED}, not in {name}")
        self.health = Health(self)
        self.waiting_for: Callable[[], str] = str
        prepare_process(self.settings.threads)
        self.every(REPORT_S, self._report)

    @property
    def settings(self) -> Settings:
        """The present settings."""
        return self._settings.settings

    @property
    def now_s(self) -> float:
        """ROS time, which may be simulated."""
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        """A timer on the machine's own clock, which runs on when simulated time stops."""
        self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def listen(self, kind: type, topic: str, handle: Callable[[Any], Any], qos: QoSProfile = NEWEST) -> Any:
        """Subscribe to the node's main input. `handle` returns anything with the frame's `index` and `stamp_s`."""

        def timed(message: Any) -> None:
            started_s = self.health.heard()
            frame = handle(message)
            self.health.finished(frame.index, frame.stamp_s, started_s)

        self.waiting_for = lambda: f"waiting for {self.resolve_topic_name(topic)}"
        return self.subscribe(kind, topic, timed, qos)

    def subscribe(self, kind: type, topic: str, handle: Callable[[Any], None], qos: QoSProfile) -> Any:
        """Subscribe so that a malformed message is reported and passed over."""

        def guarded(message: Any) -> None:
            try:
                handle(message)
            except Exception as error:  # whatever one message does, the next must still be processed
                self.health.complain(
                    topic, ERROR, f"cannot use a message on {self.resolve_topic_name(topic)}: {one_line(error)}"
                )

        return self.create_subscription(kind, topic, guarded, qos)

    def _apply(self, settings: Settings) -> None:
        for stage in self.stages:
            stage.settings = settings

    def _report(self) -> None:
        if self.health.silent:
            self.health.complain("input", WARN, self.waiting_for())
        self.health.report()


def run(make_node: Callable[[], Node], sends_images: bool = False) -> NoReturn:
    """Run a node until a signal, or until it raises `SystemExit`. Bad settings end it with one line."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    os.environ.update(large_image_profile() if sends_images else {})
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # a bad argument or parameter file
        _refuse(error)
    try:
        executor, node = SingleThreadedExecutor(), make_node()
        executor.add_node(node)
        gc.freeze()  # a full collection would walk every imported module, for as long as two frames last
        while not stopping.is_set():
            executor.spin_once(timeout_sec=0.2)
        node.destroy_node()
    except (InputError, OSError) as error:
        _refuse(error)
    except ModuleNotFoundError as error:
        _refuse(InputError(f"this node {needs(error)}"))
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)  # Ctrl-C arrives twice under launch
        rclpy.shutdown()
    sys.exit(0)


def _refuse(error: Exception) -> NoReturn:
    print(f"error: {one_line(error)}", file=sys.stderr)
    sys.exit(BAD_INPUT)
