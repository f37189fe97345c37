"""Cutting an image into regions, and describing each by its looks, its shape and its neighbours."""

from __future__ import annotations

import cv2
import numpy as np
from skimage.segmentation import felzenszwalb

from ...datatypes import Array

MERGING, SMOOTHING_PX, MIN_AREA_PX = 50, 0.5, 12
SURROUNDINGS_PX = 31


def described_regions(image: Array) -> tuple[Array, Array]:
    """Each pixel's region, and a row of features for each region."""
    regions = felzenszwalb(image, MERGING, SMOOTHING_PX, MIN_AREA_PX)
    areas = np.bincount(regions.ravel())

    def means(*planes: Array) -> Array:
        return np.column_stack([np.bincount(regions.ravel(), plane.ravel()) / areas for plane in planes])

    lab = cv2.cvtColor(image, cv2.COLOR_BGR2LAB).astype(np.float32)
    edges = cv2.magnitude(*(cv2.Sobel(lab[..., 0], -1, *order) for order in ((1, 0), (0, 1))))
    planes = np.dstack([lab, edges])
    looks = means(*cv2.split(planes))
    spreads = np.sqrt((means(*cv2.split(planes**2)) - looks**2).clip(0))
    around = means(*cv2.split(cv2.blur(planes, (SURROUNDINGS_PX, SURROUNDINGS_PX))))

    y, x = np.indices(regions.shape, float)
    mean_x, mean_y, xx, yy, xy = means(x, y, x * x, y * y, x * y).T
    xx, yy, xy = xx - mean_x**2, yy - mean_y**2, xy - mean_x * mean_y
    elongations = np.hypot(xx - yy, 2 * xy) / (xx + yy + 1)

    # Every pair of touching pixels in two regions, both ways round.
    pairs = np.hstack([[regions[1:].ravel(), regions[:-1].ravel()], [regions[:, 1:].ravel(), regions[:, :-1].ravel()]])
    pairs = pairs[:, pairs[0] != pairs[1]]
    own, other = np.hstack([pairs, pairs[::-1]])
    perimeters = np.bincount(own, minlength=len(areas)).clip(1)
    compared = np.column_stack([looks, np.log(areas), elongations])
    contrasts = [np.bincount(own, value[own] - value[other], len(areas)) / perimeters for value in compared.T]
    features = np.column_stack([compared, spreads, around, perimeters / np.sqrt(areas), *contrasts])
    return regions, features.astype(np.float32)
