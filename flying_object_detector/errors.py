"""The one error that users are meant to read, and the exit statuses."""

BAD_INPUT = 2
INTERRUPTED = 130


class InputError(ValueError):
    """A file, image, setting or model is unusable. The message names the cause in one line."""


def one_line(error: Exception) -> str:
    """An input's or the system's complaint, without Python's decoration."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).split())
