"""Image networks on OpenVINO, in bfloat16 where the processor has it."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import openvino

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.runtimes.threads import CORES

# Its first call builds a table, and two threads that make that call together can deadlock.
openvino.Type.f32.to_dtype()

_CORE = openvino.Core()
_OPTIONS = {"PERFORMANCE_HINT": "THROUGHPUT", "ENABLE_CPU_PINNING": False}
# Shared by all networks, so that the memory for their working tensors grows with cores alone.
_RUNNERS = ThreadPoolExecutor(CORES, "network")


class CpuNetwork:
    """An input to a core. A CPU gains nothing from batches, and each new shape costs a set-up."""

    def __init__(self, graph: bytes) -> None:
        self._thread = threading.local()
        model, options = _CORE.read_model(graph), dict(_OPTIONS)
        if model.input().partial_shape[2].is_dynamic:
            # A page's size seldom comes twice, and kernels kept for each would fill a gigabyte.
            options["CPU_RUNTIME_CACHE_CAPACITY"] = 0
        self._compiled = _CORE.compile_model(model, "CPU", options)

    def __call__(self, inputs: Sequence[Array]) -> list[list[Array]]:
        # A change of shape costs as much as a short line does.
        order = sorted(range(len(inputs)), key=lambda place: inputs[place].shape, reverse=True)
        runs = {place: _RUNNERS.submit(self._run, inputs[place]) for place in order}
        return [runs[place].result() for place in range(len(inputs))]

    def _run(self, tensor: Array) -> list[Array]:
        if not hasattr(self._thread, "request"):
            self._thread.request = self._compiled.create_infer_request()
        outputs = self._thread.request.infer([tensor[None]], share_inputs=True)
        return [output[0] for output in outputs.to_tuple()]
