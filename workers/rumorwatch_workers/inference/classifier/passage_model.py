"""Runs the default model, whose decision on a post is never below that on a passage of it alone.

Each piece has a logit: the encoder's, from the piece's own sentence, plus that of its n-grams. Two
logits follow. One weighs the whole message with its comments and images. The other is the best
passage's, which nothing written around it can lower. The higher speaks for the post.
"""

from collections.abc import Sequence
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
from rumorwatch_workers.inference.classifier.pieces import Pieces, TextEncoder
from rumorwatch_workers.inference.classifier.sentence_reader import read_sentences
from rumorwatch_workers.inference.classifier.spans import Span
from rumorwatch_workers.inference.classifier.tables import load_tables
from rumorwatch_workers.inference.classifier.text_logits import TextScorer
from rumorwatch_workers.inference.classifier.tokenization import TokenizedPost

# So that one `Is this true?` under an ordinary post cannot flag it.
MAX_PER_COMMENT = 2.5

SKIMMED = "the text is very long: the sentences least like a rumor were scored by n-grams alone"


class PassageModel:
    def __init__(self, folder: Path, card: Card) -> None:
        self.card, self.lexicon = card, Pieces(folder / TOKENIZER)
        self.encoder = TextEncoder(folder / TEXT_ENCODER)
        self.tables = load_tables(folder / EMBEDDINGS, card.format_version)
        self._texts = TextScorer(self.encoder, self.tables)

    def read(self, evidence: Evidence) -> TokenizedPost:
        return read_sentences(evidence, self.lexicon, tuple(self.card.languages))

    def predict(
        self, reading: TokenizedPost, regions: Sequence[Array], review: float
    ) -> Prediction:
        """A passage counts only if it reaches the score `review`."""
        logits, whole, passage, is_skimmed = self._texts.score(reading)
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
        return self._texts.score(reading).passage.logit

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


def _shares(parts: Array) -> Array:
    """Of what is positive along the last axis. They are even if nothing is."""
    positive = np.maximum(parts, 1e-9)
    return np.asarray(positive / positive.sum(axis=-1, keepdims=True))
