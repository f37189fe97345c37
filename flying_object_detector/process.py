"""Setting up a process of our own for work on images. The library alone changes nothing in its host's process."""

from __future__ import annotations

import ctypes
import platform

import cv2

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
KEPT_BYTES, LARGEST_KEPT_BLOCK_BYTES = 128 << 20, 32 << 20


def prepare_process(threads: int) -> None:
    """Give OpenCV this many threads, and keep freed memory for the next frame."""
    cv2.setNumThreads(threads)
    # glibc would hand each freed image back to the kernel, and faulting its pages in again costs more than copying it.
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK_BYTES)
        mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
