name: colcon

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    steps:
      - uses: actions/checkout@v7
      - name: Build with colcon
        run: docker build --build-arg ROS_DISTRO=${{ matrix.distro }} --tag detector .
      - name: Test with colcon
        # Each process that publishes images takes 64 MB of shared memory.
        run: >
          docker run --rm --network none --shm-size 2g detector
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
