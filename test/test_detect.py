import json
import shutil
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
import scenes

from flying_object_detector import Pipeline, Recording
from flying_object_detector.io.labels import read_labels
from flying_object_detector.runtime import SHIPPED_MODELS


@pytest.fixture
def clip(tmp_path):
    return scenes.write_clip(tmp_path / "in/clip.mp4", labelled=True)


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_every_output_holds_the_librarys_detections(clip, tmp_path, cli):
    status, out, err = cli(
        "detect", clip, "--mot", tmp_path / "mot", "--jsonl", tmp_path / "o.jsonl", "--video", tmp_path / "o.mp4"
    )
    pipeline = Pipeline()
    expected = [pipeline(image, stamp_s) for image, stamp_s in Recording(clip)]
    frames, mot = records(tmp_path / "o.jsonl"), read_labels(tmp_path / "mot/clip.txt")
    assert status == 0 and "24 frames" in out and not err
    assert [frame["frame"] for frame in frames] == list(range(1, 25)) and frames[3]["stamp_s"] == pytest.approx(0.1)
    assert np.allclose(
        [d["box"] for f in frames for d in f["detections"]],
        np.vstack([r.detections.boxes for r in expected]),
        atol=0.01,
    )
    assert np.allclose(mot.boxes[-1], expected[-1].detections.boxes[0], atol=0.01) and (mot.ids[0], mot.ids[-1]) == (
        -1,
        1,
    )
    (track,) = frames[-1]["tracks"]
    assert (
        track["id"] == 1
        and track["range_m"] is None
        and track["azimuth_rad"] is None
        and track["time_to_collision_s"] is None
    )
    (drawn, _), (source, _) = list(Recording(tmp_path / "o.mp4"))[-1], list(Recording(clip))[-1]
    assert drawn[-48:, :48].min() < 100 < source[-48:, :48].min(), "the inset shows the dark target"
    assert json.loads(cli("evaluate", clip.parent, tmp_path / "mot")[1])["ap"] == 1


def test_a_field_of_view_gives_angles_and_a_range(clip, tmp_path, cli):
    cli("detect", clip, "--jsonl", tmp_path / "o.jsonl", "--hfov-deg", 60, "--set", "drone_size_m=0.5")
    (track,) = records(tmp_path / "o.jsonl")[-1]["tracks"]
    assert track["azimuth_rad"] == pytest.approx(np.arctan((126 - 159.5) / 277.1), abs=0.01)
    assert track["range_min_m"] < 0.5 * 277 / 18 < track["range_max_m"]


def test_an_image_folder_sorts_as_a_person_would_and_takes_a_rate(tmp_path):
    for name, level in (("Img10.PNG", 30), ("img2.png", 20), ("IMG1.bmp", 10)):
        cv2.imencode(".png", np.full((40, 40), level, np.uint8))[1].tofile(tmp_path / name)
    (tmp_path / "._img2.png").write_text("a Mac's leftovers")
    assert [(image[0, 0, 0], stamp_s) for image, stamp_s in Recording(tmp_path, 10)] == [(10, 0), (20, 0.1), (30, 0.2)]


def test_a_rotated_variable_rate_video_is_upright_with_its_true_times(tmp_path):
    av = pytest.importorskip("av")
    from fractions import Fraction

    times_ms, image = [0, 30, 100, 130, 400], np.zeros((48, 96, 3), np.uint8)
    image[:, :20] = 255
    with av.open(str(tmp_path / "phone.mp4"), "w") as container:
        stream = container.add_stream("libx264", width=96, height=48, time_base=Fraction(1, 1000))
        for time_ms in times_ms:
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = time_ms, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    data = bytearray((tmp_path / "phone.mp4").read_bytes())
    matrix = data.index(b"tkhd") + 44  # as a phone held upright writes it: a quarter turn clockwise
    data[matrix : matrix + 20] = np.array([0, 65536, 0, -65536, 0], ">i4").tobytes()
    (tmp_path / "phone.mp4").write_bytes(data)
    frames = list(Recording(tmp_path / "phone.mp4"))
    assert [stamp_s for _, stamp_s in frames] == pytest.approx(np.array(times_ms) / 1000)
    assert frames[0][0].shape == (96, 48, 3) and frames[0][0][:15].min() > 200


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["missing.mp4"], "missing.mp4 does not exist"),
        (["in/clip.txt"], "not a readable video"),
        (["empty"], "holds no images"),
        (["in/clip.mp4", "--min-score", "7"], "min_score must be a number from 0 to 1"),
        (["in/clip.mp4", "--threads", "many"], "--threads"),
        (["in/clip.mp4", "--jobs", "0"], "--jobs"),
        (["in/clip.mp4", "--method", "yolo"], "st_cubes"),
        (["in/clip.mp4", "--trajectory", "out"], "--size-m"),
        (["in/clip.mp4", "--method", "ground_movers", "--set", "mover_classes=roads"], "mover_classes must be"),
        (["in/clip.mp4", "--set", "compensator=flow"], "no effect without --method st_cubes"),
        (["in/clip.mp4", "--set", "mask=clip.png", "--trajectory", ".", "--size-m", "1"], "overwrite the mask"),
        (["in/clip.mp4", "--fps", "0"], "frame rate"),
        (["in/clip.mp4", "--set", "colour=red"], "unknown setting 'colour'"),
        (["in/clip.mp4", "--model", "empty"], "not a model folder"),
        (["in/clip.mp4", "--mot", "in"], "labels"),
        (["in/clip.mp4", "--video", "in/clip.mp4"], "would overwrite an input"),
        (["in/clip.mp4", "--jsonl", "in/clip.txt"], "would overwrite an input's labels"),
        (["--jsonl", "other.mp4", "in/clip.mp4"], "named like footage"),
        (["in/clip.mp4", "empty/../in/clip.mp4", "--mot", "out"], "would both write"),
        (["in/clip.mp4", "--video", "out.xyz"], "cannot write a video"),
        (["in/clip.mp4", "--mot", "in/clip.txt"], "in/clip.txt"),
    ],
)
def test_a_mistake_gives_one_line_and_harms_nothing(clip, tmp_path, cli, monkeypatch, arguments, complaint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    before = {path: path.read_bytes() for path in clip.parent.iterdir()}
    status, _, err = cli("detect", *arguments)
    assert status == 2 and complaint in err and len(err.splitlines()) == 1
    assert {path: path.read_bytes() for path in clip.parent.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("model.json", b'{"format_version": 99}', "model format 99"),
        ("proposer.onnx", b"not a network", "not a readable ONNX"),
        ("proposer.onnx", (SHIPPED_MODELS / "fine.onnx").read_bytes(), "not this detector's proposer"),
    ],
    ids=["version", "garbage", "role"],
)
def test_a_wrong_model_is_named(clip, tmp_path, cli, name, content, complaint):
    shutil.copytree(SHIPPED_MODELS, tmp_path / "model")
    (tmp_path / "model" / name).write_bytes(content)
    status, _, err = cli("detect", clip, "--model", tmp_path / "model")
    assert status == 2 and complaint in err and len(err.splitlines()) == 1


def test_one_bad_input_does_not_stop_a_batch(clip, tmp_path, cli):
    (clip.parent / "bad.mp4").write_bytes(b"\0" * 999)
    status, _, err = cli("detect", clip.parent / "bad.mp4", clip, "--mot", tmp_path / "mot")
    assert status == 2 and "bad.mp4" in err
    assert [path.name for path in (tmp_path / "mot").glob("*.txt")] == ["clip.txt"]


def test_a_batch_on_many_cores_writes_what_one_core_does(tmp_path, cli):
    clips = [
        scenes.write_clip(tmp_path / f"in/{name}.mp4", frames) for name, frames in (("b", 40), ("a", 12), ("c", 20))
    ]
    runs = []
    for jobs in (1, 2):
        out = tmp_path / str(jobs)
        said = cli("detect", *clips, "--jobs", jobs, "--mot", out, "--jsonl", out / "all.jsonl")
        runs.append((said, {path.name: path.read_bytes() for path in out.iterdir()}))
    assert runs[0] == runs[1] and runs[0][0][0] == 0
    assert [record["frame"] for record in records(out / "all.jsonl")] == [*range(1, 41), *range(1, 13), *range(1, 21)]


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_batch_keeps_what_its_workers_finished(tmp_path, interruption):
    clips = [scenes.write_clip(tmp_path / "in/a.mp4", 900), tmp_path / "in/b.mp4"]
    shutil.copy(*clips)
    command = [sys.executable, "-m", "flying_object_detector", "detect", *clips, "--mot", tmp_path / "mot"]
    process = subprocess.Popen([*command, "--jsonl", tmp_path / "o.jsonl"], stderr=subprocess.PIPE)
    first = tmp_path / "mot/a.txt"
    while process.poll() is None and not (first.exists() and first.read_text().count("\n") > 15):
        time.sleep(0.01)
    process.send_signal(interruption)
    assert process.communicate()[1] == b"" and process.returncode == 130
    assert 15 < len(records(tmp_path / "o.jsonl")) < 1800 and (tmp_path / "mot/a.run.json").exists()


def test_a_truncated_video_gives_its_readable_part_and_a_warning(tmp_path, cli):
    path = scenes.write_clip(tmp_path / "in/cut.avi", 90)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    status, _, err = cli("detect", path, "--jsonl", tmp_path / "o.jsonl")
    assert status == 0 and "truncated" in err and 10 < len(records(tmp_path / "o.jsonl")) < 80


def test_an_interrupted_run_leaves_what_it_finished_readable(tmp_path):
    path, jsonl = scenes.write_clip(tmp_path / "in/long.mp4", 900), tmp_path / "o.jsonl"
    outputs = ["--jsonl", jsonl, "--mot", tmp_path / "mot", "--video", tmp_path / "o.mp4"]
    process = subprocess.Popen(
        [sys.executable, "-m", "flying_object_detector", "detect", path, *outputs], stderr=subprocess.PIPE
    )
    while process.poll() is None and not (jsonl.exists() and jsonl.read_text().count("\n") > 15):
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1] == b"" and process.returncode == 130
    assert 15 < len(records(jsonl)) < 900 and len(read_labels(tmp_path / "mot/long.txt")) > 5
    assert len(list(Recording(tmp_path / "o.mp4"))) >= 15
