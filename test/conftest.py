import os
import signal
from pathlib import Path

import cv2
import pytest
from hypothesis import settings

from flying_object_detector.cli.main import main

# Nodes inherit this, and then refuse a number of the wrong type where they would otherwise garble it.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
# A shell's background job ignores Ctrl-C, and the programs that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
cv2.setNumThreads(1)
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "footage").is_dir():
        pytest.skip("needs the real footage in ../shared, which is not part of the repository")
    return SHARED


@pytest.fixture
def cli(capfd, caplog):
    """Runs the command line in this process, and returns its status, output and complaints."""

    def run(*arguments):
        caplog.clear()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        return status, out, err + "".join(f"{message}\n" for message in caplog.messages)

    return run


@pytest.fixture
def rig():
    pytest.importorskip("flying_object_detector.msg", reason="needs ROS and the built messages: run `make test`")
    from flying_object_detector.ros.rig import Rig

    with Rig() as running:
        yield running
