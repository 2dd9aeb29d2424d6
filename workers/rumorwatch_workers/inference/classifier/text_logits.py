"""What the default model makes of a post's message and the text in its images."""

from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.classifier import grams
from rumorwatch_workers.inference.classifier.passage_edges import with_edges_reread
from rumorwatch_workers.inference.classifier.pieces import TextEncoder
from rumorwatch_workers.inference.classifier.sentence_logits import Sentence, sentence_logits
from rumorwatch_workers.inference.classifier.spans import SILENT_PIECES, Span
from rumorwatch_workers.inference.classifier.tables import Tables, gram_logits, piece_logits
from rumorwatch_workers.inference.classifier.tokenization import (
    REMEMBERED_CHARACTERS,
    REMEMBERED_MESSAGES,
    TokenizedPost,
)

# What the encoder reads of a message, and again of its images. A call costs as much as 8 pieces.
MAX_ENCODED_PIECES, PIECES_PER_CALL = 5000, 8
# So that a new image does not encode its post again, and a retelling not what it copies.
REMEMBERED_SENTENCES = 20_000

Sentences = tuple[Sentence, ...]


class TextLogits(NamedTuple):
    pieces: Array
    whole: Span
    """The message, or without one the text in the images."""
    passage: Span
    """The best of all."""
    is_skimmed: bool
    """Some sentences were past the encoder's budget."""


class TextScorer:
    def __init__(self, encoder: TextEncoder, tables: Tables) -> None:
        self._tables = tables
        self._encoded = lru_cache(REMEMBERED_SENTENCES)(partial(sentence_logits, encoder, tables))
        self._remembered = lru_cache(REMEMBERED_MESSAGES)(self._score)

    def score(self, reading: TokenizedPost) -> TextLogits:
        bounds = pairwise([*reading.sentence_starts, len(reading.ids)])
        sentences = tuple(tuple(reading.ids[start:end]) for start, end in bounds)
        border = sum(start < len(reading.message) for start in reading.sentence_starts)
        # A post that has comments is likely to get more.
        is_kept = reading.comments and len(reading.ids) <= REMEMBERED_CHARACTERS
        score = self._remembered if is_kept else self._score
        return score(sentences[:border], sentences[border:])

    def _score(self, message: Sentences, in_images: Sentences) -> TextLogits:
        parts, is_skimmed = [], False
        for sentences in message, in_images:
            skimmed = self._skimmed(sentences)
            parts += [skimmed[ids] if ids in skimmed else self._encoded(ids) for ids in sentences]
            is_skimmed |= bool(skimmed)
        logits, trimmed = np.concatenate(parts, axis=1)
        ids = [id_ for sentence in message + in_images for id_ in sentence]
        pieces = piece_logits(ids, logits, self._tables)
        passage = pieces.best_passage()
        _, least, bonus, most_gain = self._tables["rereading"]
        if passage.logit > least:
            trimmed = with_edges_reread(message + in_images, trimmed, passage, self._read_alone)
        if not np.array_equal(logits, trimmed):
            again = piece_logits(ids, trimmed, self._tables).best_passage()
            logit = min(again.logit + bonus, passage.logit + most_gain)
            passage = max(passage, again._replace(logit=logit))
        whole = pieces.span(0, sum(map(len, message)) or len(ids))
        return TextLogits(logits, whole, passage, is_skimmed)

    def _skimmed(self, sentences: Sentences) -> dict[Sentence, Array]:
        """Those past the encoder's budget, by n-grams alone. They are the least like a rumor."""
        if sum(map(len, sentences)) + PIECES_PER_CALL * len(sentences) <= MAX_ENCODED_PIECES:
            return {}
        distinct = list(dict.fromkeys(sentences))
        starts = np.cumsum([0, *map(len, distinct[:-1])]).tolist()
        buckets = grams.buckets_within(np.concatenate(distinct), starts)
        parts = np.split(gram_logits(buckets, self._tables), starts[1:])
        ranked = sorted(
            zip(distinct, parts, strict=True),
            key=lambda pair: -float(pair[1].sum()) / (len(pair[0]) + SILENT_PIECES),
        )
        costs = np.cumsum([len(sentence) + PIECES_PER_CALL for sentence, _ in ranked])
        unread = ranked[costs.searchsorted(MAX_ENCODED_PIECES, "right") :]
        return {sentence: np.array([logits, logits]) for sentence, logits in unread}

    def _read_alone(self, ids: Sentence) -> Array:
        return np.asarray(self._encoded(ids)[0])
