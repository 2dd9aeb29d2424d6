"""What the encoder makes of one sentence, which may deny its claim or have padding run into it."""

import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.classifier import grams
from rumorwatch_workers.inference.classifier.pieces import TextEncoder
from rumorwatch_workers.inference.classifier.tables import (
    DENIAL_BUCKETS,
    Tables,
    gram_logits,
    piece_logits,
)

Sentence = tuple[int, ...]


def sentence_logits(encoder: TextEncoder, tables: Tables, sentence: Sentence) -> Array:
    """(2, pieces): the encoder's logits, and the same with the suspicious part read alone."""
    states = encoder.encode(sentence).astype(np.float32)
    logits, by_grams = states @ tables["direction"], gram_logits(sentence, [0], tables)
    if np.max(logits + by_grams) <= 0:
        return np.stack([logits, logits])
    if denies(sentence, states, tables):
        return np.stack([np.minimum(logits, -by_grams)] * 2)  # No piece then counts against it.

    best, start, end = piece_logits(sentence, logits + by_grams, tables).best_passage()
    trimmed = logits
    if best > tables["rereading"][0]:
        for first, last in _cuts(logits + by_grams, start, end, tables["trim_levels"]):
            again = logits.copy()
            again[first:last] = encoder.encode(sentence[first:last]) @ tables["direction"]
            passage = piece_logits(sentence, again + by_grams, tables).best_passage()
            if passage.logit > best:
                best, trimmed = passage.logit, again
    return np.stack([logits, trimmed])


def denies(sentence: Sentence, states: Array, tables: Tables) -> bool:
    words = tables["denial_grams"][denial_buckets(sentence)].sum(dtype=np.float32)
    meaning = (states.mean(axis=0) * tables["denial_direction"]).sum()
    return bool(words + meaning > tables["denial_bar"])


def denial_buckets(sentence: Sentence) -> Array:
    """Of its distinct 1- and 2-grams."""
    return np.unique(grams.buckets_of(np.array([sentence]))[:2] % DENIAL_BUCKETS)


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
