"""Measures everything in docs/published.md: python -m benchmarks.study VAL_FOLDER OUT_FOLDER [PART...]

It leaves each part's tables and plot in the output folder. A measurement that is there already is not made again,
so give other weights or changed code a new folder.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from flying_object_detector.process import prepare_process

from . import ablations, centring, cubes, ground
from .lab import Lab

PARTS = {"centring": centring.report, "cubes": cubes.report, "ground": ground.report, "ablations": ablations.report}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("val", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; all if none")
    parser.add_argument("--model", default="", help="a model folder, in place of the shipped one")
    options = parser.parse_args()
    if not (options.val / "pasted").is_dir() or set(options.parts) - set(PARTS):
        parser.error(f"give the folder that holds the validation sets, and parts from {', '.join(PARTS)}")
    prepare_process(1)
    options.out.mkdir(parents=True, exist_ok=True)
    for part in options.parts or PARTS:
        text = PARTS[part](Lab(options.val, options.out, options.model))
        (options.out / f"{part}.md").write_text(text, "utf-8")
        print(text)
