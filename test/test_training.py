import json
import shutil

import cv2
import numpy as np
import pytest
import scenes

from flying_object_detector import Pipeline, Settings
from flying_object_detector.runtime import NETWORKS, SHIPPED_MODELS, Network, onnxruntime

torch = pytest.importorskip("torch", reason="needs the train extra")

from flying_object_detector.training import export, loop, recipe
from flying_object_detector.training.cutouts import lift
from flying_object_detector.training.networks import ARCHITECTURES, Centring

TINY = ["--effort", "0.0004", "--device", "cpu"]


@pytest.fixture
def clips(tmp_path):
    """A labelled video, a CVAT export and a clip in which nothing flies."""
    scenes.write_clip(tmp_path / "clips/drone.mp4", labelled=True)
    rows = []
    for folder in ("cvat/img1", "cvat/gt", "nothing"):
        (tmp_path / "clips" / folder).mkdir(parents=True)
    for number, (image, _, box) in enumerate(scenes.crossing(), 1):
        cv2.imwrite(str(tmp_path / f"clips/cvat/img1/{number:06}.jpg"), image)
        cv2.imwrite(str(tmp_path / f"clips/nothing/{number}.png"), scenes.texture()[number : number + 160, :240])
        rows.append(f"{number},1,{','.join(map(str, box))},1,1,1.0\n")
    (tmp_path / "clips/cvat/gt/gt.txt").write_text("".join(rows))
    (tmp_path / "clips/cvat/gt/labels.txt").write_text("drone\n")
    return tmp_path / "clips"


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


def assert_onnx_equals_torch(model, role, folder):
    torch.manual_seed(0)
    # Another batch size and image size than the export saw.
    inputs = [
        value.repeat(2, 1, 1, 2)[:3] if name == "image" else torch.cat([value, value])[:3]
        for name, value in model.example().items()
    ]
    with torch.no_grad():
        expected = model.eval()(*inputs).numpy()
    assert np.allclose(
        Network(role, Settings(model=folder))(*(value.numpy() for value in inputs)), expected, rtol=1e-3, atol=2e-3
    )


@pytest.mark.parametrize("role", NETWORKS)
def test_each_shipped_network_equals_its_torch_twin(role):
    assert_onnx_equals_torch(export.load(ARCHITECTURES[role](), role, SHIPPED_MODELS), role, SHIPPED_MODELS)


@pytest.mark.parametrize("role", NETWORKS)
def test_the_runtime_can_fuse_each_shipped_network(role, tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "fused.onnx"), 4
    onnxruntime.InferenceSession(str(SHIPPED_MODELS / f"{role}.onnx"), options, providers=["CPUExecutionProvider"])
    kinds = {node.op_type for node in export.onnx.load(tmp_path / "fused.onnx").graph.node}
    assert "BatchNormalization" not in kinds, "unfused, the networks take twice as long"


def test_training_learns_repeats_with_its_seed_and_exports(tmp_path):
    def batches(rng):
        while True:
            yield rng.integers(256, size=(16, 3, 16, 16), dtype=np.uint8), np.full((16, 2), 0.3, np.float32)

    def trained(name):
        torch.manual_seed(0)
        model = Centring()
        loop.fit(
            model,
            batches,
            lambda output, wanted: (output - wanted).abs().mean(),
            loop.Schedule(60, 3e-3, 0, "cpu", tmp_path / name),
        )
        return model.eval()

    first, second, patches = trained("a.pt"), trained("b.pt"), Centring().example()["patches"]
    assert torch.equal(first(patches), second(patches)) and (first(patches) - 0.3).abs().max() < 0.1
    shutil.copy(SHIPPED_MODELS / "model.json", tmp_path)
    export.export(first, "fine", tmp_path)
    assert_onnx_equals_torch(first, "fine", tmp_path)


def test_a_loose_box_is_tightened_against_sky_but_not_against_clutter():
    image, _, box = next(scenes.crossing())
    loose = box + np.array([-14, -16, 30, 30])
    assert lift(image, loose).box == pytest.approx(box, abs=2.5)
    assert lift(cv2.cvtColor(scenes.texture(), cv2.COLOR_GRAY2BGR), loose) is None


def test_fine_tuning_resumes_after_an_interruption_and_its_model_detects(clips, tmp_path, cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    out = tmp_path / "model"
    with monkeypatch.context() as patch:
        patch.setattr(recipe.cube_task, "load", interrupt)
        assert cli("train", clips, "--out", out, *TINY)[0] == 130
    assert "not a model folder" in cli("detect", clips / "drone.mp4", "--model", out)[2]
    assert "other options" in cli("train", clips, "--out", out, *TINY, "--seed", 5)[2]
    finished = (out / "work/proposer.onnx").read_bytes()
    monkeypatch.setattr(recipe.proposer_task, "batches", interrupt)  # what is finished is not done again
    assert cli("train", clips, "--out", out, *TINY)[0] == 0
    assert (out / "proposer.onnx").read_bytes() == finished != (SHIPPED_MODELS / "proposer.onnx").read_bytes()
    assert "1 drone" in cli("detect", clips / "drone.mp4", "--model", out)[1]
    assert "not empty" in cli("train", clips, "--out", out, *TINY)[2]


def test_one_command_rebuilds_every_model(clips, tmp_path, cli):
    (tmp_path / "scenes").mkdir()
    cv2.imwrite(str(tmp_path / "scenes/a.jpg"), scenes.sky(0))
    cv2.imwrite(str(tmp_path / "scenes/a.png"), np.zeros((240, 320), np.uint8))
    status, _, err = cli(
        "train",
        clips,
        "--out",
        tmp_path / "model",
        "--from-scratch",
        "--scenes",
        tmp_path / "scenes",
        "--loose-boxes",
        *TINY,
    )
    assert status == 0, err
    assert files_in(tmp_path / "model") == files_in(SHIPPED_MODELS) - {"README.md"}
    assert json.loads((tmp_path / "model/model.json").read_text())["training"]["start"] is None
    assert Pipeline(Settings(model=tmp_path / "model"))(scenes.sky(0), 0).motion.index == 1


def test_the_published_methods_train_into_whole_folders(clips, tmp_path, cli):
    pytest.importorskip("lightgbm", reason="needs the published extra")
    (tmp_path / "scenes").mkdir()
    cv2.imwrite(str(tmp_path / "scenes/a.jpg"), scenes.sky(0))
    cv2.imwrite(str(tmp_path / "scenes/a.png"), np.full((240, 320), 3, np.uint8))
    for method, source in (("st_cubes", [clips]), ("ground_movers", [tmp_path / "scenes", "--from-scratch"])):
        out = tmp_path / method
        status, _, err = cli("train", *source, "--method", method, "--out", out, *TINY)
        assert status == 0, err
        assert files_in(out) == files_in(SHIPPED_MODELS) - {"README.md"}
        for path in out.rglob("*.onnx"):
            changed = path.read_bytes() != (SHIPPED_MODELS / path.relative_to(out)).read_bytes()
            assert changed == (path.parent.name == method and path.parent != out), path
        assert "24 frames" in cli("detect", clips / "drone.mp4", "--method", method, "--model", out)[1]


def test_exported_trees_answer_as_lightgbm_does(tmp_path):
    lightgbm = pytest.importorskip("lightgbm", reason="needs the published extra")
    from flying_object_detector.training.published.boosting import boosted, export_trees

    features = np.random.default_rng(0).random((300, 4), np.float32)
    answers = np.sin(5 * features[:, 0]) + features[:, 2]
    shutil.copy(SHIPPED_MODELS / "model.json", tmp_path)
    export_trees([boosted(features, answers, 20, 0), boosted(features, -answers, 20, 0)], 4, "trees", tmp_path)
    own = lightgbm.train({"verbose": -1, "max_bin": 63}, lightgbm.Dataset(features, answers), 20).predict(features)
    assert Network("trees", Settings(model=tmp_path))(features) == pytest.approx(np.outer(own, (1, -1)), abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nowhere"], "not a folder"),
        (["clips", "--from-scratch"], "--scenes"),
        (["clips", "--model", "clips"], "not a model folder"),
        (["clips", "--method", "st_cubes", "--scenes", "clips"], "of no use"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(clips, tmp_path, cli, monkeypatch, arguments, complaint):
    monkeypatch.chdir(tmp_path)
    status, _, err = cli("train", *arguments, "--out", "model")
    assert status == 2 and complaint in err and not (tmp_path / "model").exists()
