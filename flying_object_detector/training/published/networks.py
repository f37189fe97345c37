"""The st-cube paper's networks. Its figures of them were not to hand, so the layer sizes are ours."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...published.st_cubes.compensation import Regressor
from ..layers import Model, block, dense, normalised


class WindowRegressor(Model):
    """One patch, or one at several scales, to the window's errors. It has no pooling, which would blur position."""

    def __init__(self, regressor: Regressor) -> None:
        super().__init__()
        self._shape = (len(regressor.zooms), regressor.side, regressor.side)
        cells, outputs = -(-(regressor.side // 2) // 4), regressor.columns.stop - regressor.columns.start
        self.layers = nn.Sequential(
            block(self._shape[0], 16, 2, 4), block(16, 32, 2), block(32, 32, 2), block(32, 32),
            dense(32 * cells**2, 40), nn.Linear(40, outputs),
        )  # fmt: skip

    def example(self) -> dict[str, Tensor]:
        return {"patches": torch.randint(256, (2, *self._shape), dtype=torch.uint8)}

    def forward(self, patches: Tensor) -> Tensor:
        return self.layers(normalised(patches)[0]) / 4


class CubeNetwork(Model):
    """A normalised cube of any size to its logit: 3D filters two frames deep, tanh, and pooling in space alone."""

    free_axes = (0, 1, 2, 3)

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.ModuleList(
            [nn.Conv2d(2, 16, 6, 2, 2), nn.Conv2d(32, 24, 3, 1, 1), nn.Conv2d(48, 32, 3, 1, 1)]
        )
        self.out = nn.Sequential(nn.Flatten(), nn.Dropout(0.1), nn.Linear(32 * 9, 64), nn.Tanh(), nn.Linear(64, 1))

    def example(self) -> dict[str, Tensor]:
        return {"cubes": torch.randint(256, (2, 7, 32, 32), dtype=torch.uint8)}

    def forward(self, cubes: Tensor) -> Tensor:
        features = normalised(cubes)[0][:, :, None]
        for depth, filters in enumerate(self.filters):
            # A 2D filter over each frame beside the next is that 3D filter, and runs several times as fast.
            pairs = torch.cat([features[:, :-1], features[:, 1:]], 2)
            maps = filters(pairs.flatten(0, 1))
            features = (functional.max_pool2d(maps, 2) if depth < 2 else maps).tanh().unflatten(0, pairs.shape[:2])
        return self.out(functional.interpolate(features.mean(1), (3, 3), mode="bilinear"))
