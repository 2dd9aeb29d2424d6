"""How many cores there are, the threads that text runs on, and the low-priority ones of images."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
IMAGE_NICENESS = 10
# One more than the cores, so that one can be decoded while the others are in a network.
IMAGES_AT_A_TIME = CORES + 1

text_comes_first = threading.Event()
"""Set before the image models load, by a process in which first verdicts are waited for."""

_TEXT_THREADS, _helpers = ThreadPoolExecutor(CORES, "text"), CORES - 1

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """In their order. For work that is mostly a network's.

    The caller works too, so it never waits behind another thread's batch.
    """
    waiting, results = deque(enumerate(items)), {}

    def drain() -> None:
        while waiting:
            try:
                place, item = waiting.popleft()
            except IndexError:  # Another thread took the last.
                return
            results[place] = work(item)

    helpers = [_TEXT_THREADS.submit(drain) for _ in range(min(_helpers, len(items) - 1))]
    try:
        drain()
    finally:
        waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[place] for place in range(len(items))]


def use_text_threads(count: int) -> None:
    """For a process that shares the cores with others of its kind."""
    global _helpers
    _helpers = count - 1


def image_threads(count: int, name: str) -> ThreadPoolExecutor:
    def give_way() -> None:
        # Only Linux gives each thread a priority of its own.
        if text_comes_first.is_set() and sys.platform == "linux":
            current = os.getpriority(os.PRIO_PROCESS, 0)
            os.setpriority(os.PRIO_PROCESS, 0, max(current, IMAGE_NICENESS))

    return ThreadPoolExecutor(count, name, give_way)
