"""Model folders, and running their networks in ONNX Runtime."""

from __future__ import annotations

import json
import os
from pathlib import Path

from .datatypes import Array
from .errors import InputError
from .settings import Settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import

import onnxruntime

SHIPPED_MODELS = Path(__file__).parent / "models"
MANIFEST = "model.json"
FORMAT_VERSION = 1
NETWORKS = ("scene", "proposer", "coarse", "fine", "classifier", "scale", "growth")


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


def open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    """Load an ONNX file to run on the CPU."""
    if not path.is_file():
        raise InputError(f"the network {path} does not exist")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # The networks take turns, and a spinning idle pool would steal the next one's cores.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        raise InputError(f"{path} is not a readable ONNX network") from error


class Network:
    """One network of a model folder, called with its input arrays in order."""

    def __init__(self, name: str, settings: Settings) -> None:
        path = model_folder(settings.model) / f"{name}.onnx"
        self._session = open_session(path, settings.threads)
        if self._session.get_modelmeta().custom_metadata_map.get("role") != name:
            raise InputError(f"{path} is not this detector's {name} network")
        self._inputs = [declared.name for declared in self._session.get_inputs()]

    def __call__(self, *inputs: Array) -> Array:
        output: Array = self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))[0]
        return output
