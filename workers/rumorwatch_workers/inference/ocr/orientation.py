"""Reads pages whose text may be turned by quarter turns, or set in columns.

Every image is first read upright. It is read again only if that reading looks wrong, and a trial
on two of its lines shows which way is better.
"""

import re
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.image_analysis import Line
from rumorwatch_workers.domain.limits import MAX_LINES_PER_IMAGE
from rumorwatch_workers.inference.ocr.engine import Locator, Recognizer
from rumorwatch_workers.inference.ocr.lines import (
    VERTICAL_RATIO,
    clockwise,
    crop,
    in_reading_order,
    quad_size,
    shared_area,
)

# Upside-down lines are read with a confidence of about 0.75, and upright ones with over 0.95.
SURE, LEGIBLE, LEGIBLE_SIDEWAYS = 0.9, 0.8, 0.6
# The shares of the located area that call for a trial: of tall or cramped lines, of doubtful ones.
SIDEWAYS_SHARE, DOUBTFUL_SHARE = 0.2, 0.3
TRIAL_LINES = 2
# In line heights: the shortest line that is worth a trial, and how much of a line is tried.
TRIAL_LEAST, TRIAL_MOST = 2.5, 8
# In line heights, from one character to the next. In running text it is about 0.9.
WIDE_PITCH = 1.15
CLEAR_GAIN, TIE = 0.06, 0.02
# A line of one reading gives way if this share of it lies under lines of the other.
COVERED = 0.4

_CHINESE_ROW = re.compile(r"(?:[^\x00-\u2000]|[ ,.:;!?]){2,}")


class AnyAngleReader(NamedTuple):
    locator: Locator
    recognizer: Recognizer

    def read(self, images: Sequence[Array]) -> list[list[Line]]:
        """For each RGB image, its lines in reading order, with quads in its pixels."""
        located = self.locator.locate(images)
        pages = self.recognizer.recognize(images, located)
        return [self._reread(*page) for page in zip(images, located, pages, strict=True)]

    def _reread(self, image: Array, quads: Array, lines: list[Line]) -> list[Line]:
        cramped = _cramped(lines)
        sound = [
            line
            for line in lines
            if line.confidence >= SURE and _aspect(_quad(line)) >= 2 and line not in cramped
        ]
        tall = [quad for quad in quads if _aspect(quad) < 1 / VERTICAL_RATIO]
        wide = [quad for quad in quads if _aspect(quad) >= TRIAL_LEAST]
        turned = []
        # Columns are often located as big blocks that cannot be read, and would outweigh the rest.
        whole = _area([*map(_quad, lines)] if cramped else quads)
        if _area([*tall, *map(_quad, cramped)]) > SIDEWAYS_SHARE * whole:
            turned = self._sideways(image)
        if not turned and _area(wide) - _area([*map(_quad, sound)]) > DOUBTFUL_SHARE * _area(quads):
            turned = self._upside_down(image, [q for q in wide if not _is_covered(q, sound)])
        return _merged(lines, sound, turned)

    def _sideways(self, image: Array) -> list[Line]:
        """Locators are best at rows, so columns too are located in the image laid on its side."""
        laid = _turned(image, 1)
        (rows,) = self.locator.locate([laid])
        as_laid, flipped, as_columns = self._trial(laid, rows, (0, 2, 3))
        if max(as_laid, flipped, as_columns) < LEGIBLE_SIDEWAYS:
            return []
        if max(as_laid, flipped) >= as_columns - TIE:
            return self._read_turned(image, 3) if flipped > as_laid else self._rows(laid, rows, 1)
        columns = np.array([_turned_back(row, laid, 1) for row in _without_columns(rows)])
        (lines,) = self.recognizer.recognize([image], [columns])
        as_rows = in_reading_order(_moved(line, image, -1) for line in lines)
        return [_moved(line, laid, 1) for line in as_rows]

    def _upside_down(self, image: Array, doubtful: Sequence[Array]) -> list[Line]:
        (flipped,) = self._trial(image, doubtful, (2,))
        if flipped < LEGIBLE:
            return []
        (upright,) = self._trial(image, doubtful, (0,))
        return self._read_turned(image, 2) if flipped > upright + CLEAR_GAIN else []

    def _trial(
        self, image: Array, quads: Sequence[Array] | Array, turns: Sequence[int]
    ) -> list[float]:
        """For each number of turns, the confidence with which the largest rows are then read."""
        rows = [quad for quad in quads if _aspect(quad) >= TRIAL_LEAST]
        crops = [crop(image, row) for row in sorted(rows, key=cv2.contourArea)[-TRIAL_LINES:]]
        if not crops:
            return [0] * len(turns)
        views = [_turned(row[:, : TRIAL_MOST * len(row)], turn) for turn in turns for row in crops]
        readings = self.recognizer.recognize(views, [_outline(view)[None] for view in views])
        confidences = [max((line.confidence for line in lines), default=0) for lines in readings]
        return list(np.reshape(confidences, (len(turns), -1)).mean(axis=1))

    def _read_turned(self, image: Array, turns: int) -> list[Line]:
        turned = _turned(image, turns)
        return self._rows(turned, self.locator.locate([turned])[0], turns)

    def _rows(self, turned: Array, quads: Array, turns: int) -> list[Line]:
        (lines,) = self.recognizer.recognize([turned], [_without_columns(quads)])
        return [_moved(line, turned, turns) for line in lines]


def _cramped(lines: list[Line]) -> list[Line]:
    """Rows of Chinese that cross columns.

    They lie closer together than their characters do, or are widely spaced beside parts of columns.
    """
    chinese = [line for line in lines if _CHINESE_ROW.fullmatch(line.text)]
    rows = [line for line in chinese if _aspect(_quad(line)) > 1]
    if not rows:
        return []
    quads = np.array([line.quad for line in rows], np.float32)
    widths, heights = np.array([*map(quad_size, quads)]).T
    counts = np.array([max(2, len(line.text.replace(" ", ""))) for line in rows])
    pitches = (widths - heights) / (counts - 1)
    across, down = np.abs(quads.mean(axis=1)[:, None] - quads.mean(axis=1)).T
    is_stacked = (across < (widths[:, None] + widths) / 4) & (down > heights / 2)
    leadings = np.where(is_stacked, down, np.inf).min(axis=0)
    is_crossing = leadings < pitches
    is_crossing &= is_crossing.sum() >= 3
    if any(_aspect(_quad(line)) < 1 / VERTICAL_RATIO for line in chinese):
        is_crossing |= pitches > WIDE_PITCH * heights
    return list(compress(rows, is_crossing))


def _merged(upright: list[Line], sound: list[Line], turned: list[Line]) -> list[Line]:
    """A page may have both, such as a turned screenshot under an upright caption."""
    turned = [line for line in turned if not _is_covered(_quad(line), sound)]
    if not turned:
        return upright
    kept = [line for line in upright if not _is_covered(_quad(line), turned)]
    top = min(y for line in turned for _, y in line.quad)
    above = [line for line in kept if line.quad[0][1] < top]
    below = [line for line in kept if line.quad[0][1] >= top]
    return [*above, *turned, *below][:MAX_LINES_PER_IMAGE]


def _is_covered(quad: Array, lines: Sequence[Line]) -> bool:
    others = np.array([line.quad for line in lines], np.float32).reshape(-1, 4, 2)
    is_near = (others.min(axis=1) < quad.max(axis=0)) & (others.max(axis=1) > quad.min(axis=0))
    shared = sum(shared_area(quad, other) for other in others[is_near.all(axis=1)])
    return shared >= COVERED * cv2.contourArea(quad)


def _turned(image: Array, turns: int) -> Array:
    """By so many quarter turns anticlockwise."""
    return np.ascontiguousarray(np.rot90(image, turns))


def _turned_back(quad: Array, turned: Array, turns: int) -> Array:
    """A quad of the turned image, in the pixels of the image before its turns."""
    height, width = turned.shape[:2]
    for _ in range(turns % 4):
        quad, height, width = np.stack([height - quad[:, 1], quad[:, 0]], axis=1), width, height
    return clockwise(quad)


def _moved(line: Line, turned: Array, turns: int) -> Line:
    quad = _turned_back(_quad(line), turned, turns).astype(int)
    return Line(quad=quad.tolist(), text=line.text, confidence=line.confidence)


def _outline(image: Array) -> Array:
    height, width = image.shape[:2]
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)


def _quad(line: Line) -> Array:
    return np.array(line.quad, np.float32)


def _aspect(quad: Array) -> float:
    width, height = quad_size(quad)
    return width / max(height, 1)


def _without_columns(quads: Array) -> Array:
    """What is tall after a turn lay flat before it, and has been read."""
    return np.array([quad for quad in quads if _aspect(quad) > 1 / TRIAL_LEAST]).reshape(-1, 4, 2)


def _area(quads: Sequence[Array] | Array) -> float:
    return sum(map(cv2.contourArea, quads))
