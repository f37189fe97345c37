"""Prints the table of warning times in docs/avoidance.md: head-on, dark against bare sky, at 10 Hz with an IMU."""

import math

import numpy as np

from flying_object_detector import Pipeline, Settings
from flying_object_detector.lens import attitude
from flying_object_detector.simulation.flight import Aircraft
from flying_object_detector.simulation.world import Camera

TARGETS = [("drone", 0.4, 10), ("drone", 0.4, 30), ("drone", 1, 30), ("bird", 1, 20), ("airplane", 2, 50)]
TARGETS += [("helicopter", 11, 60), ("airplane", 11, 100)]
FIELDS_DEG = (110, 70, 40)
WIDTH_PX, WINDOW = 1280, (256, 192)  # only the middle of the image is drawn
FPS, START_S, SEEDS = 10, 12, 3


def warning_s(label: str, span_m: float, speed_m_s: float, field_deg: float, seed: int) -> float:
    """The time from which the warning is unbroken until a second before impact."""
    rng, velocity = np.random.default_rng(seed), np.array([-speed_m_s, 0.0, 0])
    window_deg = math.degrees(2 * math.atan(math.tan(math.radians(field_deg) / 2) * WINDOW[0] / WIDTH_PX))
    target = Aircraft.of(label, 60, rng, span_m, np.zeros(3), velocity, math.pi, 0.2)
    pipeline, since_s = Pipeline(Settings(hfov_deg=window_deg)), 0.0
    for time_s in np.arange(-START_S * FPS, 1 - FPS) / FPS:
        image, angles = rng.normal(180, 1.5, WINDOW[::-1]).astype(np.uint8), (0, 0, 0.3 * math.sin(time_s))
        target.draw(image, Camera.posed(np.zeros(3), angles, WINDOW, window_deg), time_s)
        tracks = pipeline(image, time_s, attitude=attitude(*angles)).tracks
        since_s = (since_s or -time_s) if any(track.approach.threat == "warning" for track in tracks) else 0.0
    return since_s


print("| Target | Closing speed |", *(f"{field}° |" for field in FIELDS_DEG))
print("|---" * (2 + len(FIELDS_DEG)) + "|")
for label, span_m, speed_m_s in TARGETS:
    times_s = [
        np.median([warning_s(label, span_m, speed_m_s, field, seed) for seed in range(SEEDS)]) for field in FIELDS_DEG
    ]
    print(f"| {span_m} m {label} | {speed_m_s} m/s |", *(f"{s:.1f} s |" if s else "none |" for s in times_s))
