"""Conventions for topic names."""


def camera_info_beside(image_topic: str) -> str:
    """Where a driver that follows the convention publishes an image topic's calibration."""
    parent, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{parent}{slash}camera_info"
