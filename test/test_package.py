import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import scenes

from flying_object_detector.runtime import SHIPPED_MODELS
from flying_object_detector.settings import STAGES

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "flying_object_detector"


def test_the_weights_are_small_and_name_no_folder_of_their_maker():
    files = list(SHIPPED_MODELS.rglob("*.onnx"))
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
    absent = "import sys; sys.modules.update(torch=None, rclpy=None, onnx=None, av=None, skimage=None, lightgbm=None)\n"
    where = "import flying_object_detector as f; print(f.__file__)"
    out = subprocess.run([sys.executable, "-c", absent + example + where], cwd=tmp_path, capture_output=True, text=True)
    assert out.returncode == 0, out.stderr
    assert "drone" in out.stdout and str(tmp_path) in out.stdout.splitlines()[-1]


def test_the_benchmark_reports_each_size_with_memory_and_added_targets(tmp_path, cli):
    clip = scenes.write_clip(tmp_path / "clip.mp4")
    figures = json.loads(cli("benchmark", clip, "--size", "320x240,640x360", "--targets", 6)[1])
    assert list(figures) == ["320x240", "640x360"] and figures["640x360"]["inputs"][str(clip)]["median_tracks"] >= 4
    assert all({"median_ms", "p99_ms", "memory_mb"} <= set(figures["320x240"][name]) for name in (*STAGES, "pipeline"))


def test_the_benchmark_times_every_stage_beside_a_peer(shared, tmp_path, cli):
    clip = scenes.write_clip(tmp_path / "clip.mp4")
    figures = json.loads(cli("benchmark", clip, "--size", "320x240", "--peer", shared / "peer/yolo26n.onnx")[1])
    assert figures["frames"] == 14 and {"classifier", "pipeline", "peer_onnxruntime", "frame_rate_over_peer"} <= set(
        figures
    )


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), SHIPPED_MODELS / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=str
)
def test_links_in_the_docs_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
