import shutil

import numpy as np
import pytest
import scenes

from flying_object_detector import InputError, Pipeline, Settings
from flying_object_detector.runtime import NETWORKS, PROVIDERS, SHIPPED_MODELS, onnxruntime


def found_by(**values):
    pipeline = Pipeline(Settings(**values))
    results = [pipeline(image, stamp_s).detections for image, stamp_s, _ in scenes.crossing(12, size=(333, 217))]
    return np.column_stack([results[-1].boxes, results[-1].scores])


def test_the_integer_proposer_finds_what_the_float_one_does():
    integers, floats = found_by(), found_by(int8=False)
    assert len(floats) == 1 and not np.array_equal(integers, floats)
    assert integers[:, :4] == pytest.approx(floats[:, :4], abs=0.5) and integers[:, 4] == pytest.approx(
        floats[:, 4], abs=0.02
    )


def test_a_folder_of_the_seven_networks_alone_runs_in_floats(tmp_path):
    for name in ("model.json", *(f"{role}.onnx" for role in NETWORKS)):
        shutil.copy(SHIPPED_MODELS / name, tmp_path)
    assert np.array_equal(found_by(model=tmp_path), found_by(int8=False))
    with pytest.raises(InputError, match=r"st_cubes.*does not exist"):
        Pipeline(Settings(model=tmp_path, method="st_cubes"))


def test_the_integer_twin_of_another_proposer_is_not_used(tmp_path):
    shutil.copytree(SHIPPED_MODELS, tmp_path / "model")
    with (tmp_path / "model/proposer.onnx").open("ab") as file:
        file.write(b"\x28\x02")  # sets the model's version, and nothing else
    assert np.array_equal(found_by(model=tmp_path / "model"), found_by(int8=False))


def test_filling_batches_for_a_gpu_changes_no_result(monkeypatch):
    monkeypatch.setitem(PROVIDERS, "cuda", PROVIDERS["cpu"])
    assert found_by(provider="cuda") == pytest.approx(found_by(int8=False), abs=1e-3)


@pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
def test_an_absent_provider_is_an_error(provider):
    if PROVIDERS[provider][0] in onnxruntime.get_available_providers():
        pytest.skip("this ONNX Runtime has the provider")
    with pytest.raises(InputError, match=f"provider {provider} is not in this ONNX Runtime"):
        Pipeline(Settings(provider=provider))
