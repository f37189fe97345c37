"""Boosted trees: fitted by LightGBM, and written as ONNX so that running them needs nothing more."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from onnx import TensorProto, helper

from ...datatypes import Array
from ...workers import cores
from ..export import OPSET, save

ML_DOMAIN, ML_OPSET = "ai.onnx.ml", 3

Tree = dict[str, Any]


def boosted(features: Array, answers: Array, rounds: int, seed: int, **options: Any) -> list[Tree]:
    """The trees of LightGBM's model, with these options of its own."""
    options = {"verbose": -1, "seed": seed, "deterministic": True, "force_col_wise": True, "max_bin": 63} | options
    model = lightgbm.train(options | {"num_threads": cores()}, lightgbm.Dataset(features, answers), rounds)
    return [tree["tree_structure"] for tree in model.dump_model()["tree_info"]]


def exponential_loss(logits: Array, data: lightgbm.Dataset) -> tuple[Array, Array]:
    """The gradient and curvature of exp(-y f), with y of 1 or -1, and f half of the logit."""
    signs = np.asarray(data.get_label()) - 0.5
    losses = np.exp(-signs * logits)
    return -signs * losses, losses / 4


def export_trees(outputs: list[list[Tree]], features: int, role: str, folder: Path, **about: str) -> None:
    """Write a network whose every output is the sum of its own trees."""
    nodes: list[tuple[Any, ...]] = []
    leaves: list[tuple[Any, ...]] = []
    for number, (output, root) in enumerate((place, tree) for place, trees in enumerate(outputs) for tree in trees):
        queue = [root]
        for place, node in enumerate(queue):
            if "leaf_value" in node:
                nodes.append((number, place, "LEAF", 0, 0.0, 0, 0))
                leaves.append((number, place, output, float(node["leaf_value"])))
            else:
                test = ("BRANCH_LEQ", node["split_feature"], float(node["threshold"]))
                nodes.append((number, place, *test, len(queue), len(queue) + 1))
                queue += [node["left_child"], node["right_child"]]
    names = ("treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids")
    columns: dict[str, Any] = {
        f"nodes_{name}": column for name, column in zip(names, zip(*nodes, strict=True), strict=True)
    }
    for name, column in zip(("treeids", "nodeids", "ids", "weights"), zip(*leaves, strict=True), strict=True):
        columns[f"target_{name}"] = column
    graph = helper.make_graph(
        [
            helper.make_node(
                "TreeEnsembleRegressor", ["features"], ["sums"], domain=ML_DOMAIN, n_targets=len(outputs), **columns
            )
        ],
        role,
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, features])],
        [helper.make_tensor_value_info("sums", TensorProto.FLOAT, [None, len(outputs)])],
    )
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(ML_DOMAIN, ML_OPSET)]
    save(helper.make_model(graph, opset_imports=opsets), role, folder, **about)
