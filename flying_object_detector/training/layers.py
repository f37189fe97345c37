"""The pieces that the networks are built from."""

from __future__ import annotations

import torch
from torch import Tensor, nn

GREY_NOISE = 4.0  # added to a patch's contrast before dividing by it, so that bare sky stays flat


class Model(nn.Module):
    """A network that can say what it is exported with."""

    free_axes: tuple[int, ...] = (0,)  # those of its inputs that may have any length

    def example(self) -> dict[str, Tensor]:
        """Inputs by name, in order."""
        raise NotImplementedError


def block(inputs: int, outputs: int, stride: int = 1, kernel: int = 3, dilation: int = 1) -> nn.Sequential:
    """Convolution, normalisation and rectifier."""
    padding = dilation * (kernel // 2) if kernel % 2 else (kernel - stride) // 2
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def dense(inputs: int, outputs: int) -> nn.Sequential:
    """A fully connected layer with its rectifier."""
    return nn.Sequential(nn.Flatten(), nn.Linear(inputs, outputs), nn.ReLU(inplace=True))


def normalised(patches: Tensor) -> tuple[Tensor, Tensor]:
    """Patches in units of their joint contrast, and that contrast and brightness as two features."""
    patches = patches.float()
    mean = patches.mean((1, 2, 3), keepdim=True)
    patches = patches - mean
    contrast = (patches * patches).mean((1, 2, 3), keepdim=True).sqrt() + GREY_NOISE
    return patches / contrast, torch.cat([contrast.log() - 2.5, mean / 128 - 1], 1).flatten(1)
