"""Reads the ends of a suspicious passage again, in case they are the remains of a claim's ends.

A short first or last sentence, such as `Urgent notice!`, is too weak to stand out by itself once
padding has been run into it.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain

import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.classifier.sentence_logits import Sentence
from rumorwatch_workers.inference.classifier.spans import Span

# Padding lowers the logits of the pieces beside it by about this much.
DAMPING = 3.0


def with_edges_reread(
    sentences: Sequence[Sentence],
    logits: Array,
    passage: Span,
    read_alone: Callable[[Sentence], Array],
) -> Array:
    logits, ids = logits.copy(), tuple(chain.from_iterable(sentences))
    for start, end in _edges([0, *accumulate(map(len, sentences))], logits, passage):
        again = read_alone(ids[start:end])
        if again.sum() > logits[start:end].sum():
            logits[start:end] = again
    return logits


def _edges(bounds: list[int], logits: Array, passage: Span) -> Iterator[tuple[int, int]]:
    """The likeliest tails of the sentences where it starts, and heads of those where it ends."""
    first, last = (bisect_right(bounds, at) - 1 for at in (passage.start, passage.end - 1))
    for place, step in ((first, -1), (first - 1, -1), (last, 1), (last + 1, 1)):
        if 0 <= place < len(bounds) - 1:
            start, end = bounds[place : place + 2]
            sums = np.cumsum(logits[start:end][::step] + DAMPING)
            if sums.max() > 0 and (length := int(sums.argmax()) + 1) < end - start:
                yield (start, start + length) if step == 1 else (end - length, end)
