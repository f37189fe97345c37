from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flying_object_detector import InputError, Pipeline, Settings
from flying_object_detector.evaluation.matching import by_centre
from flying_object_detector.geometry import transform
from flying_object_detector.published.ground_movers.gpca import motion_groups
from flying_object_detector.published.ground_movers.labels import shares_of
from flying_object_detector.published.ground_movers.mlesac import mlesac
from flying_object_detector.published.ground_movers.tensor_voting import layer_saliencies
from flying_object_detector.simulation.roadside import ROAD, Roadside


@cache
def views():
    roadside = Roadside(np.random.default_rng(101))
    return [roadside.view(number / 30) for number in range(12)]


def last_result(exact=True, **values):
    pipeline, labels = Pipeline(Settings(method="ground_movers", max_cubes=512, **values)), iter(views())
    if exact:
        pipeline.stages.scene_stabilizer.label = lambda _: shares_of(next(labels).labels)
    return [pipeline(view.image, number / 30) for number, view in enumerate(views())][-1]


def tally(result):
    """The share of the plain cars that were found, and the boxes that are on no car."""
    fits = by_centre(result.detections.boxes, views()[-1].cars) > 0
    return fits.any(0)[views()[-1].plain].mean(), int((~fits.any(1)).sum())


@given(st.integers(0, 999), st.floats(0.5, 1))
def test_mlesac_finds_the_homography_and_the_share_of_inliers(seed, share):
    rng = np.random.default_rng(seed)
    truth = np.eye(3) + rng.normal(0, 1, (3, 3)) * [[0.01, 0.01, 4], [0.01, 0.01, 4], [1e-5, 1e-5, 0]]
    points = rng.uniform(0, 600, (200, 2)).astype(np.float32)
    errors = np.where(
        np.arange(200)[:, None] < 200 * share, rng.normal(0, 0.15, (200, 2)), rng.uniform(2, 20, (200, 2))
    )
    homography, mixing = mlesac(points, (transform(truth, points) + errors).astype(np.float32))
    assert np.abs(transform(homography, points) - transform(truth, points)).mean() < 0.1
    assert mixing == pytest.approx(share, abs=0.04)


def test_mlesac_gives_nothing_for_points_that_coincide():
    assert mlesac(np.ones((30, 2), np.float32), np.ones((30, 2), np.float32)) is None


def test_gpca_separates_clean_subspaces():
    rng = np.random.default_rng(0)
    span = rng.normal(size=(5, 20))
    rows = np.vstack([rng.normal(size=(80, 4)) @ rng.normal(size=(4, 5)) @ span for _ in range(3)])
    groups = motion_groups(rows, 3).reshape(3, 80)
    assert sorted(groups[:, 0]) == [0, 1, 2] and (groups == groups[:, :1]).mean() > 0.98


def test_a_token_gets_votes_only_from_its_own_layer_and_region():
    layer = np.array([(x, y, t, 5, 0) for x in range(0, 20, 4) for y in range(0, 20, 4) for t in (0, 3, 6)], float)
    tokens, regions = np.vstack([layer, (8, 8, 3, 5, 25), (9, 9, 3, 5, 0)]), np.append(np.zeros(len(layer) + 1), 1)
    saliencies = layer_saliencies(tokens, regions)
    assert saliencies[:-2].min() > 5 * saliencies[-2:].max()


def test_scene_labels_mend_the_homography_and_cut_the_false_alarms():
    plain, guided = last_result(ground_classes="any", mover_classes="any"), last_result()
    (found, false), (still_found, still_false) = tally(plain), tally(guided)
    assert min(found, still_found) > 0.8 and false >= 8 * max(still_false, 1)
    points = np.argwhere(views()[-5].labels == ROAD)[::50, ::-1].astype(float)
    truth = transform(np.linalg.inv(views()[-1].to_ground) @ views()[-5].to_ground, points)
    errors = [np.abs(transform(one.motion.homographies[3], points) - truth).mean() for one in (plain, guided)]
    assert errors[1] < min(0.15, errors[0])


def test_the_shipped_labeller_finds_vehicles_and_tracks_claim_no_threat():
    result = last_result(exact=False, mover_vehicle_px=5, confirm_s=0.05)
    assert tally(result)[0] > 0.8 and set(result.detections.classes) == {"vehicle"}
    assert {(track.label, track.approach.threat) for track in result.tracks} == {("vehicle", "unknown")}


@pytest.mark.parametrize(("segmenter", "least"), [("tensor_voting", 0.5), ("gpca", 0)])
def test_the_other_segmenters_run(segmenter, least):
    result = last_result(segmenter=segmenter)
    assert len(result.detections) and tally(result)[0] >= least


@pytest.mark.parametrize("segmenter", ["differencing", "tensor_voting", "gpca"])
def test_bare_or_broken_video_holds_no_mover(segmenter):
    pipeline, rng = Pipeline(Settings(method="ground_movers", segmenter=segmenter)), np.random.default_rng(0)
    images = [rng.integers(100, 105, (32, 40), np.uint8)] * 3 + [np.zeros((64, 64), np.uint8), views()[0].image]
    assert [len(pipeline(image, number / 30).detections) for number, image in enumerate(images)] == [0] * 5


@pytest.fixture
def site(tmp_path):
    for name in ("torch", "lightgbm", "skimage"):
        pytest.importorskip(name, reason="needs the train and published extras")
    (tmp_path / "site").mkdir()
    cv2.imencode(".jpg", views()[0].image)[1].tofile(tmp_path / "site/Frame 1.JPEG")
    cv2.imwrite(str(tmp_path / "site/frame 1.png"), views()[0].labels)
    return tmp_path / "site"


def test_a_site_is_taught_from_one_labelled_frame(site, tmp_path, cli):
    assert cli("train", site, "--method", "ground_movers", "--out", tmp_path / "model")[0] == 0
    stages = Pipeline(Settings(method="ground_movers", model=tmp_path / "model")).stages
    scene = stages.scene_stabilizer(stages.frame_buffer(views()[-1].image, 0)).scene
    truth = cv2.resize(views()[-1].labels, scene.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    assert set(np.unique(scene)) == {0, 255} and (scene.argmax(2) == truth).mean() > 0.8


def test_a_site_on_which_nothing_could_move_is_refused(site, tmp_path, cli):
    cv2.imwrite(str(site / "frame 1.png"), np.where(views()[0].labels == ROAD, 6, 2).astype(np.uint8))
    assert cli("train", site, "--method", "ground_movers", "--out", tmp_path / "model")[0] == 0
    Pipeline(Settings(method="ground_movers", model=tmp_path / "model", mover_classes="land"))
    with pytest.raises(InputError, match="taught only grass,land"):
        Pipeline(Settings(method="ground_movers", model=tmp_path / "model"))


@pytest.mark.parametrize(
    ("labels", "complaint"),
    [
        (np.full((360, 640, 3), (0, 128, 0), np.uint8), "in colour"),
        (np.full((360, 640), 40, np.uint8), "the value 40"),
        (np.full((640, 360), 3, np.uint8), "not the shape"),
        (np.full((360, 640), 3, np.uint8), "two classes"),
    ],
    ids=["colour", "value", "shape", "one class"],
)
def test_unusable_site_labels_are_named(site, tmp_path, cli, labels, complaint):
    cv2.imwrite(str(site / "frame 1.png"), labels)
    status, _, err = cli("train", site, "--method", "ground_movers", "--out", tmp_path / "model")
    assert status == 2 and complaint in err and not (tmp_path / "model").exists()
