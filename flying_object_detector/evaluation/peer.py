"""Another detector's network, ready to be timed beside the pipeline."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..runtime import open_session
from ..settings import Settings

PEER_STRIDE_PX = 32

Runners = dict[str, Callable[[], Any]]

log = logging.getLogger(__name__)


def peer_runners(path: Path, size: tuple[int, int], settings: Settings) -> Runners:
    """The peer's network alone, on a padded float image, in each runtime that is installed."""
    width, height = (-(-side // PEER_STRIDE_PX) * PEER_STRIDE_PX for side in size)
    image, session = np.random.default_rng(0).random((1, 3, height, width), np.float32), open_session(path, settings)
    runners: Runners = {"onnxruntime": partial(session.run, None, {session.get_inputs()[0].name: image})}
    try:
        runners["onnxruntime"]()
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        raise InputError(f"{path} does not take a float image of shape {image.shape}") from error
    if not find_spec("openvino"):
        log.warning("OpenVINO is not installed, and may run the peer much faster: install the `benchmark` extra")
        return runners
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]  # so that it calls nobody
    import openvino

    model = openvino.Core().read_model(path)
    model.reshape(list(image.shape))
    request = openvino.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": settings.threads}).create_infer_request()
    runners["openvino"] = partial(request.infer, [image], share_inputs=True)
    runners["openvino"]()
    return runners
