"""Environment variables that the nodes run with. The launch file reads this too, so it imports nothing heavy."""

from __future__ import annotations

import os
from pathlib import Path

PROFILE = Path(__file__).with_name("large_images.xml")
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # before and after Fast DDS 3
LOOPBACK = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}


def large_image_profile() -> dict[str, str]:
    """What a process that publishes images needs, unless the user has a DDS profile of their own."""
    if any(name in os.environ for name in PROFILE_VARIABLES):
        return {}
    return dict.fromkeys(PROFILE_VARIABLES, str(PROFILE))


def loopback_only() -> dict[str, str]:
    """What keeps ROS on this machine."""
    return LOOPBACK | ({"ROS_LOCALHOST_ONLY": "1"} if os.environ.get("ROS_DISTRO") == "humble" else {})
