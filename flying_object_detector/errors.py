"""The one error that users are meant to read."""


class InputError(ValueError):
    """A file, image, setting or model is unusable. The message names the cause in one line."""
