"""Timing the pipeline, and a peer's network beside it."""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..datatypes import Array
from ..errors import InputError
from ..pipeline import Pipeline
from ..runtime import open_session
from ..settings import STAGES, Settings

WARM_UP_FRAMES = 10
PEER_EVERY_FRAMES = 10  # the peer runs between our frames, so that both meet the same load on the machine
PEER_STRIDE_PX = 32

Clip = Iterable[tuple[Array, float]]


def peer_runners(path: Path, size: tuple[int, int], threads: int) -> dict[str, Callable[[], Any]]:
    """The peer's network alone, on a padded float image, in each runtime that is installed."""
    width, height = (-(-side // PEER_STRIDE_PX) * PEER_STRIDE_PX for side in size)
    image, session = np.random.default_rng(0).random((1, 3, height, width), np.float32), open_session(path, threads)
    runners: dict[str, Callable[[], Any]] = {
        "onnxruntime": partial(session.run, None, {session.get_inputs()[0].name: image})
    }
    try:
        runners["onnxruntime"]()
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        raise InputError(f"{path} does not take a float image of shape {image.shape}") from error
    if find_spec("openvino"):
        sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]  # so that it calls nobody
        import openvino

        model = openvino.Core().read_model(path)
        model.reshape(list(image.shape))
        request = openvino.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": threads}).create_infer_request()
        runners["openvino"] = partial(request.infer, [image], share_inputs=True)
    return runners


def time_pipeline(clips: Iterable[Clip], settings: Settings, peers: dict[str, Callable[[], Any]]) -> dict[str, Any]:
    """Milliseconds for each stage, for the whole and for each peer. Decoding is not counted."""
    spent: dict[str, list[float]] = defaultdict(list)
    counting = False

    def timed(name: str, work: Callable[..., Any], *arguments: Any) -> Any:
        started = time.perf_counter()
        result = work(*arguments)
        if counting:
            spent[name].append(1e3 * (time.perf_counter() - started))
        return result

    for clip in clips:
        pipeline = Pipeline(settings)
        for name in (*STAGES, "assessor"):
            stage = getattr(pipeline, name)
            setattr(pipeline, name, partial(timed, name, stage))
            getattr(pipeline, name).__dict__ = vars(stage)  # its state stays visible to the pipeline
        for number, (image, stamp_s) in enumerate(clip):
            counting = number >= WARM_UP_FRAMES
            timed("pipeline", pipeline, image, stamp_s)
            for name, run in peers.items() if number % PEER_EVERY_FRAMES == 0 else ():
                timed(f"peer_{name}", run)
    if not spent:
        raise InputError(f"timing needs more than {WARM_UP_FRAMES} frames")
    figures: dict[str, Any] = {"frames": len(spent["pipeline"])}
    figures |= {name: summary_ms(values) for name, values in spent.items()}
    if peers:
        fastest_ms = min(np.mean(spent[f"peer_{name}"]) for name in peers)
        figures["frame_rate_over_peer"] = round(float(fastest_ms / np.mean(spent["pipeline"])), 2)
    return figures


def summary_ms(values: Iterable[float]) -> dict[str, float]:
    """The mean, the median and the 99th percentile."""
    times = np.fromiter(values, float)
    summary = {"mean_ms": times.mean(), "median_ms": np.median(times), "p99_ms": np.percentile(times, 99)}
    return {name: round(float(value), 2) for name, value in summary.items()}
