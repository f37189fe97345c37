from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flying_object_detector import InputError
from flying_object_detector.io.encodings import ENCODINGS, image_of
from flying_object_detector.io.images import ToneMapper

BLUE, GREEN, RED = 40, 120, 200
Y, U, V = 132, 81, 169  # the same colour in video's own terms


def message(values, encoding, height=None, padding=0, big_endian=False):
    rows = values.astype(values.dtype.newbyteorder(">" if big_endian else "<")).reshape(len(values), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
    shape = {"height": height or len(values), "width": values.shape[1], "step": rows.shape[1]}
    return SimpleNamespace(encoding=encoding, is_bigendian=big_endian, data=rows.tobytes(), **shape)


def tiled(pattern):
    pattern = np.array(pattern, np.uint8)
    return np.tile(pattern, (8 // pattern.shape[0], 8 // pattern.shape[1]) + (1,) * (pattern.ndim - 2))


def random_message(name, width, height, seed, **layout):
    encoding = ENCODINGS[name]
    shape = (height * 3 // 2 if encoding.planar else height, width, encoding.channels)
    values = np.random.default_rng(seed).integers(256**encoding.bytes_per_value, size=shape)
    return message(values.astype(f"u{encoding.bytes_per_value}"), name, height, **layout)


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("bgr8", tiled([[(BLUE, GREEN, RED)]])),
        ("8UC3", tiled([[(BLUE, GREEN, RED)]])),
        ("rgb8", tiled([[(RED, GREEN, BLUE)]])),
        ("bgra8", tiled([[(BLUE, GREEN, RED, 9)]])),
        ("rgba8", tiled([[(RED, GREEN, BLUE, 9)]])),
        ("yuv422", tiled([[(U, Y), (V, Y)]])),
        ("uyvy", tiled([[(U, Y), (V, Y)]])),
        ("yuv422_yuy2", tiled([[(Y, U), (Y, V)]])),
        ("YUYV", tiled([[(Y, U), (Y, V)]])),
        ("nv21", np.vstack([tiled([[Y]]), tiled([[V, U]])[:4]])),
        ("bayer_rggb8", tiled([[RED, GREEN], [GREEN, BLUE]])),
        ("bayer_bggr8", tiled([[BLUE, GREEN], [GREEN, RED]])),
        ("bayer_gbrg8", tiled([[GREEN, BLUE], [RED, GREEN]])),
        ("bayer_grbg8", tiled([[GREEN, RED], [BLUE, GREEN]])),
    ],
)
def test_every_layout_gives_the_same_colour(encoding, values):
    image = image_of(message(values, encoding, height=8))
    assert image.shape == (8, 8, 3)
    assert np.abs(image.astype(int) - (BLUE, GREEN, RED)).max() <= 2


@given(st.sampled_from(sorted(ENCODINGS)), st.integers(2, 9), st.integers(2, 9), st.integers(0, 9), st.booleans())
def test_padding_and_byte_order_change_nothing(name, half_width, half_height, padding, big_endian):
    plain = image_of(random_message(name, 2 * half_width, 2 * half_height, padding))
    odd = image_of(
        random_message(name, 2 * half_width, 2 * half_height, padding, padding=padding, big_endian=big_endian)
    )
    assert plain.shape[:2] == (2 * half_height, 2 * half_width)
    assert np.array_equal(plain, odd)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"encoding": "32FC1"}, "not one of"), ({"data": b"abc"}, "needs 8 rows"), ({"step": 2}, "rows of 2")],
)
def test_a_malformed_image_is_refused(change, complaint):
    with pytest.raises(InputError, match=complaint):
        image_of(SimpleNamespace(**vars(message(tiled([[1]]), "mono8")) | change))


def test_compressed_images_keep_their_depth():
    deep = np.arange(64, dtype=np.uint16).reshape(8, 8) * 900
    assert np.array_equal(image_of(SimpleNamespace(format="png", data=cv2.imencode(".png", deep)[1].tobytes())), deep)
    with pytest.raises(InputError, match="not a readable image"):
        image_of(SimpleNamespace(format="jpeg", data=b""))


def test_a_narrow_band_is_stretched_and_does_not_flicker_when_something_hot_enters():
    scene, mapper = np.tile(np.linspace(7000, 7400, 200), (200, 1)).astype(np.uint16), ToneMapper()
    before = mapper(scene, 0.0)
    scene[:30, :30] = 7900
    after = mapper(scene, 1 / 30)
    assert np.ptp(before) > 200
    assert np.abs(after[100:].astype(int) - before[100:]).max() <= 5


@pytest.mark.parametrize("name", sorted(set(ENCODINGS) - {"yuv422_yuy2", "uyvy", "yuyv", "nv21", "nv12"}))
def test_cv_bridge_agrees_both_ways(name):
    if np.lib.NumpyVersion(np.__version__) >= "2.0.0":
        pytest.skip("cv_bridge crashes under NumPy 2")
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    from sensor_msgs.msg import Image

    from flying_object_detector.ros.conversions import fill_image

    spelled = name.upper() if "uc" in name else name
    sent = Image(**vars(random_message(name, 12, 10, 0)) | {"encoding": spelled, "is_bigendian": 0})
    ours = image_of(sent)
    plain = ours.ndim == 2 or "uc" in name
    theirs = bridge.imgmsg_to_cv2(sent, "passthrough" if plain else f"bgr{8 * ours.itemsize}")
    assert np.array_equal(ours, theirs if ours.ndim == 2 else theirs[..., :3])
    if ours.dtype == np.uint8:
        assert np.array_equal(bridge.imgmsg_to_cv2(fill_image(Image(), ours)), ours)
