"""Moving vehicles seen from the air: motion segmentation that scene labels guide and filter."""

from .labels import THUMBNAIL_PX
from .movers import MoverFinder, MoverLister, SceneFilter
from .stabilizer import GroundStabilizer

__all__ = ["THUMBNAIL_PX", "GroundStabilizer", "MoverFinder", "MoverLister", "SceneFilter"]
