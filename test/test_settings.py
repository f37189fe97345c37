import re
from dataclasses import fields
from pathlib import Path

import pytest

from flying_object_detector import InputError, Settings
from flying_object_detector.io.settings_file import parse_assignments, read_settings

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"min_score": 1.5}, "min_score must be a number from 0 to 1"),
        ({"min_score": float("nan")}, "min_score"),
        ({"min_score": "high"}, "min_score"),
        ({"threads": 1.5}, "threads must be a whole number"),
        ({"threads": True}, "threads"),
        ({"obstacles": "maybe"}, "true or false"),
        ({"hfov_deg": 1.2}, "degrees"),
        ({"autopilot": "dji"}, "px4 or ardupilot"),
        ({"compensator": "optical"}, "none or flow or trees or cnn"),
        ({"cube_frames": 12}, "from 4 to 11"),
        ({"method": "ground_movers", "autopilot": "px4"}, "must not feed an autopilot"),
        ({"min_scor": 0.3}, "did you mean min_score"),
    ],
)
def test_a_bad_value_is_refused_by_name(values, complaint):
    with pytest.raises(InputError, match=complaint):
        Settings().updated(values)


@pytest.mark.parametrize(
    "text",
    [
        "min_score: 0.25\nrectified: true\n",
        "\ufeff# mine\r\n\r\nMin-Score: '0.25'\r\nRECTIFIED: Yes\r\n",
        "/**:\n\tros__parameters:\n\t\tmin_score: 25e-2\n\t\trectified: on\n\t\tuse_sim_time: true\n",
        "cam:\n  scale_adjuster:\n    ros__parameters: {min_score: .25}\n"
        "frame_buffer:\n  ros__parameters:\n    rectified: true",
    ],
)
def test_a_settings_file_reads_the_same_however_it_was_typed(tmp_path, text):
    (tmp_path / "s.yaml").write_bytes(text.encode())
    assert Settings().updated(read_settings(tmp_path / "s.yaml")) == Settings(min_score=0.25, rectified=True)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("min_score: 0.2\nmin_score: 0.3", "both 0.2 and 0.3"),
        ("min_score:0.2", "space after the colon"),
        ("min_score: [", "not valid YAML"),
        ("min_score: 0,2", "min_score must be a number"),
        ("min_score:\n  value: 3", "unknown setting"),
    ],
)
def test_an_ambiguous_settings_file_is_refused(tmp_path, text, complaint):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        Settings().updated(read_settings(tmp_path / "s.yaml"))


def test_assignments_take_each_settings_own_type():
    assert parse_assignments(["model=2024", "threads=2", "coast_s:=1"]) == {
        "model": "2024",
        "threads": 2,
        "coast_s": 1.0,
    }


def test_the_example_file_holds_the_defaults():
    assert Settings().updated(read_settings(ROOT / "config/params.yaml")) == Settings()


def test_the_docs_list_every_setting_with_its_default():
    listed = dict(re.findall(r"^\| `(\w+)` \| `?(.*?)`? \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE))
    assert list(listed) == [declared.name for declared in fields(Settings)]
    assert Settings().updated(parse_assignments(f"{name}={value}" for name, value in listed.items())) == Settings()
