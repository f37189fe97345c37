"""The networks. Each takes the 8-bit arrays that its stage already has, and normalises them itself."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..datatypes import CLASSES, SCENE_CLASSES
from ..stages import cube_layout as cube
from ..stages.centring import CENTRING_PX
from .layers import Model, block, dense, normalised

DETAIL_GAIN = 4.0


def _working_type(tensor: Tensor) -> torch.dtype:
    device = tensor.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


def _with_differences(patches: Tensor, first: int) -> Tensor:
    """Replace the patches from `first` on by their differences from patch 0, which are small and need the gain."""
    return torch.cat([patches[:, :first], 2 * (patches[:, :1] - patches[:, first:])], 1)


def _compressed(values: Tensor) -> Tensor:
    return values.sign() * (values.abs() + 1).log()


class SceneLabeller(Model):
    """Thumbnail to scene-class logits at stride 4."""

    free_axes = (0, 2, 3)

    def __init__(self, classes: int = len(SCENE_CLASSES)) -> None:
        super().__init__()
        self.fine = nn.Sequential(block(3, 16, 2, 4), block(16, 32, 2))
        self.middle = nn.Sequential(block(32, 48, 2), block(48, 48))
        self.coarse = nn.Sequential(block(48, 64, 2), block(64, 64), block(64, 64, dilation=2), block(64, 48, 1, 1))
        self.merge = block(48, 32)
        self.head = nn.Sequential(block(32, 32, 1, 1), nn.Conv2d(32, classes, 1))

    def example(self) -> dict[str, Tensor]:
        return {"image": torch.randint(256, (2, 3, 96, 160), dtype=torch.uint8)}

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image.float() / 64 - 2)
        middle = self.middle(fine)
        return self.head(fine + _doubled(self.merge(middle + _doubled(self.coarse(middle)))))


class Proposer(Model):
    """Three aligned frames to a stride-8 map: centre logit, offset and log size."""

    free_axes = (0, 2, 3)

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 16, 6, 4, 1, bias=False)
        self.fine = nn.Sequential(nn.BatchNorm2d(16), nn.ReLU(inplace=True), block(16, 32, 2, 4))
        self.middle = nn.Sequential(block(32, 48, 2), block(48, 48))
        self.coarse = nn.Sequential(block(48, 64, 2), block(64, 64), block(64, 48, 1, 1))
        self.merge = block(48, 32, 1, 1)
        self.head = nn.Sequential(block(32, 32), block(32, 32, 1, 1))
        self.out = nn.Conv2d(32, 7, 1)  # model format 1 has two more outputs, which nothing reads
        self.out.bias = nn.Parameter(torch.tensor([-4.5, 0, 0, 0, 0, 0, 0]))

    def example(self) -> dict[str, Tensor]:
        return {"image": torch.randint(256, (2, 3, 96, 128), dtype=torch.uint8)}

    def stem_over_frames(self) -> Tensor:
        """The stem's filters over the frames themselves, which saves forming their differences."""
        filters, mix = self._stem_over_differences()
        return (filters[:, :, None] * mix[:, :, None, None]).sum(1)

    def _stem_over_differences(self) -> tuple[Tensor, Tensor]:
        """The stem's filters, and the mix that makes their input: the frame and its differences from the past."""
        # Brightness varies far more than detail does, and would drown it. So the frame's filters learn their
        # mean slowly and the rest quickly; without this the network hardly learns what does not move.
        plain = self.stem.weight[:, :1]
        mean = plain.mean((2, 3), keepdim=True)
        filters = torch.cat([DETAIL_GAIN * (plain - mean) + mean / DETAIL_GAIN, self.stem.weight[:, 1:]], 1)
        return filters, torch.tensor([[1.0, 0, 0], [3, -3, 0], [3, 0, -3]], device=plain.device) / 64

    def forward(self, image: Tensor) -> Tensor:
        if self.training:  # bfloat16 would lose the differences in a sum
            weights, mix = self._stem_over_differences()
            image = functional.conv2d(image.to(_working_type(image)), mix[..., None, None])
        else:
            image, weights = image.float(), self.stem_over_frames()
        stem = functional.conv2d(image, weights, stride=4, padding=1)
        fine = self.fine(stem)
        middle = self.middle(fine)
        return self.out(self.head(fine + _doubled(self.merge(middle + _doubled(self.coarse(middle))))))


class Centring(Model):
    """A patch, its place at another time and the object's present look, to the object's offset in patch widths."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            block(3, 32, 2, 4), block(32, 32, 2), block(32, 32), dense(32 * 16, 64), nn.Linear(64, 2)
        )

    def example(self) -> dict[str, Tensor]:
        return {"patches": torch.randint(256, (2, 3, CENTRING_PX, CENTRING_PX), dtype=torch.uint8)}

    def forward(self, patches: Tensor) -> Tensor:
        return self.layers(_with_differences(normalised(patches)[0], 2)) / 4


class CubeModel(Model):
    """A network that reads whole cubes."""

    def example(self) -> dict[str, Tensor]:
        patches = torch.randint(256, (2, len(cube.PATCH_SLOTS), cube.PATCH_PX, cube.PATCH_PX), dtype=torch.uint8)
        return {"patches": patches, "context": torch.rand(2, cube.CONTEXT_VALUES) + 0.1}


class CubeClassifier(CubeModel):
    """A cube to the logit that it shows something flying, then a logit for each class."""

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Sequential(
            block(7, 32, 2, 4), block(32, 48, 2), block(48, 48), block(48, 48), block(48, 64, 2), dense(1024, 128)
        )
        self.wide = nn.Sequential(block(2, 16, 2, 4), block(16, 32, 2), block(32, 32, 2), dense(512, 48))
        self.values = nn.Sequential(dense(29, 64), dense(64, 48))
        self.flying = nn.Sequential(nn.Dropout(0.1), dense(128 + 48 + 48, 96), nn.Linear(96, 1))
        # Class follows site in real footage, so this head sees the object alone, without its surroundings.
        self.kind = nn.Sequential(dense(128, 64), nn.Linear(64, len(CLASSES)))

    def forward(self, patches: Tensor, context: Tensor) -> Tensor:
        near, near_tone = normalised(patches[:, : cube.VACATED.stop])
        wide, wide_tone = normalised(patches[:, cube.WIDE])
        near = self.near(_with_differences(near, cube.VACATED.start))
        lags, field = context[:, cube.LAGS], context[:, cube.FIELD]
        parallax = context[:, None, cube.PARALLAX] / (lags[:, 1:2, None] + 0.01)
        own = context[:, cube.SHIFTS].reshape(-1, 3, 2) / (lags[..., None] + 0.01) - parallax
        vectors = torch.cat([own, parallax], 1) / 10
        speeds = (vectors * vectors).sum(2).sqrt()
        values = [_compressed(vectors).flatten(1), _compressed(speeds), lags * 5, field.log() - 3.5, near_tone]
        values += [wide_tone, context[:, cube.SCENE], _compressed(speeds[:, 2:3] * 30 / field)]
        features = [near, self.wide(_with_differences(wide, 1)), self.values(torch.cat(values, 1))]
        return torch.cat([self.flying(torch.cat(features, 1)), self.kind(near)], 1)


class ScaleRegressor(CubeModel):
    """A cube's patches at three scales to the object's offset and log size, both in patch widths."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            block(7, 32, 2, 4), block(32, 32, 2), block(32, 32), block(32, 48, 2), dense(48 * 16, 96)
        )
        self.out = nn.Sequential(dense(96 + 3, 64), nn.Linear(64, 4))

    def forward(self, patches: Tensor, context: Tensor) -> Tensor:
        # Now and just before, wide, close up, then the vacated place, whose differences outline the object in clutter.
        chosen = [patches[:, :2], patches[:, cube.WIDE][:, :1], patches[:, cube.CLOSE], patches[:, cube.VACATED]]
        views, tone = normalised(torch.cat(chosen, 1))
        features = [self.layers(_with_differences(views, 4)), tone, context[:, cube.FIELD].log() - 3.5]
        raw = self.out(torch.cat(features, 1))
        return torch.cat([raw[:, :2] / 8, raw[:, 2:] - 1], 1)


class GrowthRegressor(Model):
    """An object at two times to the log ratio of its spans and its present log span, each with a log error."""

    def __init__(self) -> None:
        super().__init__()
        self.each = nn.Sequential(block(1, 16, 2, 4), block(16, 32, 2), block(32, 32))
        self.both = nn.Sequential(block(64, 64, 2), block(64, 48), dense(48 * 16, 128))
        self.out = nn.Sequential(dense(128 + 4, 96), nn.Linear(96, 4))

    def example(self) -> dict[str, Tensor]:
        patches = torch.randint(256, (2, 2, cube.PATCH_PX, cube.PATCH_PX), dtype=torch.uint8)
        return {"patches": patches, "fields": torch.rand(2, 2) + cube.MIN_FIELD_PX}

    def forward(self, patches: Tensor, fields: Tensor) -> Tensor:
        (pair, tone), logs = normalised(patches), fields.log()
        features = self.both(torch.cat([self.each(pair[:, :1]), self.each(pair[:, 1:])], 1))
        raw = self.out(torch.cat([features, tone, logs - 3.5], 1)).float() / 2
        now, before = logs[:, :1], logs[:, 1:]
        return torch.cat([raw[:, :1] + now - before, raw[:, 1:2] - 2, raw[:, 2:3] + now - 1, raw[:, 3:] - 2], 1)


ARCHITECTURES: dict[str, type[Model]] = {
    "scene": SceneLabeller,
    "proposer": Proposer,
    "coarse": Centring,
    "fine": Centring,
    "classifier": CubeClassifier,
    "scale": ScaleRegressor,
    "growth": GrowthRegressor,
}
