"""Accuracy on a few real clips. Each limit lies a little below what the shipped models reach."""

import json

import pytest

CASES = {
    "air_to_air": (["chase_1"], {"ap": 0.97, "tracked_recall": 0.95}, {"tracks_per_object": 3, "false_tracks": 1}),
    "pasted": (["s1001", "truck2", "wakeboard3"], {"ap": 0.65, "ap_iou50": 0.45}, {}),
    "empty_sky": (["car16", "s0310", "s0601"], {}, {"false_tracks": 1, "false_tracked_per_frame": 0.03}),
    "ground_visible": (["bird_008", "drone_027"], {"ap": 0.95, "tracked_recall": 0.85}, {}),
    "ground_thermal": (["airplane_009", "drone_041", "helicopter_033"], {"ap": 0.93}, {}),
}


@pytest.mark.parametrize("folder", CASES)
def test_accuracy_holds(shared, tmp_path, cli, folder):
    names, floors, ceilings = CASES[folder]
    clips = tmp_path / "clips"
    clips.mkdir()
    for name in names:
        for path in (shared / "footage/val" / folder).glob(f"{name}.*"):
            (clips / path.name).symlink_to(path.resolve())
    assert cli("detect", *(clips / f"{name}.mp4" for name in names), "--mot", tmp_path, "--min-score", 0.01)[0] == 0
    figures = json.loads(cli("evaluate", clips, tmp_path)[1])
    assert all(figures[name] >= floor for name, floor in floors.items()), figures
    assert all(figures[name] <= ceiling for name, ceiling in ceilings.items()), figures
