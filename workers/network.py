"""Runs ONNX graphs: image networks on the fastest device at hand, classifiers on one core."""

import logging
import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import onnxruntime
from numpy.typing import NDArray

log = logging.getLogger(__name__)

Array = NDArray[Any]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CUDA = "CUDAExecutionProvider"
IMAGE_NICENESS = 10
SIDE_STEP = 32
"""Those sides of an input that may vary must be multiples of this."""

text_comes_first = threading.Event()
"""Set before the image models load, by a process in which first verdicts are waited for."""


class Network(Protocol):
    """A graph with one input. Safe to call from several threads; blocks."""

    def __call__(self, inputs: Sequence[Array]) -> list[list[Array]]:
        """Return each input's outputs, without the batch axis.

        Outputs may run on past the input's end, over padding. Otherwise a result depends neither
        on that padding nor on its batch.
        """


@cache
def has_cuda() -> bool:
    """The GPU build of ONNX Runtime lists CUDA on a machine without one too."""
    if CUDA not in onnxruntime.get_available_providers():
        return False
    try:
        onnxruntime.OrtValue.ortvalue_from_shape_and_type([1], np.float32, "cuda")
    except Exception as error:  # ONNX Runtime's errors share no base class.
        log.warning("Images are analysed on the processor, since CUDA did not start: %s", error)
        return False
    return True


def load_network(graph: bytes) -> Network:
    if has_cuda():
        from workers.runtimes.cuda import CudaNetwork

        return CudaNetwork(graph)
    from workers.runtimes.cpu import CpuNetwork

    return CpuNetwork(graph)


def image_threads(count: int, name: str) -> ThreadPoolExecutor:
    def give_way() -> None:
        # Only Linux gives each thread a priority of its own.
        if text_comes_first.is_set() and sys.platform == "linux":
            own = os.getpriority(os.PRIO_PROCESS, 0)
            os.setpriority(os.PRIO_PROCESS, 0, max(own, IMAGE_NICENESS))

    return ThreadPoolExecutor(count, name, give_way)


def small_graph(path: Path) -> onnxruntime.InferenceSession:
    """For a graph too small to share out between cores. Threads may share it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # On a CPU the fused operator is three times as slow as the two that it replaces.
    unwanted = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(
        path, options, ["CPUExecutionProvider"], disabled_optimizers=unwanted
    )
