"""Starts the detector on a camera driver, an existing topic, a video file or a bag."""

from dataclasses import fields
from pathlib import Path

from ament_index_python.packages import PackageNotFoundError, get_package_prefix, get_package_share_directory
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit
from launch.substitutions import TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from flying_object_detector.errors import BAD_INPUT, InputError
from flying_object_detector.io.settings_file import parse_assignments, read_settings
from flying_object_detector.io.topics import camera_info_beside
from flying_object_detector.ros.environment import large_image_profile
from flying_object_detector.settings import BRIDGE, BUFFER, COMPOSED, DEFAULT, STAGES, Settings
from launch import LaunchDescription

PACKAGE = "flying_object_detector"
DRIVERS = {"usb_cam": "usb_cam_node_exe", "v4l2_camera": "v4l2_camera_node"}
SOURCES = ("camera", "image", "video", "bag")
ARGUMENTS = {
    "camera": ("", f"Start this camera driver: {' or '.join(DRIVERS)}"),
    "device": ("", "The driver's video device, if not /dev/video0"),
    "camera_params_file": ("", "Parameters for the driver"),
    "image": ("", "An existing Image or CompressedImage topic (default: image); with bag, the topic in it"),
    "camera_info": ("", "The calibration topic (default: beside the image topic)"),
    "imu": ("", "An Imu topic in the vehicle's axes (default: imu, or MAVROS's with an autopilot)"),
    "video": ("", "Play this video file or image folder"),
    "bag": ("", "Play this ROS 1 or ROS 2 bag"),
    "loop": ("false", "Play the video or bag again and again"),
    "namespace": ("", "The namespace of every node and topic"),
    "params_file": ("", "A YAML file of settings; arguments override it"),
    "use_sim_time": ("false", "Take the time from /clock, which video and bag then publish"),
    "composed": ("false", "Run all stages in one process"),
    "debug_image": ("false", "Publish the annotated debug_image"),
    "rviz": ("false", "Start RViz, and the debug image"),
    "body_frame": ("base_link", "With an autopilot, the parent of the static transform"),
    "camera_frame": ("camera_optical_frame", "The images' frame_id: that transform's child, and RViz's fixed frame"),
}
SETTINGS = {declared.name: declared.metadata["meaning"] for declared in fields(Settings)}


def generate_launch_description():
    """Every setting is an argument too."""
    declared = ARGUMENTS | {name: ("", meaning) for name, meaning in SETTINGS.items()}
    arguments = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in declared.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_actions)])


def _actions(context):
    given = {name: context.launch_configurations[name] for name in (*ARGUMENTS, *SETTINGS)}
    values = read_settings(Path(given["params_file"]).expanduser()) if given["params_file"] else {}
    values.pop("autopilot", None)  # nothing but the argument may start the bridge
    values |= parse_assignments(f"{name}={given[name]}" for name in SETTINGS if given[name])
    settings = Settings().updated(values)

    def node(package, executable, name, parameters, files=(), **options):
        typed = {
            key: _literal(value) for key, value in {**parameters, "use_sim_time": _flag(given, "use_sim_time")}.items()
        }
        common = {"namespace": given["namespace"], "parameters": [*files, typed], "output": "screen"}
        return Node(package=package, executable=executable, name=name, **common, **options)

    actions, image = _source(given, settings, node)
    imu = given["imu"] or (f"{settings.mavros.rstrip('/')}/imu/data" if settings.autopilot else "imu")
    inputs = [("image", image), ("camera_info", given["camera_info"] or camera_info_beside(image)), ("imu", imu)]
    names = [COMPOSED] if _flag(given, "composed") or settings.method != DEFAULT else list(STAGES)
    names += ["debug_image"] * (_flag(given, "debug_image") or _flag(given, "rviz")) + [BRIDGE] * bool(
        settings.autopilot
    )
    for name in names:
        remappings = inputs if name in (BUFFER, COMPOSED) else []
        started = node(
            PACKAGE,
            "composed" if name == COMPOSED else name,
            name,
            values,
            remappings=remappings,
            respawn=True,
            respawn_delay=0.2,
        )
        actions += [RegisterEventHandler(OnProcessExit(target_action=started, on_exit=_stop_if_refused)), started]
    if settings.autopilot:
        actions.append(_mounting_transform(given, settings, node))
    if _flag(given, "rviz"):
        layout = Path(get_package_share_directory(PACKAGE), "config", "detector.rviz")
        actions.append(node("rviz2", "rviz2", "rviz", {}, arguments=["-d", str(layout), "-f", given["camera_frame"]]))
    return actions


def _source(given, settings, node):
    """The actions that supply images, and the topic that they arrive on."""
    chosen = [name for name in SOURCES if given[name] and not (name == "image" and given["bag"])]
    if len(chosen) > 1:
        raise InputError(f"give one source of images, not {' and '.join(chosen)}")
    if given["camera"]:
        if given["camera"] not in DRIVERS:
            raise InputError(f"camera must be {' or '.join(DRIVERS)}, not {given['camera']!r}")
        parameters = {"frame_id" if given["camera"] == "usb_cam" else "camera_frame_id": given["camera_frame"]}
        parameters |= {"video_device": given["device"]} if given["device"] else {}
        files = [str(Path(given["camera_params_file"]).expanduser())] if given["camera_params_file"] else []
        options = {"additional_env": large_image_profile(), "respawn": True, "respawn_delay": 2.0}
        return [node(given["camera"], DRIVERS[given["camera"]], "camera", parameters, files, **options)], "image_raw"
    if path := given["video"] or given["bag"]:
        parameters = {
            "input": path,
            "topic": given["image"],
            "rectified": settings.rectified,
            "loop": _flag(given, "loop"),
        }
        player = node(PACKAGE, "player", "player", parameters)
        return [RegisterEventHandler(OnProcessExit(target_action=player, on_exit=_stop_after_playing)), player], "image"
    return [], given["image"] or "image"


def _mounting_transform(given, settings, node):
    from flying_object_detector.lens import mounting, yaw_pitch_roll  # loads OpenCV

    try:
        get_package_prefix("tf2_ros")
    except PackageNotFoundError:
        return LogInfo(msg="tf2_ros is not installed, so the camera's mounting is not published as a transform")
    pose = (settings.mount_x_m, settings.mount_y_m, settings.mount_z_m, *yaw_pitch_roll(mounting(settings)))
    options = dict(zip(("x", "y", "z", "yaw", "pitch", "roll"), (f"{value:.9f}" for value in pose), strict=True))
    options |= {"frame-id": given["body_frame"], "child-frame-id": given["camera_frame"]}
    arguments = [part for name, value in options.items() for part in (f"--{name}", value)]
    return node("tf2_ros", "static_transform_publisher", "camera_mounting", {}, arguments=arguments)


def _stop_if_refused(event, _context):
    """A node that refuses its settings would refuse them again at every restart."""
    if event.returncode == BAD_INPUT:
        raise InputError(f"{event.process_name} refused to start; its reason is above")


def _stop_after_playing(event, context):
    _stop_if_refused(event, context)
    return None if context.is_shutdown else Shutdown(reason="the recording is over")


def _literal(value):
    """Launch would read text as YAML, and so turn a folder named 2024 into a number."""
    return ParameterValue([TextSubstitution(text=value)], value_type=str) if isinstance(value, str) else value


def _flag(given, name):
    if given[name].lower() not in ("true", "false", "1", "0"):
        raise InputError(f"{name} must be true or false, not {given[name]!r}")
    return given[name].lower() in ("true", "1")
