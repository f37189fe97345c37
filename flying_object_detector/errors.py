"""The one error that users are meant to read, and the exit statuses."""

PROGRAM = "flying-object-detector"
BAD_INPUT = 2
INTERRUPTED = 130
_REMEDIES = {
    "install the package's `train` extra": ("torch", "onnx", "onnxscript", "av"),
    "install the package's `published` extra": ("lightgbm", "skimage", "matplotlib", "scipy"),
    "source a built ROS 2 workspace, or run `make demo` in a clone": (
        "rclpy", "vision_msgs", "sensor_msgs", "flying_object_detector",
    ),
}  # fmt: skip


class InputError(ValueError):
    """A file, image, setting or model is unusable. The message names the cause in one line."""


def needs(error: ModuleNotFoundError) -> str:
    """Which optional package is missing, and how to get it. Any other missing module is raised again."""
    for remedy, packages in _REMEDIES.items():
        if (error.name or "").split(".")[0] in packages:
            return f"needs {error.name}: {remedy}"
    raise error


def one_line(error: Exception) -> str:
    """An input's or the system's complaint, without Python's decoration."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).split())
