"""Writing networks to ONNX, and reading their weights back for fine-tuning."""

from __future__ import annotations

import copy
import logging
import warnings
from pathlib import Path
from typing import TypeVar

import onnx
import torch
from onnx import numpy_helper
from onnxscript.optimizer import remove_unused_nodes

from ..errors import InputError
from .layers import Model

ModelT = TypeVar("ModelT", bound=Model)

OPSET = 18
IR_VERSION = 8  # the oldest that holds this opset, so that older runtimes on robots open the files


def export(model: Model, role: str, folder: Path) -> None:
    """Write `folder/<role>.onnx`. Layers stay unfused, under their torch names; the runtime fuses them on loading."""
    model = copy.deepcopy(model).cpu().eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    example = model.example()
    free = torch.export.Dim.DYNAMIC
    shapes = {name: dict.fromkeys(model.free_axes, free) for name in example}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            model, tuple(example.values()), dynamic_shapes=shapes, opset_version=OPSET, optimize=False, verbose=False
        )
    assert program is not None
    network = program.model_proto
    stored = {tensor.name for tensor in network.graph.initializer}
    for node in network.graph.node:
        if node.op_type == "Conv" and node.input[-1] not in stored:
            # A missing bias is exported as computed zeros, which bar the runtime from fusing and from its fast layout.
            del node.input[2:]
    remove_unused_nodes(network)
    graph = network.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *graph.value_info):
        part.ClearField("metadata_props")  # stack traces, with the paths of the machine that trained it
    save(network, role, folder)


def save(network: onnx.ModelProto, role: str, folder: Path, **about: str) -> None:
    """Write a network under its role, whole or not at all."""
    network.ir_version = IR_VERSION
    onnx.helper.set_model_props(network, {"role": role, **about})
    partial = folder / f"{role}.partial"
    partial.write_bytes(network.SerializeToString())
    partial.replace(folder / f"{role}.onnx")


def load(model: ModelT, role: str, folder: Path) -> ModelT:
    """Give a new torch network the weights of its export, `folder/<role>.onnx`."""
    path = folder / f"{role}.onnx"
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
    for name, weights in model.state_dict().items():
        if name.endswith("num_batches_tracked"):
            continue
        if name not in stored or stored[name].shape != weights.shape:
            raise InputError(f"{path} does not hold the weights of this release's {role} network")
        weights.copy_(torch.tensor(stored[name]))
    return model
