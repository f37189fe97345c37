"""Rozantsev, Lepetit and Fua's detector: motion-compensated st-cubes from a sliding window."""

from .classifier import CubeClassifier
from .slices import SliceCutter
from .suppression import ScaleSuppressor

__all__ = ["CubeClassifier", "ScaleSuppressor", "SliceCutter"]
