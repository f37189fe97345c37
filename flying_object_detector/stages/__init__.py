"""The stages of the pipeline. None knows of ROS."""
