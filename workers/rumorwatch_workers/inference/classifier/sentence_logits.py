"""What the model makes of one sentence, which may deny its claim or have padding run into it."""

import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.classifier import grams
from rumorwatch_workers.inference.classifier.pieces import TextEncoder
from rumorwatch_workers.inference.classifier.spans import may_exceed
from rumorwatch_workers.inference.classifier.tables import (
    DENIAL_BUCKETS,
    Tables,
    gram_logits,
    piece_logits,
)

Sentence = tuple[int, ...]


def sentence_logits(encoder: TextEncoder, tables: Tables, sentence: Sentence) -> Array:
    """(2, pieces): their logits, and the same with the suspicious part encoded alone."""
    states, buckets = encoder.encode(sentence).astype(np.float32), buckets_of(sentence)
    by_grams = gram_logits(buckets, tables)
    logits = trimmed = states @ tables["direction"] + by_grams
    if logits.max() > 0 and denies(buckets, states, tables):
        return np.array([np.minimum(logits, 0)] * 2)  # No piece then counts against it.

    least = float(tables["rereading"][0])
    if logits.max() > 0 and may_exceed(logits, tables["scales"], least):
        best, start, end = piece_logits(sentence, logits, tables).best_passage()
        for first, last in _cuts(logits, start, end, tables["trim_levels"]) * (best > least):
            again, cut = logits.copy(), slice(first, last)
            again[cut] = encoder.encode(sentence[cut]) @ tables["direction"] + by_grams[cut]
            passage = piece_logits(sentence, again, tables).best_passage()
            if passage.logit > best:
                best, trimmed = passage.logit, again
    return np.array([logits, trimmed])


def buckets_of(sentence: Sentence) -> Array:
    return grams.buckets_of(np.array([sentence]))


def denies(buckets: Array, states: Array, tables: Tables) -> bool:
    words = tables["denial_grams"][denial_buckets(buckets)].sum(dtype=np.float32)
    meaning = (states.mean(axis=0) * tables["denial_direction"]).sum()
    return bool(words + meaning > tables["denial_bar"])


def denial_buckets(buckets: Array) -> list[int]:
    """Of a sentence's distinct 1- and 2-grams."""
    return sorted(set((buckets[:2].ravel() % DENIAL_BUCKETS).tolist()))


def _cuts(logits: Array, start: int, end: int, levels: Array) -> list[tuple[int, int]]:
    """Where a claim may begin and end: at its best passage, or at wider runs.

    Each of those has the greatest sum above a level, which is a share of that passage's mean.
    """
    cuts = [(start, end)]
    for level in levels * logits[start:end].mean():
        totals = np.append(0, np.cumsum(logits - level))
        last = int((totals - np.minimum.accumulate(totals)).argmax())
        cuts.append((int(totals[: last + 1].argmin()), last))
    return [(first, last) for first, last in dict.fromkeys(cuts) if 0 < last - first < len(logits)]
