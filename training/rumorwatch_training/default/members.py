"""Fits the default model's linear parts, and weighs them against each other on held-out posts."""

import random
import re
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from tokenizers import Tokenizer

from rumorwatch_training.data.batches import Example
from rumorwatch_training.default.linear import (
    documents_with,
    rarity_of,
    regress,
    regress_sparse,
    sparse_rows,
)
from rumorwatch_training.default.text_features import (
    GRAM_SCALE,
    TextFeatures,
    buckets_in,
    gram_rows,
    script_of,
)
from rumorwatch_training.default.weighting import balanced, labels_of
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.classifier import grams
from rumorwatch_workers.inference.classifier.bundle import padded
from rumorwatch_workers.inference.classifier.tables import Tables

GRAM_PENALTY, COMMENT_PENALTY, IMAGE_PENALTY, MIX_PENALTY = 0.12, 0.05, 300.0, 4.0
# An n-gram of this rarity keeps it when rarities are squared.
USUAL_RARITY = 9
# The least logits of a sentence that is read again in parts, and of a passage whose ends are; what
# such a reading gains, since it may miss the claim's ends by a word; and the most that it can add.
REREADING, TRIM_LEVELS = (1.5, 2.8, 0.15, np.inf), (0, -0.3)
# What the encoder counts beside the n-grams. Dev posts would ask for less, being close in time to
# the training posts, but n-grams age much faster.
ENCODER_SAY = 0.85
# Where the weighing of the text and the comments starts, and the least of each.
USUAL_SAY, LEAST_SAY = 0.5, 0.1
# A passage can flag a post whatever its comments say, so they need more weight to rank it.
COMMENT_GAIN = 1.5
# Image features have added nothing on any set so far, so they only tip a close call.
IMAGE_SAY = 0.15

_CHINESE = re.compile("[\u3000-\u9fff]")


def first_tables(tokenizer: Tokenizer, direction: Array) -> Tables:
    pieces = [str(tokenizer.id_to_token(id_)) for id_ in range(tokenizer.get_vocab_size())]
    return {
        "is_chinese": np.array([bool(_CHINESE.search(piece)) for piece in pieces]),
        "direction": ENCODER_SAY * direction,
        "rereading": np.array(REREADING),
        "trim_levels": np.array(TRIM_LEVELS),
    }


def fit_grams(train: Sequence[Example], by_source: Mapping[str, float]) -> Array:
    """(2, buckets): rarity and weight.

    Rarity is squared, since a long post's best passage would collect the noise of common words.
    An n-gram of only one post would explain that post away, so it gets no weight. The sources'
    weights are squared too, since n-grams carry over between sources less well than an encoder.
    """
    weights = balanced(train, {source: weight**2 for source, weight in by_source.items()})
    buckets = [buckets_in(example.reading) for example in train]
    counts = documents_with(buckets)
    rarity = rarity_of(counts, len(buckets)) ** 2 / USUAL_RARITY
    features = GRAM_SCALE * gram_rows(buckets, rarity * (counts > 1))
    slopes, _ = regress_sparse(features, labels_of(train), GRAM_PENALTY, weights)
    return np.stack([rarity, GRAM_SCALE * slopes]).astype(np.float16)


def fit_comments(train: Sequence[Example], seed: int) -> Array:
    """Likewise. It has no intercept, so that comments in words that it never saw say nothing."""
    having = [example for example in train if example.reading.comments]
    if not having:
        return np.zeros((2, grams.BUCKETS), np.float16)
    rng = random.Random(seed)
    buckets = [_thread(example) for example in having]
    buckets += [_thread(example, rng.choice([1, 3, 10])) for example in having]  # As they begin.
    rarity, examples = rarity_of(documents_with(buckets), len(buckets)), having * 2
    slopes, _ = regress_sparse(
        _thread_rows(buckets, rarity),
        labels_of(examples),
        COMMENT_PENALTY,
        balanced(examples),
        has_intercept=False,
    )
    return np.stack([rarity, slopes]).astype(np.float16)


def _thread(example: Example, count: int | None = None) -> Array:
    return grams.buckets_of(padded(list(example.reading.comments.values())[:count]))


def _thread_rows(buckets: Sequence[Array], rarity: Array) -> sparse.csr_array:
    return sparse_rows(buckets, [grams.features_of(thread, rarity) for thread in buckets])


def fit_images(means: Array, labels: Array) -> Tables:
    """From (images, channels), each image's mean over its regions."""
    if len(set(labels)) < 2:
        return {"image_direction": np.zeros(means.shape[1]), "image_bias": np.array(0.0)}
    centre, spread = means.mean(axis=0), means.std(axis=0) + means.std() + 1e-6
    slopes, _ = regress((means - centre) / spread, labels, IMAGE_PENALTY)
    direction = IMAGE_SAY * slopes / spread
    return {"image_direction": direction, "image_bias": np.array(-direction @ centre)}


def weighed(
    tables: Tables, dev: Sequence[Example], weights: Array, features: TextFeatures
) -> Tables:
    """With the text in each script and the comments scaled, so that their sum is the logit."""
    unscaled, labels = features.members(tables).sum(axis=1), labels_of(dev)
    scripts = np.array([script_of(example.reading) for example in dev], int)
    scales = np.array(
        [_say(unscaled[rows], labels[rows], weights[rows]) for rows in (scripts == 0, scripts == 1)]
    )
    texts = scales[scripts, 0] * unscaled + scales[scripts, 1]
    having = [at for at, example in enumerate(dev) if example.reading.comments]
    say, (rarity, slopes) = USUAL_SAY, tables["comment_grams"]
    if len(set(labels[having])) == 2:
        logits = _thread_rows([_thread(dev[at]) for at in having], rarity) @ slopes.astype("f4")
        threads = [dev[at] for at in having]
        say, _ = _say(logits, labels[having], balanced(threads), texts[having])
    comment_grams = np.stack([rarity, COMMENT_GAIN * say * slopes]).astype(np.float16)
    return tables | {"scales": scales, "comment_grams": comment_grams}


def _say(
    logits: Array, labels: Array, weights: Array, offsets: Array | float = 0
) -> tuple[float, float]:
    """A slope and an intercept."""
    start, least = offsets + USUAL_SAY * logits, np.array([LEAST_SAY - USUAL_SAY])
    (change,), bias = regress(logits[:, None], labels, MIX_PENALTY, weights, start, least)
    return USUAL_SAY + change, bias
