"""Model folders, and running their networks in ONNX Runtime."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

import numpy as np

from .datatypes import Array
from .errors import InputError
from .settings import Settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import
import onnxruntime

SHIPPED_MODELS = Path(__file__).parent / "models"
MANIFEST = "model.json"
FORMAT_VERSION = 1
NETWORKS = ("scene", "proposer", "coarse", "fine", "classifier", "scale", "growth")
# The first runs the network. TensorRT leaves the layers that it lacks to CUDA.
PROVIDERS = {
    "cpu": ["CPUExecutionProvider"],
    "cuda": ["CUDAExecutionProvider"],
    "tensorrt": ["TensorrtExecutionProvider", "CUDAExecutionProvider"],
}
GPU_BATCH = 64  # a GPU plans its work again whenever a shape changes, so batches are filled to a multiple of this


def model_folder(name: str) -> Path:
    """The folder that the `model` setting names, once its manifest shows that this release can read it."""
    folder = Path(name).expanduser() if name else SHIPPED_MODELS
    try:
        version = json.loads((folder / MANIFEST).read_bytes())["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is not a model folder: it has no readable {MANIFEST}") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{folder} has model format {version!r}; this release reads format {FORMAT_VERSION}")
    return folder


def network_file(role: str, settings: Settings) -> Path:
    """Where a network belongs. A published method's role starts with the method's name, which is a subfolder."""
    return model_folder(settings.model) / f"{role}.onnx"


def digest(path: Path) -> str:
    """What a network that was derived from this file records of it."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def open_session(path: Path, settings: Settings) -> onnxruntime.InferenceSession:
    """Load an ONNX file to run on the provider that the settings name, and on no other."""
    providers = PROVIDERS[settings.provider]
    if providers[0] not in onnxruntime.get_available_providers():
        raise InputError(f"provider {settings.provider} is not in this ONNX Runtime: install onnxruntime-gpu instead")
    if not path.is_file():
        raise InputError(f"the network {path} does not exist")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings.threads
    options.log_severity_level = 4
    # The networks take turns, and a spinning idle pool would steal the next one's cores.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers=providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        if settings.provider != "cpu":
            raise InputError(f"provider {settings.provider} did not start on {path}: {error}") from error
        raise InputError(f"{path} is not a readable ONNX network") from error
    # A provider whose libraries do not load is only logged, and the CPU takes its place.
    if session.get_providers()[0] != providers[0]:
        raise InputError(f"provider {settings.provider} did not start: its libraries or its GPU are missing")
    session.disable_fallback()
    return session


class Network:
    """One network of a model folder, called with its input arrays in order."""

    def __init__(self, role: str, settings: Settings) -> None:
        path = network_file(role, settings)
        self._session = open_session(path, settings)
        self.about: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        if self.about.get("role") != role:
            raise InputError(f"{path} is not this detector's {role} network")
        self._inputs = [declared.name for declared in self._session.get_inputs()]
        batch, *rest = (isinstance(side, int) for side in self._session.get_inputs()[0].shape)
        self._batch = GPU_BATCH if settings.provider != "cpu" and not batch and all(rest) else 1

    def __call__(self, *inputs: Array) -> Array:
        count = len(inputs[0])
        if spare := -count % self._batch:
            inputs = tuple(np.resize(rows, (count + spare, *rows.shape[1:])) for rows in inputs)
        output: Array = self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))[0]
        return output[: len(output) - spare]
