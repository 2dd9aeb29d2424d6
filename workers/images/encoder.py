"""ResNet-50 (He et al., 2016) without torch: an ONNX graph filled from timm's weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
import onnx
from safetensors.numpy import load_file

from workers import hub
from workers.network import Array, Network

NAME = "resnet50"
REPOSITORY = "timm/resnet50.a1_in1k"
REVISION = "767268603ca0cb0bfe326fa87277f19c419566ef"
WEIGHTS = "model.safetensors"

SIDE = 224
MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
STD = np.array([0.229, 0.224, 0.225], np.float32) * 255


class Encoder(Protocol):
    def encode(self, images: Sequence[Array]) -> list[Array]:
        """For each RGB image, its (49, 2048) float16 regions: a 7 by 7 grid, row by row."""


def download_weights() -> Path:
    return hub.download(REPOSITORY, WEIGHTS, REVISION)


def prepare(image: Array) -> Array:
    """Squeeze, never crop, so that the grid of regions covers the whole image."""
    square = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(((square - MEAN) / STD).transpose(2, 0, 1), np.float32)


class ResNet50:
    def __init__(self, weights: Path) -> None:
        self._network = Network(_ResNetGraph(load_file(weights)).build().SerializeToString())

    def encode(self, images: Sequence[Array]) -> list[Array]:
        outputs = self._network([prepare(image) for image in images])
        return [maps.reshape(len(maps), -1).T.astype(np.float16, order="C") for (maps,) in outputs]


class _ResNetGraph:
    def __init__(self, weights: dict[str, Array]) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def build(self) -> onnx.ModelProto:
        flow = self._add("Relu", self._convolve("image", "conv1", "bn1", stride=2))
        flow = self._add("MaxPool", flow, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage, depth in enumerate((3, 4, 6, 3), start=1):
            for index in range(depth):
                stride = 2 if stage > 1 and index == 0 else 1
                flow = self._bottleneck(flow, f"layer{stage}.{index}", stride)
        describe, real = onnx.helper.make_tensor_value_info, onnx.TensorProto.FLOAT
        graph = onnx.helper.make_graph(
            self._nodes,
            NAME,
            [describe("image", real, ["batch", 3, SIDE, SIDE])],
            [describe(flow, real, ["batch", 2048, 7, 7])],
            self._constants,
        )
        opsets = [onnx.helper.make_opsetid("", 17)]
        return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _bottleneck(self, source: str, name: str, stride: int) -> str:
        flow = self._add("Relu", self._convolve(source, f"{name}.conv1", f"{name}.bn1"))
        flow = self._add("Relu", self._convolve(flow, f"{name}.conv2", f"{name}.bn2", stride))
        flow = self._convolve(flow, f"{name}.conv3", f"{name}.bn3")
        if f"{name}.downsample.0.weight" in self._weights:
            source = self._convolve(source, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self._add("Relu", self._add("Add", flow, source))

    def _convolve(self, source: str, conv: str, norm: str, stride: int = 1) -> str:
        """A convolution with its batch normalization folded in."""
        gain, shift, mean, variance = (
            self._weights[f"{norm}.{part}"]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + 1e-5)
        kernel = self._weights[f"{conv}.weight"] * gain[:, None, None, None]
        self._constants.append(onnx.numpy_helper.from_array(kernel, conv))
        self._constants.append(onnx.numpy_helper.from_array(shift - mean * gain, norm))
        pads = [kernel.shape[-1] // 2] * 4
        return self._add("Conv", source, conv, norm, strides=[stride] * 2, pads=pads)

    def _add(self, operator: str, *inputs: str, **attributes: list[int]) -> str:
        node = onnx.helper.make_node(operator, inputs, [f"step{len(self._nodes)}"])
        node.attribute.extend(onnx.helper.make_attribute(*item) for item in attributes.items())
        self._nodes.append(node)
        return str(node.output[0])
