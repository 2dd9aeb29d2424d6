"""Learns to tell, from its words and states, a sentence that quotes a claim in order to deny it."""

import random
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from rumorwatch_training.data.batches import Example
from rumorwatch_training.default.added_posts import denied_and_spread
from rumorwatch_training.default.linear import regress_sparse, sparse_rows
from rumorwatch_training.default.rows import padding_for
from rumorwatch_training.default.text_features import message_of
from rumorwatch_workers.inference.classifier import grams
from rumorwatch_workers.inference.classifier.pieces import Pieces, TextEncoder
from rumorwatch_workers.inference.classifier.sentence_logits import buckets_of, denial_buckets
from rumorwatch_workers.inference.classifier.sentences import sentences_of
from rumorwatch_workers.inference.classifier.tables import DENIAL_BUCKETS, Tables

PENALTY, STATE_SAY = 1.0, 0.15


def denial_tables(
    encoder: TextEncoder,
    lexicon: Pieces,
    rumors: Sequence[str],
    dev: Sequence[Example],
    rng: random.Random,
) -> Tables:
    """From the dev posts and their rumors' texts, which the encoder has not learned by heart."""
    denied, endorsed = (
        [found[0].ids for text in texts if len(found := [*sentences_of(text, lexicon)]) == 1]
        for texts in denied_and_spread([*rumors] * 2, rng)
    )
    sentences = [*denied, *endorsed[::2], *_rumor_sentences(dev, rng)]
    means = np.array([encoder.encode(ids).mean(axis=0, dtype=np.float32) for ids in sentences])
    buckets = [np.array(denial_buckets(buckets_of(ids))) for ids in sentences]
    centre = means.mean(axis=0)
    words = sparse_rows(buckets, [np.ones(len(row)) for row in buckets])
    scale = STATE_SAY / means.std()
    features = sparse.hstack([words, scale * (means - centre)], format="csr")
    slopes, bias = regress_sparse(features, np.arange(len(means)) < len(denied), PENALTY)
    direction = scale * slopes[grams.BUCKETS :]
    return {
        "denial_grams": slopes[:DENIAL_BUCKETS].astype(np.float16),
        "denial_direction": direction.astype(np.float32),
        "denial_bar": np.array(direction @ centre - bias),
    }


def _rumor_sentences(examples: Sequence[Example], rng: random.Random) -> list[tuple[int, ...]]:
    """Each by itself, and with ordinary words run into it.

    Those come from sets that have no rumors, since the others' ordinary posts are often denials.
    """
    mixed = {example.source for example in examples if example.label}
    padding = padding_for([example for example in examples if example.source not in mixed], rng)
    return [
        tuple(form)
        for reading in (example.reading for example in examples if example.label)
        for ids in message_of(reading)[:2]
        for form in (ids, padding(reading.language) + ids + padding(reading.language))
    ]
