"""Serves MSRD's locator and recognizer, the engine that ships with rumorwatch."""

import math
import re
from pathlib import Path

import cv2
import numpy as np
import onnx

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.ocr.columns import set_in_rows
from rumorwatch_workers.inference.ocr.engine import (
    CtcRecognizer,
    MapLocator,
    normalized,
    padding_for,
)
from rumorwatch_workers.inference.ocr.lines import clockwise, grow, quad_size, resize, shared_area
from rumorwatch_workers.inference.ocr.spelling import Speller
from rumorwatch_workers.inference.runtimes.loading import load_network

STRIDE = 4
TEXT_PROBABILITY = 0.4
LINE_PROBABILITY = 0.6
# Boxes that share more than this of the smaller one's area are one line.
MAX_OVERLAP = 0.6
# Room around the ink, as a share of its thickness, for descenders and accents.
MARGIN = 0.07

LINE_HEIGHT = 32
FRAME_WIDTH = 4
MAX_LINE_WIDTH = 6400
SURE_FRAME = 0.97
PAIRS_FILE = "msrd-pairs.safetensors"
# Two bare strokes can span five frames, which the network then surely reads as three letters.
_THIRD_L = re.compile(r"(?<=[aeiouyAEIOU]ll)l(?!l)")


def page_tensor(image: Array) -> Array:
    return normalized(image, (124, 116, 104), 58)


def standardized(grey: Array) -> Array:
    """Zero mean and near unit contrast, whatever the ink and the paper."""
    mean, spread = cv2.meanStdDev(grey)
    return np.asarray((grey - np.float32(mean.item())) / np.float32(spread.item() + 2))


def line_grey(line: Array) -> Array:
    """Project colours on the axis of their greatest variance: red on green keeps its contrast."""
    colours = line.reshape(-1, 3).astype(np.float32)
    axis = cv2.PCACompute(colours[::3], np.empty(0), maxComponents=1)[1][0]
    weights = axis * np.float32(np.copysign(3**-0.5, axis.sum()))
    return np.asarray(cv2.transform(colours.reshape(line.shape), weights[None]))


class MsrdLocator(MapLocator):
    stride = STRIDE
    short_side = (384, 1088)
    max_enlargement = 2

    def __init__(self, graph: Path) -> None:
        super().__init__(load_network(graph.read_bytes()))

    def prepare(self, image: Array) -> Array:
        return page_tensor(image)

    def trace(self, maps: Array) -> list[Array]:
        return trace_quads(maps)


def trace_quads(maps: Array) -> list[Array]:
    """Let each connected run of text pixels vote on one quad, then suppress overlaps."""
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(
        (maps[0] > TEXT_PROBABILITY).astype(np.uint8), connectivity=4
    )
    candidates = []
    for label in range(1, count):
        left, top, width, height, area = boxes[label]
        if area < 2:
            continue
        rows, columns = np.nonzero(labels[top : top + height, left : left + width] == label)
        votes = maps[:, rows + top, columns + left]
        if votes[0].mean() >= LINE_PROBABILITY:
            centres = (np.stack([columns + left, rows + top], axis=1) + 0.5) * STRIDE
            quad = _elect(centres, votes[1:].T.reshape(-1, 4, 2), votes[0])
            if min(quad_size(quad)) >= 4:
                candidates.append((float(votes[0].sum()), quad))
    return _suppress([quad for _, quad in sorted(candidates, key=lambda pair: -pair[0])])


def _elect(centres: Array, offsets: Array, probability: Array) -> Array:
    """Each end of a line is placed by the pixels at that end, so a long line stays whole."""
    reach = np.linalg.norm(offsets[:, 3] - offsets[:, 0], axis=1).min() / 4 + STRIDE / 2
    reach = min(reach, np.linalg.norm(offsets[:, 1] - offsets[:, 0], axis=1).min() / 4 + STRIDE / 2)
    rough = clockwise(cv2.boxPoints(cv2.minAreaRect(centres.astype(np.float32))))
    if min(quad_size(rough)) < 1:  # One row or column of pixels has no four corners to order.
        low, high = centres.min(axis=0), centres.max(axis=0)
        rough = np.array([low, (high[0], low[1]), high, (low[0], high[1])])
    distances = np.linalg.norm(centres[:, None] - rough, axis=2)  # (pixels, corners)
    weights = probability[:, None] * np.exp((distances.min(axis=0) - distances) / reach)
    corners = ((centres[:, None] + offsets) * weights[..., None]).sum(0) / weights.sum(0)[:, None]
    quad = _box_around(corners, centres, probability)
    margin = MARGIN * min(quad_size(quad))
    # Whole pixels, so that rounding errors, which differ between machines, cannot change a crop.
    return grow(quad, margin, margin).round()


def _box_around(corners: Array, centres: Array, probability: Array) -> Array:
    """A long line's slope comes from all its pixels. Its corners see only their own letters."""
    box = clockwise(cv2.boxPoints(cv2.minAreaRect(corners.astype(np.float32))))
    if max(quad_size(box)) < 5 * min(quad_size(box)):
        return box
    (xx, xy), (_, yy) = np.cov(centres.T, aweights=probability, ddof=0)
    slope = math.atan2(2 * xy, xx - yy) / 2
    turn = np.array([[math.cos(slope), -math.sin(slope)], [math.sin(slope), math.cos(slope)]])
    (left, top), (right, bottom) = (corners @ turn).min(axis=0), (corners @ turn).max(axis=0)
    return clockwise(
        np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) @ turn.T
    )


def _suppress(quads: list[Array]) -> list[Array]:
    """Non-maximum suppression. The quads come best first."""
    bounds = np.array([[*quad.min(axis=0), *quad.max(axis=0)] for quad in quads])
    is_kept = np.zeros(len(quads), bool)
    for index, quad in enumerate(quads):
        near = (bounds[:, :2] < bounds[index, 2:]) & (bounds[:, 2:] > bounds[index, :2])
        is_kept[index] = all(
            shared_area(quad, quads[other])
            <= MAX_OVERLAP * min(cv2.contourArea(quad), cv2.contourArea(quads[other]))
            for other in np.flatnonzero(is_kept & near.all(axis=1))
        )
    return [quads[index] for index in np.flatnonzero(is_kept)]


class MsrdRecognizer(CtcRecognizer):
    min_confidence = 0.6

    def __init__(self, graph: Path) -> None:
        model = onnx.load(graph)
        alphabet = next(entry.value for entry in model.metadata_props if entry.key == "alphabet")
        super().__init__(load_network(model.SerializeToString()), alphabet)
        self._speller = Speller(graph.with_name(PAIRS_FILE))

    def decode(self, classes: Array, probabilities: Array) -> tuple[str, float]:
        """Each frame has its few best classes. Confidence rests on the pixels alone."""
        return super().decode(classes[:, 0], probabilities[:, 0])

    def respelled(self, text: str, classes: Array, probabilities: Array) -> str:
        if probabilities[:, 0].min() < SURE_FRAME:
            spelling = self._speller.best(classes, probabilities)
            text = "".join(self._symbols[label] for label in spelling).strip()
        return _THIRD_L.sub("", text)

    def prepare(self, line: Array) -> Array:
        width = min(round(LINE_HEIGHT * line.shape[1] / line.shape[0]), MAX_LINE_WIDTH)
        grey = standardized(line_grey(resize(np.ascontiguousarray(line), width, LINE_HEIGHT)))
        after = 4 + padding_for(grey.shape[1] + 8)
        return np.pad(grey, ((0, 0), (4, after)))[None].astype(np.float32)

    def frames_of(self, tensor: Array) -> int:
        """Training never scores frames deep in the padding, so the network may babble there."""
        inked = np.flatnonzero(tensor.any(axis=(0, 1)))
        return int(inked.max(initial=0)) // FRAME_WIDTH + 2

    def laid_flat(self, column: Array) -> list[Array]:
        grey = line_grey(np.ascontiguousarray(column))
        return [np.rot90(column), np.rot90(column, -1), *set_in_rows(column, grey)]
