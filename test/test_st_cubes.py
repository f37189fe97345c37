import json

import cv2
import numpy as np
import pytest
import scenes
from hypothesis import given
from hypothesis import strategies as st

from flying_object_detector import InputError, Lens, Pipeline, Settings
from flying_object_detector.datatypes import CLASSES, Pyramid
from flying_object_detector.geometry import centres_of
from flying_object_detector.published.st_cubes.compensation import Compensator
from flying_object_detector.published.st_cubes.hog import hog3d
from flying_object_detector.published.st_cubes.windows import FIELDS_PX, grid
from flying_object_detector.settings import COMPENSATORS, CUBE_CLASSIFIERS

OPTIONS = [{"compensator": one, "cube_classifier": other} for one in COMPENSATORS for other in CUBE_CLASSIFIERS]
OPTIONS += [{"cube_px": 28, "cube_frames": 7, "adjust_scale": False}, {"cube_px": 40, "cube_frames": 11}]
OPTIONS += [{"cube_px": 33, "cube_frames": 5, "cube_classifier": "cnn"}]


def results_of(frames, **options):
    pipeline = Pipeline(Settings(method="st_cubes", **options))
    return [result for frame in frames for result in pipeline.feed(*frame[:2])] + pipeline.finish()


@given(st.integers(32, 900), st.integers(32, 900), st.sampled_from(list(FIELDS_PX)), st.floats(0, 1), st.floats(0, 1))
def test_one_scales_windows_cover_the_image_without_overlap(width, height, field_px, across, down):
    apart = np.abs(grid(width, height, [field_px])[:, :2] - (across * width, down * height)).max(1) / field_px
    assert (apart <= 0.5 + 1e-9).any() and (apart < 0.5 - 1e-9).sum() <= 1


@given(st.integers(28, 40), st.integers(4, 11))
def test_hog3d_has_one_length_and_tells_motion_from_rest(side, frames):
    still = np.array([scenes.texture()[:side, :side]] * frames)
    moving = np.array([scenes.texture()[:side, step : step + side] for step in range(frames)])
    at_rest, in_motion = hog3d(np.array([still, moving])).reshape(2, 2, 4, 4, 3, 8)
    assert not at_rest[..., [0, 2], :].any() and in_motion[..., [0, 2], :].sum() > in_motion[..., 1, :].sum()
    assert hog3d(still[None]).ravel() == pytest.approx(at_rest.ravel()), "no cube leaks into the next"


@pytest.mark.parametrize(("compensator", "error_px"), [("trees", 3), ("cnn", 1.2)])
def test_a_regressor_centres_a_window(compensator, error_px):
    image = scenes.sky(0)[..., 1].copy()
    scenes.with_target(image, (100, 90))
    windows = np.array([[108, 84, 36], [93, 97, 36], [100, 90, 36.0]])
    placed = Compensator(Settings(compensator=compensator, adjust_scale=False)).placed(Pyramid(image), windows)
    assert np.abs(placed[:, :2] - (100, 90)).max() < error_px


def test_flow_follows_the_middle_frame_and_does_not_centre():
    images = [Pyramid(image[..., 1].copy()) for image, _, _ in scenes.crossing(5)]
    windows = np.array([[88.0, 122, 36]])
    paths = Compensator(Settings(compensator="flow", adjust_scale=False)).paths(images, [windows] * 5)
    assert paths[0, :, :2] == pytest.approx(np.array([(x, 122) for x in range(84, 94, 2)]), abs=0.5)


@pytest.mark.parametrize("field_px", [26, 55])
def test_the_scale_network_fits_the_window_to_its_object(field_px):
    before, after = [], []
    for label in CLASSES:
        image = scenes.sky(0)[..., 1].copy()
        fitting_px = 2 * scenes.with_target(image, (100, 90), label=label)[2:].max()
        placed = Compensator(Settings(compensator="none")).placed(Pyramid(image), np.array([[100.0, 90, field_px]]))
        before.append(abs(np.log(field_px / fitting_px)))
        after.append(abs(np.log(placed[0, 2] / fitting_px)))
    assert np.less(after, before).all() and np.mean(after) < np.mean(before) / 2


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_every_option_gives_each_frame_a_box_on_the_target(options):
    frames = list(scenes.crossing(13, speed_px_s=30))
    results = results_of(frames, **options)
    assert [result.motion.index for result in results] == list(range(1, 14))
    hits = [
        (np.abs(centres_of(result.candidates.boxes[:1]) - centres_of(box)) < 9).all(1).any()
        for result, (_, _, box) in zip(results, frames, strict=True)
    ]
    centres = options.get("compensator", "cnn") in ("trees", "cnn")  # the others find only what a window happens to fit
    assert all(hits) if centres else any(hits)


@pytest.mark.parametrize("options", [{"compensator": "trees"}, {"cube_px": 40, "cube_frames": 11}], ids=str)
def test_a_window_that_loses_its_object_leaves_no_box_behind(options):
    results = results_of(scenes.crossing(13, speed_px_s=30), **options)
    assert [len(result.detections) for result in results] == [1] * 13


def test_a_slice_never_spans_a_break_and_a_blank_frame_says_so():
    frames = [(image, stamp_s) for image, stamp_s, _ in scenes.crossing(9)]
    frames += [(np.zeros((240, 320), np.uint8), 0.3), *((scenes.sky(n, (200, 100)), 0.34 + n / 30) for n in range(3))]
    results = results_of(frames)
    assert [len(result.detections) for result in results] == [1] * 9 + [0] * 4
    assert [result.motion.view for result in results[8:11]] == ["looking", "blank", "looking"]
    assert results[0].detections.classes == ["unknown"]


def test_calling_a_late_method_is_refused():
    with pytest.raises(InputError, match="feed and finish"):
        Pipeline(Settings(method="st_cubes"))(scenes.sky(0), 0)


def test_detect_reports_every_frame_and_plots_the_trajectory(tmp_path, cli):
    pytest.importorskip("matplotlib", reason="needs the published extra")
    clip, plot = scenes.write_clip(tmp_path / "in/clip.mp4"), ["--trajectory", tmp_path, "--size-m", 0.5]
    assert "--hfov-deg" in cli("detect", clip, *plot)[2]
    assert cli("detect", clip, "--method", "ST_Cubes", "--jsonl", tmp_path / "o.jsonl", "--hfov-deg", 60, *plot)[0] == 0
    records = [json.loads(line) for line in (tmp_path / "o.jsonl").read_text().splitlines()]
    assert [record["frame"] for record in records] == list(range(1, 25)) and len(records[-1]["tracks"]) == 1
    assert cv2.imread(str(tmp_path / "clip.png")).std() > 5


@given(st.floats(20, 400), st.floats(0.3, 5))
def test_a_box_of_known_size_gives_its_range(range_m, size_m):
    pytest.importorskip("matplotlib", reason="needs the published extra")
    from flying_object_detector.published.st_cubes.trajectory import position_of

    lens = Lens.of_view(60, 640, 480)
    length_px = size_m / range_m * lens.matrix[0, 0]
    box = np.array([320 - length_px / 2, 240 - length_px / 6, length_px, length_px / 3])
    assert position_of(box, lens, size_m) == pytest.approx([0, 0, range_m], rel=0.01, abs=1e-6)


def test_a_trajectory_ignores_a_brief_jump_of_size():
    pytest.importorskip("matplotlib", reason="needs the published extra")
    from flying_object_detector.published.st_cubes.trajectory import steadied

    times_s, angles = np.arange(60) / 30, np.linspace(0, 0.3, 60)
    circling = 30 * np.column_stack([np.sin(angles), np.zeros(60), np.cos(angles)])
    assert steadied(times_s, circling * np.where(np.arange(60) % 20 > 15, 0.5, 1)[:, None]) == pytest.approx(circling)
