"""From tracks to bearing, range, time to collision and what an autopilot is told. None of it knows of ROS."""
