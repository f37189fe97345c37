import ast
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import scenes

from flying_object_detector.runtime import NETWORKS, SHIPPED_MODELS

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "flying_object_detector"


def test_only_ros_imports_ros_and_only_training_imports_torch():
    for path in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
        roots, layer = {name.split(".")[0] for name in names}, path.relative_to(PACKAGE).parts[0]
        assert layer == "ros" or not any(root == "rclpy" or root.endswith("_msgs") for root in roots), path
        assert layer == "training" or "torch" not in roots, path


def test_the_weights_are_small_and_name_no_folder_of_their_maker():
    files = [SHIPPED_MODELS / f"{role}.onnx" for role in NETWORKS]
    assert sum(path.stat().st_size for path in files) <= 10_000_000
    assert not any(b"site-packages" in path.read_bytes() for path in files)


def test_the_wheel_runs_the_readmes_example_with_neither_ros_nor_torch(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(PACKAGE, source / PACKAGE.name)
    for name in ("setup.py", "setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    scenes.write_clip(tmp_path / "flight.mp4")
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    absent = "import sys; sys.modules.update(torch=None, rclpy=None, onnx=None, av=None)\n"
    where = "import flying_object_detector as f; print(f.__file__)"
    out = subprocess.run([sys.executable, "-c", absent + example + where], cwd=tmp_path, capture_output=True, text=True)
    assert out.returncode == 0, out.stderr
    assert "drone" in out.stdout and str(tmp_path) in out.stdout.splitlines()[-1]


def test_the_benchmark_times_every_stage_beside_a_peer(shared, tmp_path, cli):
    clip = scenes.write_clip(tmp_path / "clip.mp4")
    figures = json.loads(cli("benchmark", clip, "--size", "320x240", "--peer", shared / "peer/yolo26n.onnx")[1])
    assert figures["frames"] == 14 and {"classifier", "pipeline", "peer_onnxruntime", "frame_rate_over_peer"} <= set(
        figures
    )


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", SHIPPED_MODELS / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=str
)
def test_links_in_the_docs_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
