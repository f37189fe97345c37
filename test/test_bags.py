import json

import cv2
import numpy as np
import pytest
import scenes
from rosbags import rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from flying_object_detector import Lens
from flying_object_detector.io.inputs import open_input

STORE = get_typestore(Stores.ROS2_JAZZY)
FRAMES, START_S = 14, 1_700_000_000


def new(kind, *values):
    return STORE.types[kind.replace("/", "/msg/")](*values)


def write_bag(path, topics=("/cam/image_raw",), storage="SQLITE3", compression=None, first=0):
    writer, matrix = (
        rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage]),
        Lens.of_view(60, *scenes.SIZE).matrix,
    )
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for number, (image, _, _) in enumerate(scenes.crossing(FRAMES), first):
            stamp_ns = START_S * 10**9 + round(number / 30 * 1e9)
            header, roi = (
                new("std_msgs/Header", new("builtin_interfaces/Time", *divmod(stamp_ns, 10**9)), "eye"),
                new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False),
            )
            messages = {
                "/cam/camera_info": new(
                    "sensor_msgs/CameraInfo",
                    header,
                    240,
                    320,
                    "plumb_bob",
                    np.zeros(5),
                    matrix.ravel(),
                    np.zeros(9),
                    np.zeros(12),
                    0,
                    0,
                    roi,
                )
            }
            for topic in topics:
                raw = new("sensor_msgs/Image", header, 240, 320, "bgr8", 0, 960, image.ravel())
                packed = new("sensor_msgs/CompressedImage", header, "png", cv2.imencode(".png", image)[1].ravel())
                messages[topic] = packed if topic.endswith("compressed") else raw
            for topic, message in messages.items():
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=STORE)
                writer.write(connections[topic], stamp_ns + 5000, STORE.serialize_cdr(message, message.__msgtype__))
    return path


@pytest.mark.parametrize(
    ("storage", "compression", "topic"),
    [
        ("SQLITE3", None, "/cam/image_raw"),
        ("MCAP", None, "/cam/image_raw/compressed"),
        ("SQLITE3", "FILE", "/cam/image_raw"),
        ("SQLITE3", "MESSAGE", "/cam/image_raw"),
        ("MCAP", "STORAGE", "/cam/image_raw"),
    ],
)
def test_every_frame_of_a_bag_is_read_with_its_calibration(tmp_path, storage, compression, topic):
    pictures = list(open_input(write_bag(tmp_path / "bag", [topic], storage, compression)).pictures())
    assert [picture.stamp_s - START_S for picture in pictures] == pytest.approx(np.arange(FRAMES) / 30, abs=1e-6)
    assert np.array_equal(pictures[0].image, next(scenes.crossing())[0]) and pictures[0].lens.width == 320


def test_a_split_bag_is_read_through(tmp_path):
    import yaml

    first, second = write_bag(tmp_path / "a"), write_bag(tmp_path / "b", first=FRAMES)
    (second / "b.db3").rename(first / "b.db3")
    metadata = yaml.safe_load((first / "metadata.yaml").read_text())
    about = metadata["rosbag2_bagfile_information"]
    about["relative_file_paths"].append("b.db3")
    for topic in about["topics_with_message_count"]:
        topic["message_count"] *= 2
    (first / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert len(list(open_input(first).pictures())) == 2 * FRAMES


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_a_bag_cut_short_gives_its_readable_part_and_a_warning(tmp_path, cli, storage):
    bag = write_bag(tmp_path / "in/bag", storage=storage)
    (data,) = (path for path in bag.iterdir() if path.suffix != ".yaml")
    data.write_bytes(data.read_bytes()[: data.stat().st_size * 2 // 3])
    (bag / "metadata.yaml").unlink()  # a recorder writes this last
    status, _, err = cli("detect", bag, "--jsonl", tmp_path / "o.jsonl")
    assert status == 0 and "truncated" in err
    assert 4 <= len((tmp_path / "o.jsonl").read_text().splitlines()) < FRAMES


def test_several_cameras_are_listed_and_one_can_be_chosen(tmp_path, cli):
    bag = write_bag(tmp_path / "in/bag", ["/cam/image_raw", "/rear/image"])
    status, _, err = cli("detect", bag)
    assert status == 2 and "choose one of /cam/image_raw, /rear/image" in err
    assert next(open_input(bag, topic="rear/image").pictures()).lens is None, (
        "the other camera's calibration is not borrowed"
    )


def test_the_result_bag_holds_standard_messages_under_the_cameras_headers(tmp_path, cli):
    assert (
        cli("detect", write_bag(tmp_path / "in/flight"), "--bag", tmp_path / "out", "--jsonl", tmp_path / "o.jsonl")[0]
        == 0
    )
    last = json.loads((tmp_path / "o.jsonl").read_text().splitlines()[-1])
    with AnyReader([tmp_path / "out/flight"]) as reader:
        assert {topic.msgcount for topic in reader.topics.values()} == {FRAMES}
        connection, _, raw = list(reader.messages(reader.topics["/tracked_detections"].connections))[-1]
    assert connection.digest.endswith("214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968")
    vision = pytest.importorskip("vision_msgs.msg")
    from rclpy.serialization import deserialize_message

    message = deserialize_message(bytes(raw), vision.Detection2DArray)
    assert (message.header.frame_id, message.header.stamp.sec, message.detections[0].id) == ("eye", START_S, "1")
    assert message.detections[0].bbox.size_x == pytest.approx(last["tracks"][0]["box"][2], abs=0.01)
    assert last["tracks"][0]["range_m"] > 0


def test_bags_that_other_tools_wrote(shared, cli):
    (picture,) = open_input(shared / "formats/ros1_compressed.bag").pictures()
    assert picture.image.shape == (960, 1280, 3) and picture.lens.width == 1280
    status, _, err = cli("detect", shared / "formats/ros2_sqlite_2x2")
    assert status == 2 and "not 2x2" in err
