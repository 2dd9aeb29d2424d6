"""Runs ONNX graphs: image networks on the fastest device at hand, classifiers on one core."""

import os
import sys
import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Array = NDArray[Any]

# Bounds the memory of one call to a GPU, whatever the number of inputs.
MAX_BATCH_VALUES = 32_000_000

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# Shared by all networks, so that the memory for their working tensors grows with cores alone.
_RUNNERS = ThreadPoolExecutor(CORES, "network")


@cache
def _openvino() -> Any:
    # Importing OpenVINO reports usage to Intel unless its telemetry package cannot be imported.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino.Core()


def small_graph(path: Path) -> onnxruntime.InferenceSession:
    """For a graph too small to share out between cores. Threads may share it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # On a CPU the fused operator is three times as slow as the two that it replaces.
    unwanted = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(
        path, options, ["CPUExecutionProvider"], disabled_optimizers=unwanted
    )


class Network:
    """A graph with one input. Safe to call from several threads; blocks."""

    def __init__(self, graph: bytes) -> None:
        self._cuda = None
        if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
            # The default search would benchmark every convolution again for each new image size.
            cuda = ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC"})
            self._cuda = onnxruntime.InferenceSession(graph, providers=[cuda])
        else:
            self._thread = threading.local()
            self._cpu = _openvino().compile_model(
                _openvino().read_model(graph),
                "CPU",
                {"PERFORMANCE_HINT": "THROUGHPUT", "ENABLE_CPU_PINNING": False},
            )

    def __call__(self, inputs: Sequence[Array]) -> list[list[Array]]:
        """Return each input's outputs, without the batch axis.

        Nothing is padded to fit its neighbours, so a result does not depend on its batch.
        """
        results: list[list[Array]] = [[] for _ in inputs]
        batches = self._batches(inputs)
        runs = _RUNNERS.map(lambda batch: self._run(np.stack([inputs[i] for i in batch])), batches)
        for batch, outputs in zip(batches, runs, strict=True):
            for row, index in enumerate(batch):
                results[index] = [output[row] for output in outputs]
        return results

    def _batches(self, inputs: Sequence[Array]) -> list[list[int]]:
        if self._cuda is None:
            # A CPU gains nothing from batches, and each new batch shape costs it a set-up.
            return [[index] for index in range(len(inputs))]
        by_shape = defaultdict(list)
        for index, tensor in enumerate(inputs):
            by_shape[tensor.shape].append(index)
        batches: list[list[int]] = []
        for indices in by_shape.values():
            size = max(1, MAX_BATCH_VALUES // inputs[indices[0]].size)
            batches += [indices[start : start + size] for start in range(0, len(indices), size)]
        return batches

    def _run(self, batch: Array) -> list[Array]:
        if self._cuda is not None:
            return list(self._cuda.run(None, {self._cuda.get_inputs()[0].name: batch}))
        if not hasattr(self._thread, "request"):
            self._thread.request = self._cpu.create_infer_request()
        return list(self._thread.request.infer([batch], share_inputs=True).to_tuple())
