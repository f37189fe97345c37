"""Settings from the command line: the file first, then `--set`, then the options that name one."""

from __future__ import annotations

import logging
from argparse import Namespace
from dataclasses import fields

from ..errors import PROGRAM, InputError
from ..io.settings_file import parse_assignments, read_settings
from ..process import prepare_process
from ..settings import Settings

SHORTHANDS = ("method", "model", "threads", "min_score", "hfov_deg")


def start_logging() -> None:
    """Warnings and errors go to standard error, after the program's name."""
    logging.basicConfig(format=f"{PROGRAM}: %(message)s")


def settings_of(options: Namespace) -> Settings:
    """The settings that the options ask for. OpenCV is told to use as many threads as the networks."""
    typed = parse_assignments(options.set)
    values = (read_settings(options.settings) if options.settings else {}) | typed
    values |= {name: value for name in SHORTHANDS if (value := getattr(options, name, None)) is not None}
    settings = Settings().updated(values)
    for declared in fields(settings):
        if declared.name in typed and (method := declared.metadata["method"]) not in (None, settings.method):
            raise InputError(f"setting {declared.name} has no effect without --method {method}")
    prepare_process(settings.threads)
    return settings
