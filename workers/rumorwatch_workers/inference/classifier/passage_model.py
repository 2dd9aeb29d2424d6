"""Runs the default model, whose decision on a post is never below that on a passage of it alone.

Each piece has a logit: the encoder's, from the piece's own sentence, plus that of its n-grams. Two
logits follow. One weighs the whole message with its comments and images. The other is the best
passage's, which nothing written around it can lower. The higher speaks for the post.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.model_card import SCORE_STEP, Card
from rumorwatch_workers.inference.classifier import grams
from rumorwatch_workers.inference.classifier.bundle import (
    EMBEDDINGS,
    TEXT_ENCODER,
    TOKENIZER,
    Prediction,
    padded,
)
from rumorwatch_workers.inference.classifier.passage_edges import with_edges_reread
from rumorwatch_workers.inference.classifier.pieces import Pieces, TextEncoder
from rumorwatch_workers.inference.classifier.sentence_logits import Sentence, sentence_logits
from rumorwatch_workers.inference.classifier.sentence_reader import read_sentences
from rumorwatch_workers.inference.classifier.spans import SILENT_PIECES, Span
from rumorwatch_workers.inference.classifier.tables import gram_logits, load_tables, piece_logits
from rumorwatch_workers.inference.classifier.tokenization import TokenizedPost

# What the encoder reads of a message, and again of its images. A call costs as much as 8 pieces.
MAX_ENCODED_PIECES, PIECES_PER_CALL = 5000, 8
# So that a new comment or image does not encode its post again.
REMEMBERED_SENTENCES = 30_000
# So that one `Is this true?` under an ordinary post cannot flag it.
MAX_PER_COMMENT = 2.5

SKIMMED = "the text is very long: the sentences least like a rumor were scored by n-grams alone"


class PassageModel:
    def __init__(self, folder: Path, card: Card) -> None:
        self.card, self.lexicon = card, Pieces(folder / TOKENIZER)
        self.encoder = TextEncoder(folder / TEXT_ENCODER)
        self.tables = load_tables(folder / EMBEDDINGS, card.format_version)
        self._encoded = lru_cache(REMEMBERED_SENTENCES)(
            partial(sentence_logits, self.encoder, self.tables)
        )

    def read(self, evidence: Evidence) -> TokenizedPost:
        return read_sentences(evidence, self.lexicon, tuple(self.card.languages))

    def predict(
        self, reading: TokenizedPost, regions: Sequence[Array], review: float
    ) -> Prediction:
        """A passage counts only if it reaches the score `review`."""
        (logits, trimmed), is_skimmed = self._piece_logits(reading)
        whole, passage = self._spans(reading, logits, trimmed)
        comments, cells = self._comment_logits(reading), self._cell_logits(regions)
        thread = min(comments.sum(), MAX_PER_COMMENT * len(comments))
        picture = max([0.0, *(float(image.mean()) for image in cells)])
        logit, span = combined(whole, passage, float(thread + picture), review)

        # Weights go to what argues for the outcome, whichever that is.
        side, words = 1 if logit > 0 else -1, np.zeros(len(logits))
        words[span.start : span.end] = _shares(side * logits[span.start : span.end])
        return Prediction(
            score=np.array(1 / (1 + np.exp(-logit))),
            word_weights=words,
            comment_weights=_shares(side * comments.sum(axis=1)),
            comment_word_weights=_shares(side * comments),
            region_weights=_shares(side * cells.ravel()).reshape(cells.shape),
            features=np.array([whole.logit, passage.logit, thread, picture], np.float32),
            notes=(SKIMMED,) * is_skimmed,
        )

    def best_logit(self, reading: TokenizedPost) -> float:
        """Of the post's best passage."""
        (logits, trimmed), _ = self._piece_logits(reading)
        return self._spans(reading, logits, trimmed)[1].logit

    def _spans(self, reading: TokenizedPost, logits: Array, trimmed: Array) -> tuple[Span, Span]:
        """The whole message, or without one the text in the images; and the best passage of all."""
        pieces = piece_logits(reading.ids, logits, self.tables)
        passage = pieces.best_passage()
        _, least, bonus, most_gain = self.tables["rereading"]
        if passage.logit > least:
            trimmed = with_edges_reread(reading, trimmed, passage, self._read_alone)
        if not np.array_equal(logits, trimmed):
            again = piece_logits(reading.ids, trimmed, self.tables).best_passage()
            logit = min(again.logit + bonus, passage.logit + most_gain)
            passage = max(passage, again._replace(logit=logit))
        return pieces.span(0, len(reading.message) or len(reading.ids)), passage

    def _piece_logits(self, reading: TokenizedPost) -> tuple[Array, bool]:
        """(2, pieces), as `sentence_logits` gives them; and whether some were left unread."""
        by_grams = gram_logits(reading.ids, reading.sentence_starts, self.tables)
        logits, is_skimmed = np.stack([by_grams, by_grams]), False
        bounds = list(pairwise([*reading.sentence_starts, len(reading.ids)]))
        for kind in set(reading.kinds):
            sentences = {
                (start, end): tuple(reading.ids[start:end])
                for start, end in bounds
                if reading.kinds[start] == kind
            }
            affordable = _affordable(sentences, by_grams)
            for (start, end), sentence in sentences.items():
                if sentence in affordable:
                    logits[:, start:end] += self._encoded(sentence)
                else:
                    is_skimmed = True
        return logits, is_skimmed

    def _read_alone(self, ids: Sentence) -> Array:
        return np.asarray(self._encoded(ids)[0] + gram_logits(ids, [0], self.tables))

    def _comment_logits(self, reading: TokenizedPost) -> Array:
        """(comments, words)."""
        if not reading.comments:
            return np.zeros((0, 0))
        thread = padded(list(reading.comments.values()))
        return grams.token_logits(thread, self.tables["comment_grams"])

    def _cell_logits(self, regions: Sequence[Array]) -> Array:
        """(images, cells)."""
        if not regions:
            return np.zeros((0, 0))
        cells = np.stack(regions, dtype=np.float32) @ self.tables["image_direction"]
        return np.asarray(cells + self.tables["image_bias"])


def combined(whole: Span, passage: Span, context: float, review: float) -> tuple[float, Span]:
    """The post's logit, and the span that gave it. `context` is what comments and images add."""
    # Scores are rounded before they meet the threshold.
    lowest = float(np.clip(review - SCORE_STEP, SCORE_STEP, 1 - SCORE_STEP))
    # A passage that would not be flagged says nothing, since the whole ranks posts better.
    alone = passage.logit if passage.logit >= np.log(lowest / (1 - lowest)) else -np.inf
    # A whole that is too long to be a passage must not score what no padded copy of it could.
    together = min(whole.logit, passage.logit) + context
    return (alone, passage) if alone >= together else (together, whole)


def _affordable(sentences: dict[tuple[int, int], Sentence], logits: Array) -> set[Sentence]:
    """As many as the encoder may read, those first whose n-grams are most like a rumor's."""
    if sum(map(len, sentences.values())) + PIECES_PER_CALL * len(sentences) <= MAX_ENCODED_PIECES:
        return set(sentences.values())
    suspicion = {
        sentence: float(logits[start:end].sum()) / (end - start + SILENT_PIECES)
        for sentence, (start, end) in {value: key for key, value in sentences.items()}.items()
    }
    ranked = sorted(suspicion, key=suspicion.__getitem__, reverse=True)
    costs = np.cumsum([len(sentence) + PIECES_PER_CALL for sentence in ranked])
    return set(ranked[: costs.searchsorted(MAX_ENCODED_PIECES, "right")])


def _shares(parts: Array) -> Array:
    """Of what is positive along the last axis. They are even if nothing is."""
    positive = np.maximum(parts, 1e-9)
    return np.asarray(positive / positive.sum(axis=-1, keepdims=True))
