"""Finds the passage of a text that reads most like a rumor."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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
        self.logits, self._scales = logits, scales.tolist()
        # Running totals of the logits, and of Chinese pieces less others. None ends past the text.
        self._totals = np.full((2, len(logits) + 1 + MAX_PASSAGE_PIECES), -np.inf)
        self._totals[:, 0] = 0
        steps = [logits, 2.0 * is_chinese - 1]
        np.cumsum(steps, axis=1, dtype=np.float64, out=self._totals[:, 1 : len(logits) + 1])

    def span(self, start: int, end: int) -> Span:
        sums = self._totals[:, end] - self._totals[:, start]
        return Span(float(self._logits_of(sums, np.array(end - start))), start, end)

    def best_passage(self) -> Span:
        """It may start and end at any piece, since padding may be run into a claim."""
        count, best = len(self.logits), []
        lengths = np.arange(1, min(count, MAX_PASSAGE_PIECES) + 1)
        at_ends = sliding_window_view(self._totals[:, 1:], len(lengths), axis=1)
        for first in range(0, count, _STARTS_AT_A_TIME):
            starts = slice(first, min(first + _STARTS_AT_A_TIME, count))
            logits = self._logits_of(at_ends[:, starts] - self._totals[:, starts, None], lengths)
            row, column = divmod(int(logits.argmax()), len(lengths))
            best.append(Span(float(logits[row, column]), first + row, first + row + column + 1))
        return max(best)

    def _logits_of(self, sums: Array, counts: Array) -> Array:
        means, is_chinese = sums[0] / (counts + SILENT_PIECES), sums[1] >= 0
        latin, chinese = (slope * means + intercept for slope, intercept in self._scales)
        return np.asarray(np.minimum(np.where(is_chinese, chinese, latin), MAX_PER_PIECE * counts))


def may_exceed(logits: Array, scales: Array, least: float) -> bool:
    """False only if no passage of these pieces has a logit above `least`. It is quick."""
    mean = min((least - intercept) / slope for slope, intercept in scales.tolist())
    totals = np.cumsum(logits - mean, dtype=np.float64)
    best = (totals - np.minimum.accumulate(np.minimum(totals, 0))).max()
    return bool(best >= mean * SILENT_PIECES)
