import math
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flying_object_detector import InputError, Lens, Settings
from flying_object_detector.avoidance.attitude import AttitudeHistory, rotation_of
from flying_object_detector.geometry import boxes_around, centres_of, distinct, overlaps, rescaled, scaling, transform
from flying_object_detector.lens import attitude, bearing_axes, bearing_of, mounting, yaw_pitch_roll

K = np.array([[500.0, 0, 322], [0, 505, 236], [0, 0, 1]])
boxes = st.lists(st.tuples(*[st.floats(0, 200)] * 2, *[st.floats(1, 60)] * 2), min_size=1, max_size=8).map(np.array)
angles = st.floats(-math.pi, math.pi)


def info(model="plumb_bob", d=(), **changes):
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    values = {"k": K.ravel(), "p": np.column_stack([K * [[0.9], [0.9], [1]], np.zeros(3)]).ravel(), "d": d, "roi": roi}
    values |= {"width": 640, "height": 480, "binning_x": 0, "binning_y": 0, "distortion_model": model}
    return SimpleNamespace(**values | changes)


@given(boxes)
def test_boxes_survive_their_centres_and_overlap_themselves(table):
    assert np.allclose(boxes_around(centres_of(table), table[:, 2:]), table)
    shared = overlaps(table, table)
    assert np.allclose(shared, shared.T) and np.allclose(shared.diagonal(), 1) and shared.max() <= 1 + 1e-9


@given(boxes)
def test_merging_keeps_the_best_and_has_nothing_left_to_merge(table):
    scores = np.linspace(0.1, 0.9, len(table))
    kept = distinct(table, scores, 6)
    assert kept[0] == len(table) - 1
    assert len(distinct(table[kept], scores[kept], 6)) == len(kept)


@given(st.floats(0.1, 8), st.floats(-0.3, 0.3), st.floats(0, 600))
def test_a_rescaled_homography_moves_rescaled_points_alike(factor, turn, x):
    homography, point, resize = (
        K @ attitude(turn, turn / 2, 0.1) @ np.linalg.inv(K),
        np.array([x, 99]),
        scaling(factor, factor),
    )
    expected = transform(resize, transform(homography, point))
    assert np.allclose(transform(rescaled(homography, factor, factor), transform(resize, point)), expected)


@given(angles, st.sampled_from([-math.pi / 2, -0.4, 0, 1.2, math.pi / 2]), angles)
def test_angles_come_back_from_their_rotation(yaw, pitch, roll):
    rotation = attitude(yaw, pitch, roll)
    assert np.allclose(attitude(*yaw_pitch_roll(rotation)), rotation, atol=1e-7)


@pytest.mark.parametrize(
    ("model", "d"),
    [
        ("plumb_bob", (-0.28, 0.07, 0.001, -0.001, 0.0)),
        ("rational_polynomial", (0.5, -0.1, 0.001, 0.0, 0.01, 0.8, -0.05, 0.02)),
        ("equidistant", (-0.03, 0.01, -0.004, 0.001)),
        ("equidistant", (0.0, 0.0, 0.0, 0.0)),
    ],
)
@given(st.floats(-0.55, 0.55), st.floats(-0.4, 0.4))
def test_a_pixel_gives_back_the_direction_that_opencv_projects_to_it(model, d, azimuth, elevation):
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    pixel = project(bearing_axes(azimuth, elevation)[:1, None], np.zeros(3), np.zeros(3), K, np.array(d))[0].reshape(
        1, 2
    )
    assert bearing_of(Lens.of_camera_info(info(model, d)).rays(pixel)[0]) == pytest.approx(
        (azimuth, elevation), abs=1e-4
    )


def test_binning_a_region_and_resizing_keep_each_pixels_direction():
    whole, roi = Lens.of_camera_info(info()), SimpleNamespace(x_offset=100, y_offset=40, width=400, height=200)
    part = Lens.of_camera_info(info(roi=roi, binning_x=2, binning_y=2))
    assert (part.width, part.height) == (200, 100)
    assert np.allclose(part.rays(np.array([[10.0, 5]])), whole.rays(np.array([[120.5, 50.5]])))
    assert np.allclose(whole.fitted(320, 240).rays(np.array([[10.0, 5]])), whole.rays(np.array([[20.5, 10.5]])))
    assert whole.fitted(640, 360) is None


def test_calibrations_that_are_absent_rectified_or_unknown():
    assert Lens.of_camera_info(info(k=np.zeros(9))) is None
    rectified = Lens.of_camera_info(info(d=(0.3, 0, 0, 0, 0)), rectified=True)
    assert rectified.matrix[0, 0] == 450 and not len(rectified.distortion)
    with pytest.raises(InputError, match="omnidirectional"):
        Lens.of_camera_info(info("omnidirectional", (0.1, 0.2)))


def test_right_and_up_are_positive_and_the_mounting_follows_ros():
    azimuth, elevation = bearing_of(Lens.of_view(90, 200, 100).rays(np.array([[199.5, 0]]))[0])
    assert azimuth == pytest.approx(math.pi / 4) and elevation > 0
    assert np.allclose(mounting(Settings()) @ (1, -2, 3), (3, -1, 2))
    assert np.allclose(mounting(Settings(mount_yaw_deg=90)) @ (0, 0, 1), (0, 1, 0))
    assert np.allclose(mounting(Settings(mount_pitch_deg=90)) @ (0, 0, 1), (0, 0, -1))


def test_attitude_is_interpolated_or_integrated_and_never_invented():
    poses, gyro = AttitudeHistory(), AttitudeHistory()
    for stamp_s in np.arange(0, 1.01, 0.05):
        poses.add(stamp_s, rotation_of((0, 0, math.sin(stamp_s / 2), math.cos(stamp_s / 2))))
        gyro.add_rate(stamp_s, np.array([0, 0, 1.0]))
    for history in (poses, gyro):
        assert np.allclose(history.at(0.52), attitude(0.52, 0, 0)) and np.allclose(
            history.at(1.03), attitude(1.03, 0, 0)
        )
        assert history.at(1.5) is None
