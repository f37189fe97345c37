"""Spreading independent jobs over the cores."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from .process import prepare_process

Job = TypeVar("Job")
Done = TypeVar("Done")

_worker: dict[str, Any] = {}


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(work: Callable[[Job], Done], jobs: Sequence[Job], threads: int = 1, most: int = 1024) -> Generator[Done]:
    """Each job's result, in order. `work` is sent once to each of at `most` so many processes."""
    count = min(cores() // threads, len(jobs), most)
    if count < 2:
        yield from map(work, jobs)
        return
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start, (work, threads)) as pool:
        try:
            yield from pool.map(_run, jobs)
        except BrokenProcessPool as error:
            raise ChildProcessError("a worker process died, perhaps for want of memory") from error
        except BaseException:
            for process in set(multiprocessing.active_children()) - others:
                process.terminate()
            raise


def _start(work: Callable[[Any], Any], threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and ends its workers once
    prepare_process(threads)
    _worker["work"] = work


def _run(job: Any) -> Any:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the job closes its files
    try:
        return _worker["work"](job)
    except KeyboardInterrupt:
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
