"""PaddlePaddle's PP-OCR: a DB (differentiable binarization) locator and a CTC recognizer."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnx
import yaml

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.errors import SetupError
from rumorwatch_workers.inference import hub
from rumorwatch_workers.inference.ocr.engine import (
    CtcRecognizer,
    MapLocator,
    normalized,
    padding_for,
)
from rumorwatch_workers.inference.ocr.lines import clockwise, grow, resize
from rumorwatch_workers.inference.runtimes.loading import load_network

LOCATOR = "PaddlePaddle/PP-OCRv6_small_det_onnx"
LOCATOR_REVISION = "28fe5895c24fd108c19eb3e8479f4ab385fbfc62"
RECOGNIZER = "PaddlePaddle/PP-OCRv6_small_rec_onnx"
RECOGNIZER_REVISION = "b8f84f0b80c529de40b4fbb3544b84fa7233a513"

TEXT_PROBABILITY = 0.3
BOX_PROBABILITY = 0.5
UNCLIP_RATIO = 1.6

LINE_HEIGHT = 48
FRAME_WIDTH = 8
MAX_LINE_WIDTH = 4800


@dataclass(frozen=True)
class PpocrFiles:
    locator: Path
    recognizer: Path

    @classmethod
    def from_hub(cls) -> "PpocrFiles":
        locator = hub.download(LOCATOR, "inference.onnx", LOCATOR_REVISION)
        hub.download(RECOGNIZER, "inference.yml", RECOGNIZER_REVISION)
        return cls(locator, hub.download(RECOGNIZER, "inference.onnx", RECOGNIZER_REVISION))

    @classmethod
    def from_folder(cls, folder: Path) -> "PpocrFiles":
        """Find the graphs by `det` and `rec` in their own or their subfolders' names."""
        graphs = sorted([*folder.glob("*.onnx"), *folder.glob("*/*.onnx")])

        def only(word: str) -> Path:
            named = [path for path in graphs if word in str(path.relative_to(folder)).lower()]
            if len(named) != 1:
                raise SetupError(
                    f"{folder} must hold one .onnx file with '{word}' in its name or its "
                    f"subfolder's, and holds {len(named)}"
                )
            return named[0]

        return cls(only("det"), only("rec"))


def _signed_bgr(image: Array) -> Array:
    return normalized(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), (127.5,) * 3, 127.5)


class PpocrLocator(MapLocator):
    stride = 1
    short_side = (32, 960)
    max_enlargement = 4

    def __init__(self, graph: Path) -> None:
        super().__init__(load_network(graph.read_bytes()))

    def prepare(self, image: Array) -> Array:
        return _signed_bgr(image)

    def trace(self, maps: Array) -> list[Array]:
        probability = maps[0]
        is_text = (probability > TEXT_PROBABILITY).astype(np.uint8)
        is_text = cv2.dilate(is_text, np.ones((2, 2), np.uint8))
        quads = []
        for outline in cv2.findContours(is_text, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0][::-1]:
            rectangle = cv2.minAreaRect(outline)
            width, height = rectangle[1]
            if min(width, height) >= 3 and _mean_inside(probability, outline) >= BOX_PROBABILITY:
                # DB marks a shrunken core of each line. This undoes the shrinking.
                margin = UNCLIP_RATIO * width * height / (2 * (width + height))
                quads.append(grow(clockwise(cv2.boxPoints(rectangle)), margin, margin))
        return quads


def _mean_inside(values: Array, outline: Array) -> float:
    left, top, width, height = cv2.boundingRect(outline)
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [outline], (1,), offset=(-left, -top))
    return float(cv2.mean(values[top : top + height, left : left + width], mask)[0])


class PpocrRecognizer(CtcRecognizer):
    min_confidence = 0.5

    def __init__(self, graph: Path) -> None:
        model = onnx.load(graph)
        alphabet = [*_alphabet(model, graph), " "]
        super().__init__(load_network(_with_best_class(model).SerializeToString()), alphabet)

    def prepare(self, line: Array) -> Array:
        width = min(round(LINE_HEIGHT * line.shape[1] / line.shape[0]), MAX_LINE_WIDTH)
        tensor = _signed_bgr(resize(np.ascontiguousarray(line), width, LINE_HEIGHT))
        return np.pad(tensor, ((0, 0), (0, 0), (0, 8 + padding_for(tensor.shape[2] + 8))))

    def frames_of(self, tensor: Array) -> int:
        return int(tensor.shape[2]) // FRAME_WIDTH


def _alphabet(model: onnx.ModelProto, graph: Path) -> list[str]:
    """PaddlePaddle lists the characters beside the graph; converted copies carry them inside."""
    for entry in model.metadata_props:
        if entry.key == "character":
            return str(entry.value).removesuffix("\n").split("\n")
    description = graph.with_name("inference.yml")
    if not description.is_file():
        raise SetupError(f"{graph} needs its inference.yml beside it, for the list of characters")
    symbols = yaml.safe_load(description.read_bytes())["PostProcess"]["character_dict"]
    return [str(symbol) for symbol in symbols]


def _with_best_class(model: onnx.ModelProto) -> onnx.ModelProto:
    """Return two numbers a frame from the graph, where it gave 18,710."""
    make, graph = onnx.helper, model.graph
    scores = graph.output.pop().name
    graph.initializer.append(onnx.numpy_helper.from_array(np.array([1]), "best_count"))
    graph.initializer.append(onnx.numpy_helper.from_array(np.array([0, -1]), "best_shape"))
    graph.node.extend(
        [
            make.make_node("TopK", [scores, "best_count"], ["top_score", "top_class"], axis=2),
            make.make_node("Reshape", ["top_class", "best_shape"], ["best_class"]),
            make.make_node("Reshape", ["top_score", "best_shape"], ["best_score"]),
        ]
    )
    graph.output.append(make.make_tensor_value_info("best_class", onnx.TensorProto.INT64, None))
    graph.output.append(make.make_tensor_value_info("best_score", onnx.TensorProto.FLOAT, None))
    return model
