"""Finds the passage of a text that reads most like a rumor."""

from typing import NamedTuple

import numpy as np

from rumorwatch_workers.domain.arrays import Array

MAX_PASSAGE_PIECES = 128
# A passage's mean counts this many more pieces, which say nothing. So a few words cannot be sure.
SILENT_PIECES = 25
# A few words make no claim, whichever they are: a logit is at most this for each piece.
MAX_PER_PIECE = 0.65
_STARTS_AT_A_TIME = 4096


class Span(NamedTuple):
    logit: float
    start: int
    end: int


class PieceLogits:
    """A text's pieces, from which the logit of any run of them follows.

    `scales` has a slope and an intercept for Latin text, and then for Chinese. A run takes those of
    the script that most of its pieces are in, whatever the rest of the text is in.
    """

    def __init__(self, logits: Array, is_chinese: Array, scales: Array) -> None:
        self.logits, self._scales = logits, scales
        self._sums, self._chinese = np.zeros((2, len(logits) + 1))
        np.cumsum(logits, dtype=np.float64, out=self._sums[1:])
        np.cumsum(is_chinese, out=self._chinese[1:])

    def span(self, start: int, end: int) -> Span:
        return Span(float(self._logits_of(np.array(start), np.array(end))), start, end)

    def best_passage(self) -> Span:
        """It may start and end at any piece, since padding may be run into a claim."""
        count, best = len(self.logits), []
        lengths = np.arange(1, min(count, MAX_PASSAGE_PIECES) + 1)
        for first in range(0, count, _STARTS_AT_A_TIME):
            starts = np.arange(first, min(first + _STARTS_AT_A_TIME, count))[:, None]
            ends = np.minimum(starts + lengths, count)
            logits = self._logits_of(starts, ends)
            row, column = divmod(int(logits.argmax()), len(lengths))
            best.append(Span(float(logits[row, column]), first + row, int(ends[row, column])))
        return max(best)

    def _logits_of(self, starts: Array, ends: Array) -> Array:
        counts = ends - starts
        means = (self._sums[ends] - self._sums[starts]) / (counts + SILENT_PIECES)
        is_chinese = 2 * (self._chinese[ends] - self._chinese[starts]) >= counts
        latin, chinese = (slope * means + intercept for slope, intercept in self._scales.tolist())
        return np.asarray(np.minimum(np.where(is_chinese, chinese, latin), MAX_PER_PIECE * counts))
