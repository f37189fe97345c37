"""`evaluate`: score results against labels."""

from __future__ import annotations

import json
from argparse import Namespace

from ..errors import InputError
from ..evaluation.clips import read_clips
from ..evaluation.metrics import figures


def run(options: Namespace) -> int:
    """Print the figures as one JSON object, and write the report if one is asked for."""
    if options.report and options.report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report takes an .html file to write, not {options.report}")
    clips = read_clips(options.labels, options.results)
    print(json.dumps(figures(clips)))
    if options.report:
        from ..evaluation.report import html_report  # loads the model runtime

        page = html_report(clips, f"{options.results.resolve().name} against {options.labels.resolve().name}")
        options.report.parent.mkdir(parents=True, exist_ok=True)
        options.report.write_text(page, "utf-8")
    return 0
