"""ONNX Runtime sessions for the classifiers' graphs."""

from pathlib import Path

import onnxruntime

CUDA = "CUDAExecutionProvider"


def small_graph(graph: Path | bytes) -> onnxruntime.InferenceSession:
    """For a graph too small to share out between cores. Threads may share it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # On a CPU the fused operator is three times as slow as the two that it replaces.
    unwanted = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(
        graph, options, ["CPUExecutionProvider"], disabled_optimizers=unwanted
    )
