"""The package's layers, and the libraries that each may use. docs/architecture.md draws the same."""

import ast
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "flying_object_detector"
BASE = {"errors", "datatypes", "geometry", "settings", "lens", "runtime", "process", "workers"}
# What each layer may import, beside the base and itself.
BELOW = {
    **{name: set() for name in BASE},
    "io": set(),
    "simulation": set(),
    "stages": {"io.images"},
    "avoidance": {"stages"},
    "published": {"stages"},
    "methods": {"stages", "avoidance", "published"},
    "pipeline": {"methods"},
    "evaluation": {"pipeline", "stages", "avoidance", "io", "simulation"},
    "training": {"stages", "avoidance", "published", "io", "simulation"},
    "ros": {"pipeline", "stages", "avoidance", "io", "evaluation", "msg"},
    "cli": {"pipeline", "stages", "published", "io", "simulation", "evaluation", "training", "ros"},
    "__init__": {"pipeline", "io"},
    "__main__": {"cli"},
}
EVERYWHERE = {"numpy", "cv2"}
LIBRARIES = {
    "runtime": {"onnxruntime"},
    "published": {"scipy", "skimage", "matplotlib"},
    "io": {"yaml", "rosbags", "mcap", "zstandard", "matio"},
    "evaluation": {"openvino"},
    "training": {"torch", "onnx", "onnxscript", "av", "lightgbm", "tqdm"},
    "ros": {"rclpy", "rcl_interfaces", "builtin_interfaces", "yaml"},
    "cli": {"tqdm"},
}
MODULES = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in sorted(PACKAGE.rglob("*.py"))}


def imports_of(module):
    """Our modules, named from the package down, and other libraries. Imports for type hints alone are left out."""
    tree, ours, others = ast.parse(MODULES[module].read_text()), set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body.clear()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            home = f"{PACKAGE.name}.{module}".rpartition(".")[0]
            prefix = resolve_name("." * node.level + (node.module or ""), home) + "." if hasattr(node, "level") else ""
            for root, _, name in (f"{prefix}{alias.name}".partition(".") for alias in node.names):
                if root != PACKAGE.name:
                    others.add(root)
                else:
                    ours.add(name if name in MODULES or "." not in name else name.rpartition(".")[0])
    return ours, others - sys.stdlib_module_names


@pytest.mark.parametrize("layer", sorted({module.split(".")[0] for module in MODULES}))
def test_a_layer_imports_only_what_lies_below_it(layer):
    allowed = BASE | BELOW[layer] | {layer}
    for module in (module for module in MODULES if module.split(".")[0] == layer):
        ours, others = imports_of(module)
        assert not {name for name in ours if name not in allowed and name.split(".")[0] not in allowed}, module
        others = {name for name in others if not (layer == "ros" and name.endswith("_msgs"))}
        assert others <= EVERYWHERE | LIBRARIES.get(layer, set()), module


def test_no_import_goes_round_in_a_circle():
    graph = {module.removesuffix(".__init__"): imports_of(module)[0] for module in MODULES}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("stages.tracker") < order.index("pipeline") < order.index("cli.detect")
