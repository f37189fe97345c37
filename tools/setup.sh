#!/usr/bin/env bash
# The steps that prepare .venv for `make demo` and `make test`: setup.sh packages | messages | extras
set -euo pipefail
cd "$(dirname "$0")/.."
venv=$PWD/.venv
python=$venv/bin/python

missing() {
  echo "Missing: $1" >&2
  exit 1
}

install() {
  "$python" -m pip install --quiet --disable-pip-version-check "$@"
}

install_package() {
  local keep=()
  if [ -n "${ROS_DISTRO:-}" ]; then
    # A ROS installation's messages are compiled against its own NumPy.
    "$python" -c 'import numpy as np; print("numpy<2" if np.__version__[0] == "1" else "numpy>=2")' >"$venv/keep.txt"
    keep=(--constraint "$venv/keep.txt")
  fi
  # The compat mode lets the checkout and the generated messages be two parts of one package.
  install "${keep[@]}" --config-settings editable_mode=compat --editable "$@"
}

packages() {
  local base=python3 shared=() newest
  newest=$(<.python-version)
  if [ -z "${ROS_DISTRO:-}" ] && "python$newest" -c '' 2>/dev/null; then base=python$newest; fi
  base=${PYTHON:-$base}
  command -v "$base" >/dev/null || missing "$base (apt install python3)"
  "$base" -c "import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (${newest/./,}))" ||
    missing "Python 3.10 to $newest, the newest that ONNX Runtime is built for (set PYTHON to one)"
  "$base" -c 'import ensurepip' 2>/dev/null || missing "Python's venv module (apt install python3-venv)"
  "$base" -c 'import os, sys, sysconfig; sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' ||
    missing "Python's headers (apt install python3-dev)"
  command -v cmake >/dev/null || missing "cmake (apt install cmake)"
  command -v c++ >/dev/null || missing "a C++ compiler (apt install g++)"
  if [ -n "${ROS_DISTRO:-}" ]; then
    "$base" -c 'import rclpy' 2>/dev/null || missing "rclpy for $base, though ROS $ROS_DISTRO is sourced (set PYTHON to ROS's own)"
    shared=(--system-site-packages)
  elif [ "$(uname -sm)" != "Linux x86_64" ]; then
    missing "ROS 2. Its wheels are for x86_64 Linux only, so source a ROS installation first (docs/install.md)"
  fi
  echo "Installing Python packages into .venv"
  "$base" -m venv "${shared[@]}" "$venv"
  install 'pip>=23.1'
  [ -n "${ROS_DISTRO:-}" ] || install --requirement tools/ros_wheels.txt
  install_package .
}

extras() {
  echo "Installing the test and training packages into .venv"
  install_package '.[train,published,matlab,test]'
}

build() {
  local source=$1 folder=$venv/build/$2 options=("${@:3}")
  echo "Building the messages of $2"
  [ -n "${ROS_DISTRO:-}" ] || options+=("-DCMAKE_PROJECT_INCLUDE=$PWD/tools/ros_wheels.cmake")
  mkdir -p "$folder"
  {
    cmake -S "$source" -B "$folder" -DCMAKE_INSTALL_PREFIX="$venv" -DCMAKE_INSTALL_RPATH="$venv/lib" \
      -DPython3_EXECUTABLE="$python" -DPYTHON_EXECUTABLE="$python" -DBUILD_TESTING=OFF "${options[@]}" &&
      cmake --build "$folder" --parallel "$(nproc)" &&
      cmake --install "$folder"
  } >"$folder/log.txt" 2>&1 || {
    tail -n 30 "$folder/log.txt" >&2
    echo "Building $2 failed; the whole log is $folder/log.txt" >&2
    exit 1
  }
}

messages() {
  export PATH=$venv/bin:$PATH
  export AMENT_PREFIX_PATH=$venv${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}
  export CMAKE_PREFIX_PATH=$AMENT_PREFIX_PATH${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  for package in vision_msgs mavros_msgs; do
    "$python" -c "import $package.msg" 2>/dev/null || build "tools/wire_messages/$package" "$package"
  done
  build . flying_object_detector -DMESSAGES_ONLY=ON
  # pip would take this record for an older copy of the package, and delete the messages at its next install.
  rm -rf "$venv"/lib/python*/site-packages/flying_object_detector-*.egg-info \
    "$venv"/local/lib/python*/dist-packages/flying_object_detector-*.egg-info
}

"$1"
