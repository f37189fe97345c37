import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flying_object_detector import InputError
from flying_object_detector.io.labels import labels_beside, read_labels

CLEAN = "1,1,10.5,20,30,40,1,2,1\n2,7,11,21,31,41.25,0,4,1\n"
quarters = st.integers(0, 8000).map(lambda value: value / 4)
mot_rows = st.lists(st.tuples(st.integers(1, 999), st.integers(-1, 9), *[quarters] * 4, st.integers(0, 1)), max_size=6)


def table(labels):
    return np.column_stack([labels.frames, labels.ids, labels.boxes, labels.scores, labels.classes]).tolist()


def read(folder, text):
    (folder / "clip.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_labels(folder / "clip.txt")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        "Flight 3, 2024\n,,,\nFrame,ID,X,Y,W,H,Conf,Class,Vis\n" + CLEAN.replace("\n", ",,\n") + ",,,,\n",
        "2024 flight labels\n" + CLEAN,
        "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
    ],
)
def test_mot_text_reads_the_same_however_it_was_saved(tmp_path, text):
    assert table(read(tmp_path, text)) == [[1, 1, 10.5, 20, 30, 40, 1, 1], [2, 7, 11, 21, 31, 41.25, 0, 3]]


@given(mot_rows, st.sampled_from([",", ", ", ";", "\t", " "]), st.sampled_from(["", ",1,1", ",-1,-1,-1"]))
def test_any_mot_rows_come_back(tmp_path_factory, rows, separator, tail):
    text = "".join((",".join(map(str, row)) + tail).replace(",", separator) + "\n" for row in rows)
    assert [row[:7] for row in table(read(tmp_path_factory.mktemp("mot"), text))] == [list(row) for row in rows]


@given(st.text('0123456789,;.-e \t\n"x', max_size=60))
def test_any_text_is_read_or_refused_clearly(tmp_path_factory, text):
    try:
        labels = read(tmp_path_factory.mktemp("any"), text)
    except InputError as error:
        assert "clip.txt" in str(error)
    else:
        assert np.isfinite(labels.boxes).all() and (labels.frames >= 1).all()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (CLEAN + "3,1,oops,1,1,1,1,1,1", "line 3: 'oops' is not a number"),
        (CLEAN + "3,1,4,1", "line 3: 4 values"),
        ("0,1,5,5,2,2,1,1,1", "frames counted from 1"),
        ("1,1,5,5,-2,2,1,1,1", "negative"),
        ("frame,x,y,w,h,id,score\n1,5,5,2,2,1,1", "column 2 is 'x'"),
        ("frame,id,x1,y1,x2,y2,score\n1,1,5,5,9,9,1", "column 5 is 'x2'"),
        ("just some notes", "no rows of numbers"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, text)


def test_corner_text_counts_frames_from_zero(tmp_path):
    labels = read(tmp_path, "0,1,10,20,15,26\n1,0\n2,2,1,2,3,4,50,60,70,90\n")
    assert [row[:1] + row[2:6] for row in table(labels)] == [[1, 10, 20, 5, 6], [3, 1, 2, 2, 2], [3, 50, 60, 20, 30]]


def test_a_cvat_export_names_its_own_classes(tmp_path):
    (tmp_path / "img1").mkdir()
    (tmp_path / "gt").mkdir()
    (tmp_path / "gt/gt.txt").write_text("1,1,1,1,5,5,1,1,1.0\n1,2,9,9,5,5,1,2,1.0\n1,3,20,9,5,5,1,3,1.0\n")
    (tmp_path / "gt/labels.txt").write_text("Bird\nUAV\nballoon\n")
    assert read_labels(labels_beside(tmp_path / "img1")).classes.tolist() == [3, 0, -1]


@pytest.mark.parametrize("name", ["fl_drones_Video_012.txt", "nps_drones_Clip_044.txt"])
def test_every_box_of_the_public_benchmarks_is_read(shared, name):
    path = shared / "formats" / name
    assert len(read_labels(path)) == sum(int(line.split(",")[1]) for line in path.read_text().split())


def test_halmstads_matlab_labels_equal_their_text(shared):
    pytest.importorskip("matio")
    matlab = read_labels(shared / "formats/V_BIRD_011_LABELS.mat")
    text = read_labels(shared / "footage/val/ground_visible/bird_011.txt")
    assert len(matlab) == len(text) and set(matlab.classes) == {3}
    for frame, box in zip(text.frames, text.boxes, strict=True):
        assert np.abs(matlab.boxes[matlab.frames == frame] - box).max(1).min() < 0.06
