import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import detections, motion
from scipy.optimize import linear_sum_assignment

from flying_object_detector import Settings
from flying_object_detector.geometry import transform
from flying_object_detector.stages.assignment import assign
from flying_object_detector.stages.tracker import Tracker


def follow(frames, fps=30, step=None):
    tracker = Tracker(Settings())
    return [tracker(found, motion(index, fps, step)) for index, found in enumerate(frames, 1)]


def ids(history):
    return {track.id for tracks in history for track in tracks}


@given(st.integers(0, 9999), st.integers(0, 40), st.integers(0, 40), st.floats(0.5, 20), st.sampled_from([1, 9]))
def test_assignment_costs_what_scipys_does(seed, height, width, dearest, digits):
    costs = np.random.default_rng(seed).uniform(0, dearest, (height, width)).round(digits)
    rows, columns = assign(costs)
    assert len(set(rows)) == len(set(columns)) == len(rows) and (costs[rows, columns] < 1).all()
    savings = np.minimum(costs, 1) - 1
    assert savings[rows, columns].sum() == pytest.approx(savings[linear_sum_assignment(savings)].sum())


def test_assignment_is_optimal_where_greed_is_not():
    rows, columns = assign(np.array([[0.1, 0.2], [0.15, 5.0]]))
    assert dict(zip(rows, columns, strict=True)) == {0: 1, 1: 0}


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_confirmation_takes_the_same_time_at_any_rate(fps):
    history = follow([detections((100, 100, 0.99)) for _ in range(fps)], fps)
    assert 0.2 <= next(number for number, tracks in enumerate(history) if tracks) / fps <= 0.4


def test_weak_or_flickering_detections_are_never_confirmed():
    assert not ids(follow([detections((100, 100, 0.5)) for _ in range(90)]))
    assert not ids(follow([detections((100, 100, 0.99)) if number % 3 == 0 else detections() for number in range(90)]))


def test_a_track_coasts_through_a_gap_and_then_ends():
    seen = [number < 15 or 30 <= number < 35 for number in range(80)]
    history = follow([detections((50 + 4 * n, 100, 0.99, 120, 0)) if on else detections() for n, on in enumerate(seen)])
    assert ids(history) == {1} and history[34][0].detection == 0
    assert history[29][0].detection == -1 and history[29][0].box[0] + 9.5 == pytest.approx(50 + 4 * 29, abs=1)
    assert not history[-1]


def test_weak_detections_steer_a_track_but_do_not_keep_it_alive():
    history = follow([detections((100, 100, 0.99 if number < 15 else 0.1)) for number in range(60)])
    assert history[25][0].detection == 0 and not history[-1]


def test_one_id_lasts_through_a_hard_bank():
    turn = np.array([[np.cos(0.15), -np.sin(0.15)], [np.sin(0.15), np.cos(0.15)]])
    step = np.vstack([np.column_stack([turn, (320, 240) - turn @ (320, 240)]), (0, 0, 1)])
    places = [transform(np.linalg.matrix_power(step, number), np.array([520.0, 240])) for number in range(40)]
    history = follow(
        [detections() if 20 < n < 26 else detections((*place, 0.99)) for n, place in enumerate(places)], step=step
    )
    assert ids(history) == {1} and history[-1][0].detection == 0


def test_crossing_objects_keep_their_ids():
    history = follow(
        [detections((50 + 5 * n, 100, 0.99, 150, 0), (350 - 5 * n, 104, 0.99, -150, 0)) for n in range(60)]
    )
    assert {track.id: track.detection for track in history[15]} == {track.id: track.detection for track in history[-1]}


def test_fifty_objects_get_fifty_tracks():
    grid = [(50 + 55 * (number % 10), 50 + 70 * (number // 10)) for number in range(50)]
    history = follow([detections(*((x + n, y, 0.99, 30, 0) for x, y in grid)) for n in range(20)])
    assert len(history[-1]) == len(ids(history)) == 50


def test_class_gathers_over_the_track_and_a_speck_has_none():
    assert follow([detections((100, 100, 0.99), kind=3 if n % 4 else 0) for n in range(21)])[-1][0].label == "bird"
    assert follow([detections((100, 100, 0.99), length_px=5.0) for _ in range(21)])[-1][0].label == "unknown"


@pytest.mark.parametrize("looms", [False, True])
def test_a_doubtful_candidate_is_confirmed_only_if_it_looms(looms):
    tracker = Tracker(Settings())
    for index in range(1, 31):
        found = detections((100, 100, 0.5))
        tracker.looming = found.leads.tolist() if looms else []
        tracks = tracker(found, motion(index))
    assert len(tracks) == looms
