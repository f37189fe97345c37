"""`train`: fine-tune the models, or rebuild them."""

from __future__ import annotations

from argparse import Namespace

from ..errors import InputError
from ..training.loop import chosen_device
from ..training.recipe import Request, Training

MAX_EFFORT = 100


def run(options: Namespace) -> int:
    """Train into the output folder, or finish the run that it holds."""
    if not 0 < options.effort <= MAX_EFFORT:
        raise InputError(f"--effort must be above 0 and at most {MAX_EFFORT}, not {options.effort:g}")
    if not 0 <= options.seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {options.seed}")
    if options.from_scratch and not options.scenes:
        raise InputError("--from-scratch needs --scenes, the photographs that the scene labeller learns from")
    start = None if options.from_scratch else options.model
    request = Request(
        options.clips, start, options.scenes, options.backgrounds, options.loose_boxes, options.effort, options.seed
    )
    Training(request, options.out, chosen_device(options.device)).run()
    print(f"Wrote {options.out}. Use it with --model {options.out}, or model:={options.out.resolve()}")
    return 0
