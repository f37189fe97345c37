.PHONY: demo test lint setup

BIN := .venv/bin
# The demo and the tests keep ROS on this machine.
RUN := ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST LD_LIBRARY_PATH="$(CURDIR)/.venv/lib$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}"

demo: .venv/messages.done
	$(RUN) $(BIN)/flying-object-detector demo

test: setup
	@$(RUN) $(BIN)/python -c 'import flying_object_detector.ros.rig'  # or the tests of the nodes would be skipped
	$(RUN) PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/python -m pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup: .venv/messages.done .venv/extras.done

.venv/packages.done: setup.cfg tools/ros_wheels.txt
.venv/messages.done: .venv/packages.done CMakeLists.txt $(wildcard msg/*.msg)
.venv/extras.done: .venv/packages.done

.venv/%.done:
	@tools/setup.sh $*
	@touch $@
