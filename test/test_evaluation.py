import json
import re
import subprocess
import sys

import numpy as np
import pytest
import scenes

from flying_object_detector.evaluation.clips import read_clips
from flying_object_detector.evaluation.metrics import figures, overlap_ranking


def write_rows(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(",".join(f"{value:g}" for value in row) + "\n" for row in rows))


def random_case(folder, seed, ignored_share=0.1):
    """Three objects, found with noise by tracks that break, among false alarms and tied scores."""
    rng = np.random.default_rng(seed)
    scenes.write_clip(folder / "labels/a.mp4", 70)
    labels, results = [], []
    for frame in range(1, 71):
        for number, side in enumerate((11, 16, 30), 1):
            box = np.array([frame * number, 60 * number, side, side * 0.7])
            labels.append([frame, number, *box, rng.random() >= ignored_share, number, 1])
            if rng.random() < 0.8:
                found = (box + rng.normal(0, side / 7, 4)).clip(1).round(1)
                results.append([frame, rng.choice([-1, number + 3 * (frame // 30)]), *found, rng.random(), -1, -1, -1])
        results.append(
            [
                frame,
                rng.choice([-1, 50]),
                *rng.uniform(0, 300, 2).round(1),
                9,
                9,
                round(rng.random() * 0.6, 1),
                -1,
                -1,
                -1,
            ]
        )
    write_rows(folder / "labels/a.txt", labels)
    write_rows(folder / "results/a.txt", results)
    return folder / "labels", folder / "results"


def test_figures_on_a_case_worked_by_hand(tmp_path):
    scenes.write_clip(tmp_path / "labels/a.mp4", 14)
    write_rows(tmp_path / "labels/a.txt", [[frame, 1, 10, 10, 20, 20, 1, 1, 1] for frame in range(1, 15)])
    hits = [[11, 1, 10, 10, 20, 20, 0.9], [12, 1, 10, 10, 20, 20, 0.7], [13, 2, 18, 18, 4, 4, 0.6]]
    write_rows(tmp_path / "results/a.txt", [*hits, [14, 9, 99, 99, 5, 5, 0.8], [3, 8, 99, 99, 5, 5, 1]])
    assert figures(read_clips(tmp_path / "labels", tmp_path / "results")) == {
        "frames": 4,
        "false_tracks": 1,
        "false_tracks_per_min": 450.0,
        "false_tracked_per_frame": 0.25,
        "ap": round((1 + 3 / 4 + 3 / 4) / 4, 3),
        "miss_at_0.1_fppi": 0.75,
        "ap_iou50": round((1 + 2 / 3) / 4, 3),
        "tracked_recall": 0.75,
        "tracks_per_object": 2.0,
    }


@pytest.mark.parametrize("seed", range(3))
def test_figures_equal_the_reference_scorers(shared, tmp_path, cli, seed):
    folders = random_case(tmp_path, seed)
    reference = subprocess.run([sys.executable, shared / "tools/score.py", *folders], capture_output=True, check=True)
    assert json.loads(cli("evaluate", *folders)[1]) == json.loads(reference.stdout)


def test_overlap_ap_agrees_with_pycocotools(tmp_path):
    coco = pytest.importorskip("pycocotools.coco")
    from pycocotools.cocoeval import COCOeval

    (clip,) = read_clips(*random_case(tmp_path, 5, ignored_share=0))

    def entries(table):
        rows = zip(table.frames.tolist(), table.boxes.tolist(), table.scores.tolist(), strict=True)
        common = {"category_id": 1, "iscrowd": 0, "area": 1}
        return [
            {"id": n, "image_id": frame, "bbox": box, "score": score, **common}
            for n, (frame, box, score) in enumerate(rows, 1)
        ]

    truth = coco.COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": n} for n in range(71)],
        "categories": [{"id": 1}],
        "annotations": entries(clip.labels),
    }
    truth.createIndex()
    scorer = COCOeval(truth, truth.loadRes(entries(clip.results)), "bbox")
    # COCO samples the curve at 101 recalls by default; with many more it gives the area.
    scorer.params.iouThrs, scorer.params.recThrs = np.array([0.5]), np.linspace(0, 1, 20001)
    scorer.evaluate()
    scorer.accumulate()
    assert overlap_ranking([clip]).average_precision == pytest.approx(
        scorer.eval["precision"][0, :, 0, 0, -1].mean(), abs=2e-4
    )


def test_the_report_is_whole_self_contained_and_keeps_names_as_text(tmp_path, cli):
    labels, results = random_case(tmp_path, 0)
    (results / "a.run.json").write_text(json.dumps({"track_classes": {"3": "helicopter", "6": "bird"}}))
    for path in [*labels.iterdir(), *results.iterdir()]:
        path.rename(path.with_name("<img src=x>" + path.name))
    status, out, _ = cli("evaluate", labels, results, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert status == 0 and json.loads(out)["track_class_accuracy"] == 0.5
    assert page.count("<svg") == 2 and "<td>sky</td>" in page and "<td>8 to 12 px</td>" in page
    assert "<td>helicopter</td><td>0</td><td>0</td><td>1</td><td>1</td>" in page
    assert all("data:image/jpeg" in part for part in page.split("<h2>Worst")[1:])
    assert "<img src=x>" not in page and not re.search(r'(src|href)="(?!data:)', page)


def test_missing_results_are_an_error_not_a_score_of_zero(tmp_path, cli):
    scenes.write_clip(tmp_path / "labels/a.mp4")
    status, out, err = cli("evaluate", tmp_path / "labels", tmp_path / "results")
    assert status == 2 and not out and "a.txt does not exist" in err
