"""Image networks on ONNX Runtime's CUDA provider, in half precision and in batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import onnx
import onnxruntime
from onnxruntime.transformers import float16

from workers.network import CUDA, Array

# Bounds the memory of one call, whatever the number of inputs.
MAX_BATCH_VALUES = 32_000_000
# In half precision, sums of squares overflow, and shares of 18,000 classes vanish.
FULL_PRECISION = [*float16.DEFAULT_OP_BLOCK_LIST, "Pow", "ReduceMean", "Softmax", "Sqrt"]
# The default search would benchmark every convolution again for each new image size.
PROVIDER = (CUDA, {"cudnn_conv_algo_search": "HEURISTIC"})


class CudaNetwork:
    """Inputs of one shape make a batch. Inputs and outputs stay float32."""

    def __init__(self, graph: bytes) -> None:
        halved = float16.convert_float_to_float16(
            onnx.load_from_string(graph), keep_io_types=True, op_block_list=FULL_PRECISION
        )
        self._session = onnxruntime.InferenceSession(
            halved.SerializeToString(), providers=[PROVIDER]
        )
        self._input = self._session.get_inputs()[0].name

    def __call__(self, inputs: Sequence[Array]) -> list[list[Array]]:
        results = {}
        for batch in _batches(inputs):
            outputs = self._session.run(None, {self._input: np.stack([inputs[i] for i in batch])})
            for row, index in enumerate(batch):
                results[index] = [output[row] for output in outputs]
        return [results[index] for index in range(len(inputs))]


def _batches(inputs: Sequence[Array]) -> Iterator[list[int]]:
    by_shape = defaultdict(list)
    for index, tensor in enumerate(inputs):
        by_shape[tensor.shape].append(index)
    for indices in by_shape.values():
        size = max(1, MAX_BATCH_VALUES // inputs[indices[0]].size)
        yield from (indices[start : start + size] for start in range(0, len(indices), size))
