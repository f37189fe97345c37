"""Feeding the real nodes at a camera's rate, to measure drops, latency and memory."""

from __future__ import annotations

import re
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from flying_object_detector import msg

from ..datatypes import Array
from ..errors import InputError
from ..evaluation.timing import summary_ms
from ..io.encodings import seconds_of
from ..pipeline import Pipeline
from ..settings import STAGES, Settings
from .rig import EVERYTHING, Rig

SETTLED_SHARE = 0.1  # of the run; memory is first read after this
DRAIN_S = 1.0


def feed_nodes(
    images: list[Array], rate_hz: float, seconds: float, settings: Settings, composed: bool
) -> dict[str, Any]:
    """Publish the images back and forth for a time, and report what came out on `tracks`."""
    order, count, ages_ms = images + images[-2:0:-1], max(1, round(seconds * rate_hz)), []
    owed = count - Pipeline(settings).stages.lag_frames  # a late method still holds the last few
    if owed < 1:
        raise InputError(f"{count} frames are too few for {settings.method} to answer; give more --seconds")

    def arrived(tracks: msg.Tracks) -> None:
        if tracks.index and seconds_of(tracks.header.stamp) <= time.time():
            ages_ms.append(1e3 * (time.time() - tracks.stamp_s))

    with Rig() as rig:
        rig.node.create_subscription(msg.Tracks, "tracks", arrived, EVERYTHING)
        rig.start(["composed"] if composed else STAGES, asdict(settings))
        rig.connect(images[0])
        rig.spin(DRAIN_S)
        ages_ms.clear()
        started_s, settled_mb = time.monotonic(), 0.0
        for number in range(count):
            rig.spin(max(started_s + number / rate_hz - time.monotonic(), 1e-3))
            rig.send(order[number % len(order)], time.time())
            rig.detections.clear()
            rig.tracks.clear()
            if number == int(count * SETTLED_SHARE):
                settled_mb = _resident_mb(rig)
        elapsed_s = time.monotonic() - started_s + 1 / rate_hz
        rig.spin(DRAIN_S)
        return {
            "sent": count,
            "sent_hz": round(count / elapsed_s, 1),
            "processed": len(ages_ms),
            "dropped_share": round(1 - len(ages_ms) / owed, 4),
            "image_to_tracks": summary_ms(ages_ms) if ages_ms else None,
            "resident_mb_settled": settled_mb,
            "resident_mb_at_end": _resident_mb(rig),
        }


def _resident_mb(rig: Rig) -> float:
    """Summed over the nodes, with each page that they share counted once."""
    texts = [Path(f"/proc/{process.pid}/smaps_rollup").read_text() for process in rig.processes.values()]
    return round(sum(int(re.findall(r"Pss: +(\d+)", text)[0]) for text in texts) / 1024, 1)
