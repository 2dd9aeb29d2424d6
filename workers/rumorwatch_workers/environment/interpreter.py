"""Settings of Python itself, for the command and the processes that it starts."""

import ctypes
import gc
import sys

M_MMAP_THRESHOLD = -3


def tune_interpreter() -> None:
    # A batch makes a million small objects and few cycles. Python would look after every 700.
    gc.set_threshold(100_000)
    # A batch of text wants the interpreter back after each query and each network, and by default
    # would wait 5 ms every time for a thread that is grouping stories.
    sys.setswitchinterval(0.0003)
    if sys.platform == "linux":  # Or each thread's heap keeps the largest image that it has held.
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 2**21)
