"""What every OCR engine shares: scaling and tiling for the locator, and CTC decoding."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Protocol

import cv2
import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.image_analysis import Line
from rumorwatch_workers.domain.limits import MAX_LINES_PER_IMAGE
from rumorwatch_workers.inference.ocr.lines import (
    VERTICAL_RATIO,
    crop,
    in_reading_order,
    quad_size,
    resize,
)
from rumorwatch_workers.inference.runtimes.network import SIDE_STEP, Network

TILE = 1536
TILE_MARGIN = 128
TILES_AT_A_TIME = 8
# The height of a line in pixels, how many such lines are tried, and the confidence that one needs.
SMALL_PRINT, SMALL_PRINT_TRIALS, HOPELESS = 11, 4, 0.45


class Locator(Protocol):
    def locate(self, images: Sequence[Array]) -> list[Array]:
        """For each RGB image, the quads of its lines: (lines, 4, 2) float32."""


class Recognizer(Protocol):
    def recognize(self, images: Sequence[Array], quads: Sequence[Array]) -> list[list[Line]]:
        """For each image, those of its quads that hold text, in reading order."""


def normalized(image: Array, means: Sequence[float], spread: float) -> Array:
    """(3, height, width) float32 from RGB pixels, in one pass over them."""
    tensor = np.empty((3, *image.shape[:2]), np.float32)
    for colour, mean, plane in zip(cv2.split(image), means, tensor, strict=True):
        cv2.LUT(colour, (np.arange(256, dtype=np.float32) - mean) / spread, plane)
    return tensor


class MapLocator(ABC):
    """A locator whose network draws maps of the image, from which quads are then traced."""

    stride: int
    """Image pixels to one pixel of the maps."""
    short_side: tuple[int, int]
    """Images are scaled until their shorter side lies in this range..."""
    max_enlargement: float
    """...but are enlarged by no more than this."""

    def __init__(self, network: Network) -> None:
        self._network = network

    @abstractmethod
    def prepare(self, image: Array) -> Array:
        """RGB pixels to the network's (channels, height, width) input."""

    @abstractmethod
    def trace(self, maps: Array) -> list[Array]:
        """The quads in (channels, height, width) maps, in the pixels of the network's input."""

    def locate(self, images: Sequence[Array]) -> list[Array]:
        scaled = [self._scale(image) for image in images]
        tiled = [_tiles(_pad(image)) for image in scaled]
        outputs = self._maps([tile for tiles in tiled for tile in tiles])
        found = []
        for image, small, tiles in zip(images, scaled, tiled, strict=True):
            maps = self._stitch([next(outputs) for _ in tiles], _long_axis(_pad_shape(small)))
            quads = np.array(self.trace(maps)[:MAX_LINES_PER_IMAGE]).reshape(-1, 4, 2)
            size = np.array(image.shape[1::-1])
            found.append((quads * size / small.shape[1::-1]).astype(np.float32))
        return found

    def _maps(self, tiles: list[Array]) -> Iterator[Array]:
        for start in range(0, len(tiles), TILES_AT_A_TIME):
            prepared = [self.prepare(tile) for tile in tiles[start : start + TILES_AT_A_TIME]]
            for tensor, (maps,) in zip(prepared, self._network(prepared), strict=True):
                yield maps[:, : tensor.shape[1] // self.stride, : tensor.shape[2] // self.stride]

    def _scale(self, image: Array) -> Array:
        height, width = image.shape[:2]
        side = min(height, width)
        scale = min(np.clip(side, *self.short_side) / side, self.max_enlargement)
        return image if scale == 1 else resize(image, round(width * scale), round(height * scale))

    def _stitch(self, maps: list[Array], axis: int) -> Array:
        """Join maps, not boxes, so that a line on a seam is neither lost nor doubled."""
        margin, tile = TILE_MARGIN // self.stride, TILE // self.stride
        kept = []
        for index, piece in enumerate(maps):
            start = margin if index else 0
            stop = None if index == len(maps) - 1 else tile - margin
            kept.append(piece[:, start:stop] if axis == 0 else piece[:, :, start:stop])
        return np.concatenate(kept, axis=axis + 1)


def _pad_shape(image: Array) -> tuple[int, int]:
    height, width = image.shape[:2]
    return height + -height % SIDE_STEP, width + -width % SIDE_STEP


def _pad(image: Array) -> Array:
    below, beside = (-side % SIDE_STEP for side in image.shape[:2])
    corner = np.median(np.concatenate([image[-1], image[:, -1]]), axis=0).tolist()
    return cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=corner)


def _long_axis(shape: Sequence[int]) -> int:
    return int(shape[1] > shape[0])


def _tiles(image: Array) -> list[Array]:
    axis = _long_axis(image.shape)
    starts = range(0, max(1, image.shape[axis] - 2 * TILE_MARGIN), TILE - 2 * TILE_MARGIN)
    return [image[s : s + TILE] if axis == 0 else image[:, s : s + TILE] for s in starts]


def padding_for(width: int) -> int:
    """Up to one of a few widths. Each new one costs a CPU a set-up, and memory to keep it."""
    return -width % max(SIDE_STEP, 2 ** (width.bit_length() - 3))


class CtcRecognizer(ABC):
    """A recognizer whose network gives, frame by frame, the best class and its probability."""

    min_confidence: float

    def __init__(self, network: Network, alphabet: Sequence[str]) -> None:
        self._network = network
        self._symbols = ["", *alphabet]  # Class 0 is the blank.

    @abstractmethod
    def prepare(self, line: Array) -> Array:
        """An RGB line to the network's (channels, height, width) input."""

    @abstractmethod
    def frames_of(self, tensor: Array) -> int:
        """How many of a prepared line's frames may speak."""

    def laid_flat(self, column: Array) -> list[Array]:
        """The ways in which a vertical line might be read. The surest reading wins."""
        return [np.rot90(column)]

    def respelled(self, text: str, classes: Array, probabilities: Array) -> str:
        """A better text than the greedy one, if the engine can find one."""
        return text

    def recognize(self, images: Sequence[Array], quads: Sequence[Array]) -> list[list[Line]]:
        quads = [self._worth_reading(*page) for page in zip(images, quads, strict=True)]
        crops = [
            crop(image, quad)
            for image, image_quads in zip(images, quads, strict=True)
            for quad in image_quads
        ]
        readings = iter(self.read(crops, self.min_confidence))
        pages = []
        for image, image_quads in zip(images, quads, strict=True):
            lines = []
            for quad in np.clip(image_quads.round(), 0, image.shape[1::-1]).astype(int):
                text, confidence = next(readings)
                if text:
                    lines.append(Line(quad=quad.tolist(), text=text, confidence=confidence))
            pages.append(in_reading_order(lines))
        return pages

    def _worth_reading(self, image: Array, quads: Array) -> Array:
        """Without a page's small print, if a few lines from all over it are hopeless.

        A line costs by its length over its height, so such print can cost ten times the rest.
        """
        widths, heights = np.array([*map(quad_size, quads)]).reshape(-1, 2).T
        is_small = (heights < SMALL_PRINT) & (widths > heights)
        rows = np.flatnonzero(is_small & (widths > 3 * heights))
        if len(rows) < 3 * SMALL_PRINT_TRIALS:
            return quads
        rows = rows[np.argsort(quads[rows, 0, 1], kind="stable")]
        tried = [part[widths[part].argmax()] for part in np.array_split(rows, SMALL_PRINT_TRIALS)]
        openings = [crop(image, quads[at])[:, : 8 * SMALL_PRINT] for at in tried]
        if any(text for text, _ in self.read(openings, HOPELESS)):
            return quads
        return np.asarray(quads[~is_small | (heights > heights[tried].max() + 1)])

    def read(self, crops: Sequence[Array], min_confidence: float = 0) -> list[tuple[str, float]]:
        """The text of each cropped line, and the mean probability of its characters.

        A line that is read with less confidence has no text.
        """
        views = [
            [line, *self.laid_flat(line)]
            if line.shape[0] > VERTICAL_RATIO * line.shape[1]
            else [line]
            for line in crops
        ]
        tensors = [self.prepare(view) for line_views in views for view in line_views]
        outputs = (
            [output[: self.frames_of(tensor)] for output in both]
            for tensor, both in zip(tensors, self._network(tensors), strict=True)
        )
        readings = []
        for line_views in views:
            ways = [(self.decode(*frames), frames) for frames in islice(outputs, len(line_views))]
            (text, confidence), frames = max(ways, key=lambda way: _merit(way[0]))
            is_kept = text and confidence >= min_confidence
            readings.append((self.respelled(text, *frames) if is_kept else "", confidence))
        return readings

    def decode(self, classes: Array, probabilities: Array) -> tuple[str, float]:
        """Greedy CTC: merge repeats, then drop blanks."""
        starts = np.flatnonzero(np.diff(classes, prepend=-1))
        spoken = classes[starts] != 0
        if not spoken.any():
            return "", 0.0
        text = "".join(self._symbols[index] for index in classes[starts][spoken])
        peaks = np.maximum.reduceat(probabilities, starts)[spoken]
        return text.strip(), round(float(peaks.mean()), 3)


def _merit(reading: tuple[str, float]) -> float:
    """Confidence, discounted for shortness: one character is easily seen in a whole column."""
    text, confidence = reading
    return confidence * len(text) / (len(text) + 0.5)
