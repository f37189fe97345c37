import math

import numpy as np
import pytest
import scenes
from hypothesis import given
from hypothesis import strategies as st

from flying_object_detector import Pipeline, Settings
from flying_object_detector.avoidance.sizes import span_quantiles
from flying_object_detector.avoidance.threat import Course
from flying_object_detector.evaluation.encounters import encounter_figures, fly, track_on
from flying_object_detector.lens import attitude
from flying_object_detector.simulation.encounters import Encounter, Scenery
from flying_object_detector.simulation.flight import Aircraft
from flying_object_detector.simulation.world import Camera

SIZE, HFOV_DEG, FPS = (480, 320), 30, 15


def watch(label, span_m, start, velocity, seconds=4.0, rocking=0.2, gyro=True, **settings):
    """What is said of one aircraft in bare sky, from a camera that banks and yaws."""
    target = Aircraft.of(
        label, 50, np.random.default_rng(2), span_m, np.array(start, float), np.array(velocity, float), 3.1, rocking
    )
    pipeline, approaches = Pipeline(Settings(**{"hfov_deg": HFOV_DEG} | settings)), []
    for number in range(round(seconds * FPS) + 1):
        time_s, image = number / FPS, scenes.sky(number, SIZE)
        angles = (0.06 * math.sin(math.pi * time_s / 2), 0, 0.3 * math.sin(math.pi * time_s / 2))
        box = target.draw(image, Camera.posed(np.zeros(3), angles, SIZE, HFOV_DEG), time_s)
        track = track_on(pipeline(image, time_s, attitude=attitude(*angles) if gyro else None).tracks, box)
        approaches += [track.approach] if track else []
    return approaches


def test_a_collision_course_is_a_warning_with_its_time_and_range():
    sizes = {f"{name}_size_m": 5 for name in ("drone", "airplane", "helicopter", "bird")}
    approaches = watch("airplane", 5, (280, -14, 7), (-40, 2, -1), **sizes)
    last = approaches[-1]
    assert approaches[0].threat == "unknown" and {one.threat for one in approaches[-FPS:]} == {"warning"}
    assert last.time_to_collision_s == pytest.approx(3, rel=0.2) and last.closest_approach_spans < 3
    assert last.range_m == pytest.approx(120, rel=0.15) and last.range_min_m < 120 < last.range_max_m
    assert (last.azimuth_rad, last.elevation_rad) == pytest.approx((0.05, 0.025), abs=0.004)
    assert abs(last.azimuth_rate_rad_s) < 0.005, "the camera's own yaw of 0.09 rad/s is removed"


def test_a_target_that_passes_clear_is_no_threat():
    approaches = watch("drone", 1, (70, 14, 0), (-4, -6.5, 0))
    assert "warning" not in {one.threat for one in approaches} and approaches[-1].threat == "none"
    assert approaches[-1].azimuth_rate_rad_s == pytest.approx(0.125, rel=0.2)


@pytest.mark.parametrize(("label", "rocking"), [("airplane", 0.9), ("bird", 0.2)])
def test_a_banking_wing_or_a_flapping_bird_is_not_closing(label, rocking):
    approaches = watch(label, 1.5, (45, 0, 1), (0, 0, 0), rocking=rocking)
    assert len(approaches) > 2 * FPS and not {one.threat for one in approaches} & {"caution", "warning"}


def test_without_a_lens_there_is_a_time_but_no_angle_or_range():
    last = watch("airplane", 5, (280, 0, 7), (-40, 0, -1), gyro=False, hfov_deg=0)[-1]
    assert last.time_to_collision_s == pytest.approx(3, rel=0.25) and last.threat in ("caution", "warning")
    assert last.azimuth_rad is last.azimuth_rate_rad_s is last.range_m is last.closest_approach_m is None


@pytest.mark.parametrize(
    ("course", "before", "threat"),
    [
        (Course(0.2, 0.02, 0.002, 0.001, 0.01), "unknown", "warning"),
        (Course(0.2, 0.02, 0.025, 0.001, 0.01), "unknown", "caution"),
        (Course(0.2, 0.02, 0.025, 0.001, 0.01), "warning", "warning"),
        (Course(0.2, 0.02, 0.1, 0.001, 0.01), "warning", "none"),
        (Course(0.09, 0.01, 0.0, 0.001, 0.01), "unknown", "caution"),
        (Course(0.2, 0.02, None, 0.0, 0.01), "unknown", "caution"),
        (Course(0.0, 0.01, 0.0, 0.001, 0.01), "unknown", "none"),
        (Course(0.0, 0.1, 0.0, 0.001, 0.01), "none", "unknown"),
        (Course(0.0, math.inf, 0.5, 0.001, 0.01), "unknown", "unknown"),
    ],
)
def test_each_threat_needs_its_evidence(course, before, threat):
    assert course.threat(course.closing(False), before, Settings()) == threat


@given(st.floats(50, 500), st.floats(5, 100), st.floats(0, 40), st.floats(0.4, 12))
def test_closest_approach_follows_from_the_two_rates(range_m, closing, sideways, span_m):
    position, velocity = np.array([range_m, 0]), np.array([-closing, sideways])
    time_s = -position @ velocity / (velocity @ velocity)
    expected = (time_s, np.linalg.norm(position + velocity * time_s) / span_m)
    assert Course(0, 0, 0, 0, span_m / range_m).closest(closing / range_m, sideways / range_m) == pytest.approx(
        expected, abs=1e-6
    )


def test_the_range_interval_is_wide_when_the_class_is_unsure():
    sure, unsure = (span_quantiles(np.array(scores), 0.1, Settings()) for scores in ((0, 0, 1, 0), (0, 0, 0, 0)))
    assert 7 < sure[1] < 17 and unsure[0] < 0.4 and unsure[2] > 17
    assert span_quantiles(np.array((1, 0, 0, 0)), 0.05, Settings(drone_size_m=0.9))[1] == pytest.approx(0.9, rel=0.03)


@given(st.integers(0, 9999))
def test_encounters_keep_to_their_stated_geometry(number):
    encounter = Encounter(0, number)
    target = encounter.target()
    speed, miss_spans = np.linalg.norm(target.velocity), np.linalg.norm(target.position(0)) / target.span_m
    assert 0.4 <= target.span_m <= 12 and 5 <= speed <= 100 and 6 <= 914 * target.span_m / (5 * speed) <= 25.01
    assert target.position(0) @ target.velocity == pytest.approx(0, abs=1e-6)
    assert miss_spans < 3 if encounter.collides else miss_spans > 20


def test_the_encounter_benchmark_scores_a_collision_and_a_clear_pass():
    image = np.full((720, 1280), 190, np.uint8)
    image[520:] = np.tile(scenes.texture(), 2)[:200, :1280]
    figures = encounter_figures(
        [fly(Encounter(0, number), [Scenery(image, 500)], Settings()) for number in (0, 3)], Settings()
    )
    assert (figures["collisions_ever_warned"], figures["clear_passes_warned"]) == (1, 0)
    assert figures["time_to_collision_error"] < 0.25
