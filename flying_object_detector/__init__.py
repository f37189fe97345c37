"""Spot drones, aircraft and birds a few pixels wide from one moving camera."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

__path__ = extend_path(__path__, __name__)  # the generated `msg` module may be installed apart from this code

if TYPE_CHECKING:
    from .errors import InputError
    from .io.video import Recording
    from .lens import Lens
    from .pipeline import Pipeline
    from .settings import Settings

__all__ = ["InputError", "Lens", "Pipeline", "Recording", "Settings"]
_HOMES = {
    "InputError": "errors",
    "Lens": "lens",
    "Pipeline": "pipeline",
    "Recording": "io.video",
    "Settings": "settings",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a program that only wants our messages needs no OpenCV or model runtime."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
