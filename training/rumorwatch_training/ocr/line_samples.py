"""Batches for the recognizer: ribbons of synthetic and real lines, laid end to end.

A ribbon wastes no pixel on padding, and every batch has one shape, so it compiles once.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from rumorwatch_training.ocr import lettering
from rumorwatch_training.ocr.corpus import Corpus
from rumorwatch_training.ocr.real_images import RealImage
from rumorwatch_training.ocr.typefaces import DRAWN_SIZE, Typefaces, compose
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.ocr.lines import crop, grow, quad_size, resize
from rumorwatch_workers.inference.ocr.msrd import FRAME_WIDTH, LINE_HEIGHT, line_grey, standardized

RIBBON = 1024
REAL_SHARE = 0.16
HEIGHTS = ((9.5, 14), (12, 20), (16, 32), (24, 40), (32, 32))
SCREEN_SIZES = (12, 13, 14, 15, 16, 18)  # Hinted, or drawn from a font's own bitmaps.


class Sample(NamedTuple):
    grey: Array
    text: str
    centres: Array
    """The x of each character where that is known; otherwise empty."""


class LineBatch(NamedTuple):
    ribbons: Tensor
    spans: Tensor
    """Each line's ribbon, first frame and number of frames."""
    labels: Tensor
    """Each line's classes, padded with zeros."""
    anchors: Tensor
    """The ribbon, frame and class of each character whose place is known."""


class LineSamples:
    def __init__(self, corpus: Corpus, faces: Typefaces, real: Sequence[RealImage]) -> None:
        self._corpus, self._faces = corpus, faces
        self._classes = {character: at for at, character in enumerate(corpus.alphabet, start=1)}
        self._photos = [image.pixels for image in real if not image.lines]
        self._real = [
            (image.pixels, quad, text)
            for image in real
            for quad, text in image.sure_lines()
            if set(text) <= self._classes.keys()
        ]
        # Watermarks are a third of all real lines, and all much alike.
        self._real_weights = np.cumsum(
            [0.25 if "weibo" in r[2] else 1 for r in self._real]
        ).tolist()

    def batch(self, ribbons: int, rng: random.Random) -> LineBatch:
        pixels = np.zeros((ribbons, 1, LINE_HEIGHT, RIBBON), np.float32)
        spans, labels, anchors = [], [], []
        for row in range(ribbons):
            left = 0
            while (room := RIBBON - left - 2 * FRAME_WIDTH) >= 1.5 * LINE_HEIGHT:
                grey, text, centres = self._sample(room, rng)
                frames = -(-grey.shape[1] // FRAME_WIDTH) + 2
                if not text or len(text) > frames * 0.6:
                    continue
                pixels[row, 0, :, left + FRAME_WIDTH :][:, : grey.shape[1]] = standardized(grey)
                classes = [self._classes[character] for character in text]
                places = (np.clip(centres, 0, grey.shape[1] - 1) + left) // FRAME_WIDTH + 1
                anchors += [
                    (row, int(at), label) for at, label in zip(places, classes, strict=False)
                ]
                spans.append((row, left // FRAME_WIDTH, frames))
                labels.append(torch.tensor(classes))
                left += frames * FRAME_WIDTH
        return LineBatch(
            torch.from_numpy(pixels),
            torch.tensor(spans),
            pad_sequence(labels, batch_first=True),
            torch.tensor(anchors).reshape(-1, 3),
        )

    def _sample(self, room: int, rng: random.Random) -> Sample:
        if self._real and rng.random() < REAL_SHARE:
            sample = self._real_line(rng)
            if sample.grey.shape[1] <= room:
                return sample
        return self._synthetic(room, rng)

    def _real_line(self, rng: random.Random) -> Sample:
        ((pixels, quad, text),) = rng.choices(self._real, cum_weights=self._real_weights)
        height = quad_size(quad)[1]
        quad = grow(quad, height * rng.uniform(0, 0.2), height * rng.uniform(-0.02, 0.16))
        wobble = [[rng.gauss(0, 0.03 * height) for _ in range(2)] for _ in range(4)]
        line = crop(pixels, (quad + wobble).astype(np.float32))
        if rng.random() < 0.3:
            line = lettering.damage(line, rng, height / 30)
        width = round(LINE_HEIGHT * line.shape[1] / line.shape[0] * rng.uniform(0.85, 1.15))
        grey = line_grey(resize(line, width, LINE_HEIGHT))
        return Sample(-grey if rng.random() < 0.3 else grey, text, np.empty(0))

    def _synthetic(self, room: int, rng: random.Random) -> Sample:
        text = self._corpus.sample(rng, 40)
        on_screen = rng.random() < 0.1
        size = rng.choice(SCREEN_SIZES) if on_screen else DRAWN_SIZE
        stretch = 1.0 if on_screen else float(np.clip(rng.lognormvariate(0, 0.2), 0.55, 1.7))
        ems = min(rng.choice([2, 3, 4, 5, 6, 8, 10, 14]) + rng.random(), room / 36 / stretch)
        tracking = rng.choice([0, 0, 0, 0, -0.05, -0.03, 0.05, 0.1, rng.uniform(0, 0.4)])
        ink = compose(text, self._faces.choose(text, rng), size, ems, tracking)
        coverage, centres = _slant(lettering.restyle(ink.coverage, rng), ink.centres, size, rng)

        coverage = _uneven(coverage, centres, rng) if not on_screen else coverage
        coverage, left = _cut(coverage, size, rng)
        height = coverage.shape[0]
        if not on_screen:
            height = round(rng.uniform(*rng.choice(HEIGHTS)))
        scale = height / coverage.shape[0] * stretch
        coverage = resize(coverage, round(coverage.shape[1] * scale), height)
        paper = self._paper(coverage.shape, rng)
        line = lettering.paint(paper, coverage, height, rng, plain=on_screen or height < 16)
        line = lettering.damage(_shade(line, rng), rng, max(0.5, height / 26))

        width = min(room, max(8, round(line.shape[1] * LINE_HEIGHT / height)))
        centres = (centres - left) * scale * width / line.shape[1]
        return Sample(resize(line, width, LINE_HEIGHT), ink.text, centres)

    def _paper(self, shape: tuple[int, ...], rng: random.Random) -> Array:
        brightness = rng.choice([255, rng.uniform(200, 255), *[rng.uniform(0, 255)] * 3])
        paper = lettering.wash(shape, brightness, rng.choice([0, 0, 10, 40]), rng)
        if self._photos and rng.random() < shape[0] / 80:
            photo = rng.choice(self._photos)
            top, left = rng.randrange(photo.shape[0]), rng.randrange(photo.shape[1] // 2 + 1)
            zoom = rng.uniform(0.5, 2)
            patch = photo[top:, left:, 1][: int(shape[0] * zoom) + 1, : int(shape[1] * zoom) + 1]
            share = rng.uniform(0.25, 1)
            paper = cv2.addWeighted(cv2.resize(patch, shape[::-1]), share, paper, 1 - share, 0)
        return paper


def _slant(coverage: Array, centres: Array, size: int, rng: random.Random) -> tuple[Array, Array]:
    if size != DRAWN_SIZE or rng.random() < 0.6:
        return coverage, centres
    height, width = coverage.shape
    shear = rng.choice([0, rng.uniform(-0.08, 0.08), rng.uniform(-0.3, 0)])
    slope = rng.uniform(-1, 1) * min(0.06, 0.22 * size / width)
    matrix = np.array([[1, shear, -shear * height / 2], [slope, 1, -slope * width / 2]])
    return cv2.warpAffine(coverage, matrix, (width, height)), centres


def _uneven(coverage: Array, centres: Array, rng: random.Random) -> Array:
    """Now and then, set one end of the line smaller or fainter, as prices and headlines are."""
    if len(centres) < 3 or rng.random() > 0.14:
        return coverage
    before = rng.randrange(len(centres) - 1)
    low, high = int(centres[before]), int(centres[before + 1]) + 1
    seam = low + int(coverage[:, low:high].sum(axis=0).argmin())
    coverage = coverage.copy()
    end = coverage[:, :seam] if rng.random() < 0.5 else coverage[:, seam:]
    if rng.random() < 0.5:
        end[:] = end * rng.uniform(0.4, 0.75)
    else:
        shrunk = resize(end, end.shape[1], round(len(end) * rng.uniform(0.6, 0.85)))
        top = round((len(end) - len(shrunk)) * rng.uniform(0.5, 0.72))
        end[:] = 0
        end[top : top + len(shrunk)] = shrunk
    return coverage


def _shade(line: Array, rng: random.Random) -> Array:
    """Uneven light, or the edge of the panel that the line stands on."""
    roll = rng.random()
    if roll < 0.15:
        light = np.random.default_rng(rng.getrandbits(32)).uniform(0.55, 1, (2, 5))
        return np.asarray(line * cv2.resize(light, line.shape[::-1]), np.uint8)
    if roll > 0.97:  # The line runs on from a panel of the opposite shade.
        seam = rng.randrange(line.shape[1])
        line[:, seam:] = ~line[:, seam:]
    elif roll < 0.3:
        depth = rng.randint(1, 1 + len(line) // 14)
        edges = [line[:depth], line[-depth:], line[:, :depth], line[:, -depth:]]
        for edge in rng.sample(edges, rng.randint(1, 2)):
            edge[:] = rng.randrange(256)
    return line


def _cut(coverage: Array, size: int, rng: random.Random) -> tuple[Array, int]:
    """Crop as a locator or a person would: tightly or loosely, with bits of the next lines."""
    left, top, width, height = cv2.boundingRect((coverage > 64).astype(np.uint8))
    if height < size / 2:
        top, height = size // 2, size
    if rng.random() < 0.2:
        leading = int(height * rng.uniform(1.03, 1.25))
        neighbour = np.roll(coverage, rng.randrange(coverage.shape[1]), axis=1)
        coverage = coverage.copy()
        coverage[leading:] |= neighbour[:-leading]
        coverage[:-leading] |= neighbour[leading:]
    if rng.random() < 0.04:  # An underline, or a table's rule.
        coverage[top + height + rng.randint(0, 2) :][: 1 + size // 30] = 255
    loose = rng.choice([0.02, 0.06, 0.1, 0.16, 0.3])
    above, below, before, after = (round(height * rng.uniform(-0.07, loose)) for _ in range(4))
    start = max(0, left - before)
    rows = slice(max(0, top - above), top + height + below)
    return coverage[rows, start : max(start + 2, left + width + after)], start
