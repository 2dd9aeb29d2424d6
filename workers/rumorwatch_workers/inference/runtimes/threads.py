"""How many cores there are, the threads that text runs on, and the low-priority ones of images."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
IMAGE_NICENESS = 10

text_comes_first = threading.Event()
"""Set before the image models load, by a process in which first verdicts are waited for."""

_text_threads = ThreadPoolExecutor(CORES, "text") if CORES > 1 else None

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """In their order. For work that is mostly a network's, and that does not call this itself."""
    return list((_text_threads.map if _text_threads and len(items) > 1 else map)(work, items))


def use_text_threads(count: int) -> None:
    """For a process that shares the cores with others of its kind."""
    global _text_threads
    _text_threads = ThreadPoolExecutor(count, "text") if count > 1 else None


def image_threads(count: int, name: str) -> ThreadPoolExecutor:
    def give_way() -> None:
        # Only Linux gives each thread a priority of its own.
        if text_comes_first.is_set() and sys.platform == "linux":
            current = os.getpriority(os.PRIO_PROCESS, 0)
            os.setpriority(os.PRIO_PROCESS, 0, max(current, IMAGE_NICENESS))

    return ThreadPoolExecutor(count, name, give_way)
