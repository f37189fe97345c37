import cv2
import numpy as np
import pytest
import scenes

from flying_object_detector import InputError, Lens, Pipeline, Settings
from flying_object_detector.datatypes import Pyramid
from flying_object_detector.geometry import centres_of, overlaps, transform
from flying_object_detector.lens import LOOKING_FORWARD, attitude
from flying_object_detector.stages.centring import Centring
from flying_object_detector.stages.frame_buffer import FrameBuffer
from flying_object_detector.stages.homography import estimate_step
from flying_object_detector.stages.parallax import local_shifts
from flying_object_detector.stages.scene_stabilizer import SceneStabilizer
from flying_object_detector.stages.stack import Stack

CORNERS = np.array([(40, 40), (440, 40), (40, 320), (440, 320)], float)
STEP = np.array([[0.999, -0.02, 6], [0.02, 1.002, -8], [1e-5, -1e-5, 1]])
EVERYWHERE = np.ones((9, 12), bool)


def view(homography=None):
    shifted = (np.eye(3) if homography is None else homography) @ np.array([[1, 0, -200], [0, 1, -200], [0, 0, 1]])
    return cv2.warpPerspective(scenes.texture(), shifted, (480, 360))


def run(frames, **settings):
    pipeline = Pipeline(Settings(**settings))
    return [pipeline(image, stamp_s) for image, stamp_s, *_ in frames]


def test_the_homography_is_found_to_a_fraction_of_a_pixel():
    step = estimate_step(view(), view(STEP), EVERYWHERE, None)
    assert step.model == "homography" and step.quality > 0.6
    assert np.abs(transform(step.homography, CORNERS) - transform(STEP, CORNERS)).max() < 0.3


def test_scene_labels_keep_drifting_cloud_out_of_the_homography():
    moved, ground = view(STEP), EVERYWHERE.copy()
    moved[:200], ground[:5] = view(np.array([[1, 0, -5.0], [0, 1, 0], [0, 0, 1]]))[:200], False
    errors = [
        np.abs(
            transform(estimate_step(view(), moved, allowed, None).homography, CORNERS[2:])
            - transform(STEP, CORNERS[2:])
        ).max()
        for allowed in (ground, EVERYWHERE)
    ]
    assert errors[0] < 0.2 and errors[1] > 1


def test_a_strip_of_ground_gets_a_simpler_model_and_bare_sky_none():
    before, after = view(), view(np.array([[1, 0, 3.0], [0, 1, 0], [0, 0, 1]]))
    before[:310] = after[:310] = 180
    assert estimate_step(before, after, EVERYWHERE, None).model == "similarity"
    first, second = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image, _, _ in scenes.crossing(2))
    assert estimate_step(first, second, EVERYWHERE, None).model == "none"


def test_attitude_steadies_a_view_of_bare_sky():
    settings = Settings(hfov_deg=60)
    buffer, stabilize, lens = FrameBuffer(settings), SceneStabilizer(settings), Lens.of_view(60, *scenes.SIZE)
    stabilize(buffer(scenes.sky(0), 0.0, attitude=np.eye(3)))
    motion = stabilize(buffer(scenes.sky(1), 0.1, attitude=attitude(0.05, 0, 0))).motion
    assert motion.model == "attitude" and motion.oriented_s == pytest.approx(0.1)
    # Turning left moves the background to the right.
    assert transform(motion.homographies[0], lens.matrix[:2, 2])[0] - lens.matrix[0, 2] == pytest.approx(13.9, abs=0.1)
    assert np.allclose(motion.orientation, LOOKING_FORWARD @ attitude(0.05, 0, 0) @ LOOKING_FORWARD.T)


@pytest.mark.parametrize(
    ("fps", "lags_s"), [(10, (0.1, 0.2, 0.3)), (30, (2 / 30, 4 / 30, 8 / 30)), (60, (4 / 60, 8 / 60, 16 / 60))]
)
def test_a_cubes_lags_are_seconds_not_frames(fps, lags_s):
    history = dict.fromkeys(range(1, 41), Pyramid(view()))
    assert Stack.of(history, scenes.motion(40, fps)).lags_s[1:] == pytest.approx(lags_s)


def test_centring_finds_the_object_in_every_frame():
    frames = list(scenes.crossing(12))
    history = {index: Pyramid(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)) for index, (image, _, _) in enumerate(frames, 1)}
    stack = Stack.of(history, scenes.motion(12))
    truth = centres_of(np.array([frames[index - 1][2] for index in stack.indices]))
    found = Centring(Settings())(
        stack, (truth + np.array([(3, -2), (9, 5), (-8, 7), (10, -9)]))[None], np.array([36.0]), np.ones((1, 4), bool)
    )
    assert np.abs(found[0] - truth).max() < 2


def test_parallax_that_the_homography_missed_is_measured():
    history = {index: Pyramid(view(np.array([[1, 0, 0.5 * index], [0, 1, 0], [0, 0, 1]]))) for index in range(1, 13)}
    shifts = local_shifts(Stack.of(history, scenes.motion(12)), np.array([[240.0, 180]]), np.array([96.0]))
    assert shifts[0] == pytest.approx(np.array([(0, 0), (-1, 0), (-2, 0), (-4, 0)]), abs=0.5)


@pytest.mark.parametrize("fps", [5, 10, 30, 120])
@pytest.mark.parametrize("speed_px_s", [0, 60])
def test_a_clear_target_is_boxed_and_confirmed_within_0_4_s_moving_or_not(fps, speed_px_s):
    frames = list(scenes.crossing(round(0.4 * fps) + 1, fps, speed_px_s=speed_px_s))
    last = run(frames)[-1]
    assert len(last.detections) == len(last.tracks) == 1
    assert overlaps(last.detections.boxes, frames[-1][2][None])[0, 0] > 0.6


@pytest.mark.parametrize("length_px", [4, 50, 150])
def test_targets_from_a_speck_to_a_third_of_the_frame_are_tracked(length_px):
    images = [scenes.sky(number, (480, 360)) for number in range(15)]
    boxes = [
        scenes.with_target(image, (200 + number, 170), length_px, "helicopter") for number, image in enumerate(images)
    ]
    (found,) = run((image, number / 30) for number, image in enumerate(images))[-1].tracks
    assert np.abs(centres_of(np.array(found.box)) - centres_of(boxes[-1])).max() < 2 + length_px / 8
    assert (found.label == "unknown") == (length_px == 4)


@pytest.mark.parametrize("size", [(160, 120), (333, 201), (121, 403)])
def test_any_shape_of_image_works(size):
    assert len(run(scenes.crossing(14, size=size))[-1].tracks) == 1


def test_grey_and_sixteen_bit_images_work():
    greys = [(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), stamp_s) for image, stamp_s, _ in scenes.crossing(14)]
    assert len(run(greys)[-1].tracks) == 1
    assert len(run((grey.astype(np.uint16) + 7000, stamp_s) for grey, stamp_s in greys)[-1].tracks) == 1


def test_empty_sky_and_moving_ground_give_no_tracks():
    assert not any(result.tracks for result in run((scenes.sky(number), number / 30) for number in range(20)))
    assert not any(result.tracks for result in run((view(np.linalg.matrix_power(STEP, n)), n / 30) for n in range(14)))


def test_min_score_never_changes_the_tracks():
    low, high = (run(scenes.crossing(14), min_score=score) for score in (0.0, 1.0))
    assert [result.tracks for result in low] == [result.tracks for result in high]
    assert low[-1].tracks and not len(high[-1].detections)


@pytest.mark.parametrize(
    ("image", "stamp_s", "state"),
    [
        (scenes.sky(99), 0.0, "looking"),
        (scenes.sky(99), 60.0, "looking"),
        (scenes.sky(99, (200, 150)), 0.5, "looking"),
        (np.full((240, 320), 3, np.uint8), 0.5, "blank"),
    ],
)
def test_a_jump_in_time_a_new_size_or_a_black_image_ends_the_tracks(image, stamp_s, state):
    *_, before, after = run([*scenes.crossing(14), (image, stamp_s)])
    assert before.tracks and not after.tracks and after.motion.view == state


def test_a_frozen_camera_says_so_and_holds_no_track():
    frames = list(scenes.crossing(8, 10))
    results = run(frames + [(frames[-1][0], 0.8 + number / 10) for number in range(12)])
    assert results[7].tracks and not results[-1].tracks and results[-1].motion.view == "frozen"


def test_a_mask_hides_its_part_of_the_view(tmp_path):
    mask = np.full((120, 160), 255, np.uint8)
    mask[40:80, :80] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    assert not any(len(result.detections) for result in run(scenes.crossing(14), mask=tmp_path / "mask.png"))
    with pytest.raises(InputError, match="not the shape"):
        run(scenes.crossing(1, size=(320, 100)), mask=tmp_path / "mask.png")


@pytest.mark.parametrize(
    ("image", "complaint"),
    [(None, "NumPy array"), (np.zeros((64, 64), float), "8- or 16-bit"), (np.zeros((2, 2), np.uint8), "not 2x2")],
)
def test_an_unusable_image_is_refused(image, complaint):
    with pytest.raises(InputError, match=complaint):
        Pipeline()(image, 0.0)
