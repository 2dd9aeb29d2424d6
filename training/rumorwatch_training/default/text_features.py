"""Posts as the rows of a linear model: the mean state and the n-grams of their messages."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rumorwatch_training.default.linear import regress_sparse, sparse_rows
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.environment.progress import track
from rumorwatch_workers.inference.classifier import grams
from rumorwatch_workers.inference.classifier.pieces import TextEncoder
from rumorwatch_workers.inference.classifier.spans import SILENT_PIECES
from rumorwatch_workers.inference.classifier.tables import Tables
from rumorwatch_workers.inference.classifier.tokenization import TokenizedPost
from rumorwatch_workers.inference.runtimes.threads import CORES

MAX_LEARNED_PIECES = 192
# These give a usual post's n-grams, and the spread of the states, a length of about 1.
GRAM_SCALE, STATE_SCALE = 0.9, 0.05


def message_of(reading: TokenizedPost, limit: int = MAX_LEARNED_PIECES) -> list[list[int]]:
    """The first sentences of the message, or without one of the text in the images."""
    end = min(len(reading.message) or len(reading.ids), limit)
    starts = [start for start in reading.sentence_starts if start < end]
    return [reading.ids[start:stop] for start, stop in pairwise([*starts, end])]


def script_of(reading: TokenizedPost) -> int:
    """Its row of the table `scales`."""
    return int(reading.language == "zh")


def buckets_in(reading: TokenizedPost) -> Array:
    sentences = message_of(reading)
    starts = np.cumsum([0, *map(len, sentences[:-1])])
    return grams.buckets_within(np.concatenate(sentences), starts.tolist())


def gram_rows(buckets: Sequence[Array], rarity: Array) -> sparse.csr_array:
    values = [rarity[row].astype(np.float32) / (row.shape[-1] + SILENT_PIECES) for row in buckets]
    return sparse_rows(buckets, values)


class TextFeatures(NamedTuple):
    states: Array
    """(posts, width)."""
    grams: sparse.csr_array

    @classmethod
    def of(
        cls, readings: Sequence[TokenizedPost], encoder: TextEncoder, tables: Tables
    ) -> "TextFeatures":
        def mean_state(reading: TokenizedPost) -> Array:
            states = np.concatenate([encoder.encode(tuple(ids)) for ids in message_of(reading)])
            return np.asarray(states.sum(axis=0, dtype=np.float32) / (len(states) + SILENT_PIECES))

        with ThreadPoolExecutor(CORES) as pool:
            states = list(track(pool.map(mean_state, readings), "Encoding texts", len(readings)))
        return cls(np.array(states), gram_rows([*map(buckets_in, readings)], tables["grams"][0]))

    def part(self, rows: Array) -> "TextFeatures":
        return TextFeatures(self.states[rows], self.grams[rows])

    def members(self, tables: Tables) -> Array:
        """(posts, 2): what the encoder and the n-grams each add to the whole message's logit."""
        by_grams = self.grams @ tables["grams"][1].astype(np.float32)
        return np.stack([self.states @ tables["direction"], by_grams], axis=1)

    def corrected(
        self, tables: Tables, labels: Array, weights: Array, offsets: Array, penalty: float
    ) -> Tables:
        """With the weights moved to explain what the logits `offsets` leave unexplained."""
        centred = STATE_SCALE * (self.states - self.states.mean(axis=0))
        both = sparse.hstack([GRAM_SCALE * self.grams, centred], format="csr")
        change, _ = regress_sparse(both, labels, penalty, weights, offsets)
        table = tables["grams"].copy()
        table[1] += GRAM_SCALE * change[: grams.BUCKETS]
        direction = tables["direction"] + STATE_SCALE * change[grams.BUCKETS :]
        return tables | {"grams": table, "direction": direction.astype(np.float32)}
