"""The optimisation loop that every network shares, with checkpoints."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from ..datatypes import Array
from ..errors import InputError
from .layers import Model
from .muon import Muon

Batches = Callable[[np.random.Generator], Iterator[tuple[Array, ...]]]
Loss = Callable[..., Tensor]  # takes the network's output, then the rest of the batch

CHECKPOINT_STEPS = 250
WARM_UP_SHARE = 0.03
WEIGHT_DECAY = 0.03
MAX_OUTPUTS = 8  # a layer with more is a hidden one


@dataclass(frozen=True)
class Schedule:
    """How one network is optimised."""

    steps: int
    rate: float
    seed: int
    device: str
    checkpoint: Path
    fine_tuning: bool = False  # keeps the normalisation statistics, which a few scenes would skew


def chosen_device(asked: str) -> str:
    """The device for "auto", "cpu" or "cuda"."""
    if asked == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda was asked for, but torch finds no CUDA device")
    return "cuda" if asked != "cpu" and torch.cuda.is_available() else "cpu"


def fit(model: Model, batches: Batches, loss: Loss, schedule: Schedule) -> None:
    """Train in place, from the checkpoint if there is one. A batch is the network's inputs, then the loss's."""
    device = torch.device(schedule.device)
    model.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    hidden, rest = (
        [p for p in model.parameters() if (p.ndim > 1 and len(p) > MAX_OUTPUTS) == wanted] for wanted in (True, False)
    )
    optimisers = [Muon(hidden, {"weight_decay": WEIGHT_DECAY}), torch.optim.AdamW(rest, weight_decay=0, fused=True)]
    first = 0
    if schedule.checkpoint.exists():
        saved = torch.load(schedule.checkpoint, device, weights_only=True)
        model.load_state_dict(saved["model"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        first = saved["step"]
    inputs, stream, recent = len(model.example()), batches(np.random.default_rng([schedule.seed, first])), 0.0
    torch.manual_seed(schedule.seed + first)
    half_precision = _has_fast_bfloat16(device)
    bar = tqdm(range(first, schedule.steps), schedule.checkpoint.stem, schedule.steps, initial=first, mininterval=2)
    for step in bar:
        batch = [_tensor(array, device) for array in next(stream)]
        for layer in model.modules() if schedule.fine_tuning else ():
            layer.training = not isinstance(layer, torch.nn.BatchNorm2d)
        with torch.autocast(device.type, torch.bfloat16, enabled=half_precision):
            output = model(*batch[:inputs])
        value = loss(output.float(), *batch[inputs:])
        model.zero_grad()
        value.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5.0, foreach=True)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate * _rate_share((step + 1) / schedule.steps)
            optimiser.step()
        recent += (value.item() - recent) / min(step - first + 1, 200)
        bar.set_postfix(loss=f"{recent:.4f}", refresh=False)
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == schedule.steps:
            partial = schedule.checkpoint.with_suffix(".partial")
            states = [optimiser.state_dict() for optimiser in optimisers]
            torch.save({"model": model.state_dict(), "optimisers": states, "step": step + 1}, partial)
            partial.replace(schedule.checkpoint)


def _rate_share(progress: float) -> float:
    return min(progress / WARM_UP_SHARE, 0.01 + 0.99 * math.cos(progress * math.pi / 2) ** 2)


def _tensor(array: Array, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array.copy() if min(array.strides) < 0 else array).to(device)
    return tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor


def _has_fast_bfloat16(device: torch.device) -> bool:
    """Where it is emulated, bfloat16 is many times slower than float32."""
    return torch.cuda.is_bf16_supported(False) if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
