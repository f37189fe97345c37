"""The proposer in 8-bit integers, which a CPU runs in half the time.

The graph is built by hand because ONNX Runtime's own quantiser gains nothing on it: its integer kernels are slow on
a three-channel input, and so is its resizing. Here the input is regrouped into 48 channels, and doubling is a copy.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn
from torch.nn import functional

from ..datatypes import Array
from ..runtime import digest
from ..stages.proposer import FRAMES, INT8_ROLE, TILE_PX
from .export import OPSET, save
from .networks import Proposer

MAX_WEIGHT = 64  # without VNNI, x86 sums two products in 16 bits, which larger weights would overflow
STEM_QUANTILE, MIN_STEM_PEAK = 0.9, 8.0  # of the inputs' peaks; the rare stronger edge is clipped
RUNTIME_DOMAIN = "com.microsoft"
TO_CHANNELS_FIRST, TO_CHANNELS_LAST = [0, 3, 1, 2], [0, 2, 3, 1]  # the runtime cancels these against its own


class _Map(NamedTuple):
    """Features as bytes, channels last, with the value of one step."""

    name: str
    step: float


@torch.no_grad()
def export_int8(model: Proposer, images: Iterable[Array], folder: Path) -> None:
    """Write the twin of the folder's proposer. Each layer's range is the one that it needs for these inputs."""
    inputs = [torch.from_numpy(image[None]) for image in images]
    graph = _Graph(_levelled(model.cpu().eval(), inputs), inputs)
    fine = graph.block(graph.stem(), model.fine[2])
    middle = graph.blocks(fine, model.middle)
    coarse = graph.blocks(middle, list(model.coarse)[:-1])
    merged = graph.joined(middle, coarse, model.coarse[-1], model.merge)
    output = graph.output(graph.blocks(graph.joined(fine, merged, model.merge, model.head[0]), model.head))
    ends = (
        [helper.make_tensor_value_info("bands", TensorProto.UINT8, ["rows", TILE_PX * FRAMES, "columns", TILE_PX])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
    )
    network = helper.make_model(
        helper.make_graph(graph.nodes, INT8_ROLE, *ends, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME_DOMAIN, 1)],
    )
    save(network, INT8_ROLE, folder, source=digest(folder / "proposer.onnx"))


def _levelled(model: Any, inputs: list[torch.Tensor]) -> Proposer:
    """The same function, with each channel of the stem scaled to fill 0 to 1. Faint targets need its finest steps."""
    filters, norm = model.stem_over_frames(), model.fine[0]
    stems = (norm(functional.conv2d(image.float(), filters, stride=4)) for image in inputs)
    peaks = torch.stack([stem.amax((0, 2, 3)) for stem in stems]).quantile(STEM_QUANTILE, 0).clamp(min=MIN_STEM_PEAK)
    norm.weight /= peaks
    norm.bias /= peaks
    model.fine[2][0].weight *= peaks[:, None, None]
    return model


class _Graph:
    def __init__(self, model: Proposer, inputs: list[torch.Tensor]) -> None:
        self._model, self.nodes, self.constants = model, list[Any](), list[Any]()
        # By layer: the step that fits its greatest input into a byte, and the same for its output.
        self._steps: dict[nn.Module, Array] = defaultdict(lambda: np.full(2, 1e-6))

        def note(layer: nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
            self._steps[layer] = np.maximum(self._steps[layer], [inputs[0].max() / 255, output.max() / 255])

        hooks = [layer.register_forward_hook(note) for layer in model.modules()]
        for image in inputs:
            model(image)
        for hook in hooks:
            hook.remove()

    def node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Inputs that are not names are constants."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                value = np.asarray(value, np.float32 if isinstance(value, float) else None)
                self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        self.nodes.append(helper.make_node(kind, names, [f"value{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def stem(self) -> _Map:
        """The 6x6 filters at stride 4, as 2x2 filters over tiles of 4x4 pixels, from the bands that the stage makes."""
        tiles = self.node("Reshape", self.node("Transpose", "bands", perm=[0, 2, 1, 3]), [0, 0, -1])
        weights, biases = _fused(self._model.stem_over_frames(), self._model.fine[0])
        whole, steps = _rounded(weights)
        # Whatever stands still must cancel between the frames as it did, so the present frame takes up their errors.
        still = _rounded(weights.sum(1), steps)[0]
        whole[:, 0] = (still - whole[:, 1:].sum(1)).clip(-MAX_WEIGHT, MAX_WEIGHT)
        tiled = np.pad(whole, [(0, 0), (0, 0), (0, 2), (0, 2)]).reshape(-1, FRAMES, 2, TILE_PX, 2, TILE_PX)
        tiled = tiled.transpose(0, 3, 1, 5, 2, 4).reshape(len(whole), -1, 2, 2)
        source, step = _Map(self.node("Unsqueeze", tiles, [0]), 1.0), 1 / 255
        return self._convolved(source, tiled, steps, biases, step)

    def blocks(self, source: _Map, blocks: Iterable[Any]) -> _Map:
        for block in blocks:
            source = self.block(source, block)
        return source

    def block(self, source: _Map, block: Any, copies: int = 1) -> _Map:
        weights, biases = (np.concatenate([part] * copies) for part in _fused(block[0].weight, block[1]))
        layout = {"strides": block[0].stride, "pads": block[0].padding * 2}
        return self._convolved(source, *_rounded(weights), biases, self._steps[block][1], **layout)

    def joined(self, fine: _Map, coarse: _Map, block: Any, reader: Any) -> _Map:
        """`fine` plus the doubled output of a block on `coarse`, as the input of the block `reader`."""
        wide, zero, step = self.block(coarse, block, copies=2), np.uint8(0), float(self._steps[reader][0])
        doubled = self.node("Reshape", self.node("Concat", wide.name, wide.name, axis=2), self.node("Shape", fine.name))
        return _Map(
            self.node("QLinearAdd", *fine, zero, doubled, wide.step, zero, step, zero, domain=RUNTIME_DOMAIN), step
        )

    def output(self, source: _Map) -> str:
        """The last layer answers in floats: a byte is too coarse for scores and offsets."""
        weights, biases = (part.detach().numpy() for part in self._model.out.parameters())
        whole, steps = _rounded(weights)
        sums = self.node(
            "Cast", self.node("MatMulInteger", source.name, whole[:, :, 0, 0].T.astype(np.int8)), to=TensorProto.FLOAT
        )
        maps = self.node("Transpose", sums, perm=TO_CHANNELS_FIRST)
        scaled = self.node("Mul", maps, steps[:, None, None] * np.float32(source.step))
        return self.node("Add", scaled, biases[:, None, None])

    def _convolved(self, source: _Map, whole: Array, steps: Array, biases: Array, step: float, **layout: Any) -> _Map:
        """With zero at the bottom of the byte, saturation is the rectifier."""
        zero, offsets = np.uint8(0), np.rint(biases / steps / source.step).astype(np.int32)
        inputs = (self.node("Transpose", source.name, perm=TO_CHANNELS_FIRST), source.step, zero)
        result = self.node(
            "QLinearConv", *inputs, whole.astype(np.int8), steps, np.int8(0), float(step), zero, offsets, **layout
        )
        return _Map(self.node("Transpose", result, perm=TO_CHANNELS_LAST), float(step))


def _fused(weights: torch.Tensor, norm: Any) -> tuple[Array, Array]:
    """Filters and biases, with the normalisation that follows folded in."""
    gains = norm.weight / (norm.running_var + norm.eps).sqrt()
    return (weights * gains[:, None, None, None]).detach().numpy(), (
        norm.bias - norm.running_mean * gains
    ).detach().numpy()


def _rounded(weights: Array, steps: Array | None = None) -> tuple[Array, Array]:
    """Whole numbers, and each filter's step. A filter keeps its sum, or brightness would leak into its answer."""
    flat = weights.reshape(len(weights), -1)
    if steps is None:
        steps = np.abs(flat).max(1).clip(1e-5) / (MAX_WEIGHT - 1.01)
    whole, rest = np.divmod(flat / steps[:, None], 1)
    whole += (-rest).argsort(1).argsort(1) < np.rint(rest.sum(1, keepdims=True))
    return whole.astype(int).reshape(weights.shape), steps.astype(np.float32)
