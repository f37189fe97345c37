"""The `flying-object-detector` command. Each subcommand is imported only when it runs, to start quickly."""

from __future__ import annotations

import argparse
import importlib
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ..errors import BAD_INPUT, INTERRUPTED, PROGRAM, InputError, needs, one_line
from ..settings import DEFAULT, METHODS
from .options import start_logging


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: error: {message}\n")


def _add_settings(command: argparse.ArgumentParser) -> None:
    command.add_argument("--method", type=str.lower, choices=METHODS, help="the detection method")
    command.add_argument("--model", metavar="DIR", help="a model folder written by train")
    command.add_argument("--threads", type=int, metavar="N", help="threads for each network and for OpenCV (1)")
    command.add_argument("--settings", type=Path, metavar="FILE", help="a YAML file of settings")
    command.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="one setting; may be repeated"
    )


def parser() -> argparse.ArgumentParser:
    """Every subcommand and option."""
    top = _Parser(prog=PROGRAM, description="Spot drones, aircraft and birds from one moving camera.")
    commands = top.add_subparsers(dest="command", required=True)

    demo = commands.add_parser("demo", help="run the ROS nodes on a generated flight")
    demo.add_argument("--out", type=Path, default=Path("demo_output"), metavar="DIR", help="where to leave the results")
    demo.add_argument("--seconds", type=float, default=8.0, help="the flight's length (8)")

    detect = commands.add_parser("detect", help="find flying objects in videos, image folders and bags")
    detect.add_argument("inputs", type=Path, nargs="+", metavar="INPUT")
    detect.add_argument("--mot", type=Path, metavar="DIR", help="write DIR/<input stem>.txt in MOTChallenge text")
    detect.add_argument("--jsonl", type=Path, metavar="FILE", help="write one JSON object a frame")
    detect.add_argument(
        "--video", type=Path, metavar="PATH", help="write an annotated video; a folder for several inputs"
    )
    detect.add_argument("--bag", type=Path, metavar="DIR", help="write DIR/<input stem>, a ROS 2 bag of the detections")
    detect.add_argument("--trajectory", type=Path, metavar="DIR", help="plot DIR/<input stem>.png, each track in 3D")
    detect.add_argument("--size-m", type=float, metavar="S", help="the targets' true size, for --trajectory")
    detect.add_argument("--jobs", type=int, metavar="N", help="most inputs processed at once (one for each core)")
    detect.add_argument("--min-score", type=float, metavar="S", help="hide unconfirmed detections below this score")
    detect.add_argument("--hfov-deg", type=float, metavar="D", help="horizontal field of view, for angles and range")
    detect.add_argument("--fps", type=float, metavar="F", help="frame rate of an image folder (30); retimes a video")
    detect.add_argument("--topic", help="the image topic of a bag that has several")
    _add_settings(detect)

    evaluate = commands.add_parser("evaluate", help="score results against labels")
    evaluate.add_argument("labels", type=Path, metavar="LABEL_DIR", help="clips, with their labels beside them")
    evaluate.add_argument("results", type=Path, metavar="RESULT_DIR", help="what detect --mot wrote")
    evaluate.add_argument("--report", type=Path, metavar="FILE", help="also write an HTML report")

    train = commands.add_parser("train", help="fine-tune the models on a folder of clips, or rebuild them")
    train.add_argument(
        "clips", type=Path, metavar="CLIP_DIR", help="clips; one without labels holds nothing that flies"
    )
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model folder to write, or to resume")
    start = train.add_mutually_exclusive_group()
    start.add_argument("--model", default="", metavar="DIR", help="start from this folder, not from the shipped models")
    start.add_argument("--from-scratch", action="store_true", help="start from random weights; needs --scenes")
    train.add_argument("--scenes", type=Path, metavar="DIR", help="photographs with scene labels")
    train.add_argument(
        "--backgrounds", type=Path, nargs="+", default=[], metavar="DIR", help="more photographs in which nothing flies"
    )
    train.add_argument("--loose-boxes", action="store_true", help="the labels are larger than their objects")
    train.add_argument(
        "--effort", type=float, default=1.0, metavar="X", help="multiply the data and the steps by this (1)"
    )
    train.add_argument("--method", type=str.lower, choices=METHODS, default=DEFAULT, help="whose models to train")
    train.add_argument("--seed", type=int, default=0)
    train.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")

    benchmark = commands.add_parser("benchmark", help="time the detector, or test its warnings, on this machine")
    benchmark.add_argument("inputs", type=Path, nargs="*", metavar="INPUT", help="footage; a generated flight if none")
    benchmark.add_argument("--size", metavar="WxH,...", help="resize the footage to each of these (640x480 to 4K)")
    benchmark.add_argument("--targets", type=int, default=0, metavar="N", help="add N aircraft to the footage")
    benchmark.add_argument("--frames", type=int, default=150, metavar="N", help="frames taken from each input (150)")
    kind = benchmark.add_mutually_exclusive_group()
    kind.add_argument("--peer", type=Path, metavar="FILE", help="also time this ONNX detector")
    kind.add_argument("--nodes", type=float, metavar="HZ", help="feed the ROS nodes at this rate instead")
    kind.add_argument(
        "--encounters", type=int, metavar="N", help="fly N encounters over the inputs' backgrounds instead"
    )
    benchmark.add_argument("--composed", action="store_true", help="with --nodes, the composed node")
    benchmark.add_argument("--seconds", type=float, default=20.0, help="how long to feed the nodes (20)")
    benchmark.add_argument("--seed", type=int, default=0, help="of the encounters")
    _add_settings(benchmark)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    options = parser().parse_args(arguments)
    start_logging()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that files are closed, and workers ended
    try:
        return int(importlib.import_module(f".{options.command}", __package__).run(options))
    except KeyboardInterrupt:
        return INTERRUPTED
    except (InputError, OSError) as error:
        problem = one_line(error)
    except ModuleNotFoundError as error:
        problem = f"{options.command} {needs(error)}"
    print(f"{PROGRAM}: error: {problem}", file=sys.stderr)
    return BAD_INPUT
