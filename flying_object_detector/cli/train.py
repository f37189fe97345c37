"""`train`: fine-tune the models, or rebuild them."""

from __future__ import annotations

from argparse import Namespace

from ..errors import InputError
from ..settings import DEFAULT, GROUND_MOVERS, ST_CUBES
from ..training.loop import chosen_device
from ..training.recipe import DefaultRun
from ..training.run import Request, Run

MAX_EFFORT = 100


def run(options: Namespace) -> int:
    """Train into the output folder, or finish the run that it holds."""
    if not 0 < options.effort <= MAX_EFFORT:
        raise InputError(f"--effort must be above 0 and at most {MAX_EFFORT}, not {options.effort:g}")
    if not 0 <= options.seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {options.seed}")
    if options.method == DEFAULT and options.from_scratch and not options.scenes:
        raise InputError("--from-scratch needs --scenes, the photographs that the scene labeller learns from")
    if options.method != DEFAULT and options.scenes:
        raise InputError(f"--scenes trains the default method's scene labeller, and is of no use to {options.method}")
    if options.method == GROUND_MOVERS and (options.backgrounds or options.loose_boxes):
        raise InputError(f"{GROUND_MOVERS} learns from labelled photographs, with no --backgrounds or --loose-boxes")
    request = Request(
        options.clips, None if options.from_scratch else options.model, options.scenes, options.backgrounds,
        options.loose_boxes, options.effort, options.seed, options.method,
    )  # fmt: skip
    _recipe(request)(request, options.out, chosen_device(options.device)).run()
    print(f"Wrote {options.out}. Use it with --model {options.out}, or model:={options.out.resolve()}")
    return 0


def _recipe(request: Request) -> type[Run]:
    """The published methods' recipes are imported late, since they need the `published` extra."""
    if request.method == ST_CUBES:
        from ..training.published.st_cubes_recipe import StCubesRun

        return StCubesRun
    if request.method == GROUND_MOVERS:
        from ..training.published.ground_movers_recipe import GroundNetworkRun, SiteRun

        return GroundNetworkRun if request.start is None else SiteRun
    return DefaultRun
