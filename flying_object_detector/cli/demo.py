"""`demo`: publish a generated flight as a camera, run the real nodes on it, and keep what they saw."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass, field

import cv2
from tqdm import trange

from ..datatypes import WARNING, Track
from ..errors import InputError
from ..evaluation.encounters import track_on
from ..geometry import centres_of, inside
from ..io.drawing import annotated
from ..io.video import VideoWriter
from ..ros.conversions import read
from ..ros.rig import Rig
from ..ros.standard_messages import boxes_of
from ..simulation.flight import Flight

FPS = 30
SECONDS_LIMITS = (1, 30)
LAST_FRAME_TO_IMPACT_S = 1.5
PICTURE_TO_END_S = 1.5


@dataclass
class _Tally:
    in_view: int = 0
    tracks: list[Track] = field(default_factory=list)
    first_s: float | None = None
    warned_s: float | None = None


def run(options: Namespace) -> int:
    """Leave an annotated video, one of its frames and a summary."""
    if not SECONDS_LIMITS[0] <= options.seconds <= SECONDS_LIMITS[1]:
        raise InputError(f"--seconds must be from {SECONDS_LIMITS[0]} to {SECONDS_LIMITS[1]}, not {options.seconds:g}")
    options.out.mkdir(parents=True, exist_ok=True)
    flight, frames = Flight(impact_s=options.seconds + LAST_FRAME_TO_IMPACT_S), round(options.seconds * FPS)
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    seen_ids: set[int] = set()
    with Rig() as rig, closing(VideoWriter(options.out / "demo.mp4", FPS)) as video:
        rig.start()
        rig.warm_up(flight.frame(0)[0], flight.lens)
        for number in trange(frames, desc="flying", unit="frame", disable=None):
            time_s = number / FPS
            image, truth = flight.frame(time_s)
            detections, message = rig.process(image, 1 + time_s, flight.lens)
            tracks = [read(Track, track) for track in message.tracks]
            drawn = annotated(image, boxes_of(detections), tracks, message.state)
            video.write(drawn)
            if number == max(frames - round(PICTURE_TO_END_S * FPS), frames // 2):
                (options.out / "demo.jpg").write_bytes(
                    cv2.imencode(".jpg", drawn, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes()
                )
            seen_ids |= {track.id for track in tracks}
            for name, box in truth.items():
                if inside(centres_of(box), *flight.size):
                    _count(tallies[name], track_on(tracks, box), time_s)
    false_tracks = seen_ids - {track.id for tally in tallies.values() for track in tally.tracks}
    lines = [f"{frames} frames of {flight.size[0]}x{flight.size[1]} went through {len(rig.processes)} ROS 2 nodes."]
    lines += [_described(name, tally, flight) for name, tally in tallies.items()]
    lines += [f"False tracks: {len(false_tracks)}", f"Video: {options.out / 'demo.mp4'}"]
    (options.out / "summary.txt").write_text("\n".join(lines) + "\n")
    print("\n".join(lines))
    return 0


def _count(tally: _Tally, on_it: Track | None, time_s: float) -> None:
    tally.in_view += 1
    tally.tracks += [on_it] if on_it else []
    if on_it and tally.first_s is None:
        tally.first_s = time_s
    if on_it and on_it.approach.threat == WARNING and tally.warned_s is None:
        tally.warned_s = time_s


def _described(name: str, tally: _Tally, flight: Flight) -> str:
    subject = f"The {name} {flight.aircraft[name].label}"
    if tally.first_s is None:
        return f"{subject} was never tracked."
    label = Counter(track.label for track in tally.tracks).most_common(1)[0][0]
    warning = "no warning" if tally.warned_s is None else f"a warning at {tally.warned_s:.1f} s"
    if tally.warned_s is not None and name == "oncoming":
        warning += f", {flight.impact_s - tally.warned_s:.1f} s before impact"
    held = f"{len(tally.tracks)} of its {tally.in_view} frames"
    return f"{subject} was tracked from {tally.first_s:.1f} s, in {held}, as {label}, with {warning}."
