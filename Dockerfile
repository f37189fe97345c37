# docker build --build-arg ROS_DISTRO=jazzy --tag flying_object_detector .
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
SHELL ["/bin/bash", "-c"]
WORKDIR /ws

COPY package.xml src/flying_object_detector/
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip \
    && rosdep update --rosdistro "$ROS_DISTRO" && rosdep install --from-paths src --ignore-src -y \
    && rm -rf /var/lib/apt/lists/*

# Without their dependencies, which would replace the NumPy that ROS was built against.
RUN python3 -m pip install --no-cache-dir --no-deps --target /ws/python \
    onnxruntime rosbags mcap apsw lz4 zstandard ruamel.yaml typing_extensions
ENV PYTHONPATH=/ws/python

COPY . src/flying_object_detector
RUN source "/opt/ros/$ROS_DISTRO/setup.bash" && colcon build --packages-select flying_object_detector

ENTRYPOINT ["/bin/bash", "-c", "source /ws/install/setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "flying_object_detector", "detector.launch.py"]
