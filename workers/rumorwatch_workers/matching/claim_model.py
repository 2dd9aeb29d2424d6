"""The trained matcher: whether a passage tells a claim, and whether it spreads or denies it."""

import hashlib
import re
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnxruntime import InferenceSession
from safetensors.numpy import load_file

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.runtimes.sessions import small_graph
from rumorwatch_workers.inference.weights import MATCHER
from rumorwatch_workers.matching.disguises import HAN
from rumorwatch_workers.matching.encoder import GRAPH, LEXICON, PIECES, Encoder
from rumorwatch_workers.matching.judge import Judge, Stance
from rumorwatch_workers.matching.pair_features import pair_features
from rumorwatch_workers.matching.passages import excerpt_of
from rumorwatch_workers.matching.representation import Representation, cosines
from rumorwatch_workers.matching.terms import Kind, Terms, readable

BACKGROUND, SKETCH = "background.safetensors", "sketch.safetensors"
PAIR_GRAPH, ROUGH_GRAPH = "pairs.onnx", "rough-pairs.onnx"
# Raise it when the code turns the same text into another representation.
FORMAT = 2
# Enough for the pieces that the encoder reads, however the text is spaced out.
MAX_CHARACTERS = 2000
# About two words and about seven. Between them, a trained direction tells claims from exclamations.
LEAST_SUBSTANCE, AMPLE_SUBSTANCE = 7, 32
# So many pieces in two wordings, and the judge's log-odds below which they are two claims.
SHORT_PAIR, SURELY_OTHER = 56, -2

_HAN = re.compile(f"[{HAN}]")
_OTHER_WORD = re.compile(rf"[^\W\d_{HAN}]+")


class Words(NamedTuple):
    """What is known of a passage before any network reads it."""

    pieces: Array
    terms: Terms
    chinese_share: float


class ClaimModel:
    """Threads may share it. A file is loaded when it is first needed."""

    def __init__(self, folder: Path, cached: int | None = 4096) -> None:
        self._folder = folder
        self._graph = cache(self._load_graph)
        self.words = lru_cache(maxsize=cached)(self._words)
        self.represent = lru_cache(maxsize=cached)(self._represent)
        """One pass of the encoder over the first 128 pieces. `passages_of` cuts a longer text."""

    @cached_property
    def name(self) -> str:
        """Representations can be compared only if models of one name made them."""
        digest = hashlib.sha256(bytes([FORMAT]))
        for file in (GRAPH, PIECES, LEXICON, BACKGROUND):
            digest.update((self._folder / file).read_bytes())
        return digest.hexdigest()[:16]

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self._folder)

    @cached_property
    def judge(self) -> Judge:
        return Judge(self._folder)

    def sketch(self, passage: str) -> Representation:
        """As `represent`, at a small part of the cost: its vector is estimated from its pieces."""
        words, network = self.words(passage), self._sketch
        bag = network["weights"][words.pieces] @ self.encoder.table.rows[words.pieces]
        bag /= np.linalg.norm(bag)
        hidden = np.maximum(network["inner"] @ bag + network["inner_bias"], 0)
        vector = network["direct"] @ bag + network["outer"] @ hidden
        return self._described(words, vector / np.linalg.norm(vector))

    def makes_a_claim(self, passage: str) -> bool:
        """False for hashtags alone, and for a short exclamation such as `So scary!`."""
        terms = self.words(passage).terms
        substance = terms.substance()
        if not LEAST_SUBSTANCE <= substance < AMPLE_SUBSTANCE:
            return substance >= AMPLE_SUBSTANCE
        if Kind.NAME in terms.kinds:
            return True
        exclaiming = cosines(self._background["exclaiming"][None], self.represent(passage).vector)
        return bool(exclaiming < self._background["least_exclaiming"])

    def same_claim(self, post: Representation, claims: Sequence[Representation]) -> Array:
        """For each claim, the log-odds that the post tells it, whatever its stance."""
        return self._compare(PAIR_GRAPH, "same_claim", post, claims)

    def same_story(self, post: Representation, claims: Sequence[Representation]) -> Array:
        """As `same_claim`, but near misses count too. It is for pairs that the judge will read."""
        return self._compare(PAIR_GRAPH, "same_story", post, claims)

    def is_near_miss(self, post: Representation, claim: Representation) -> bool:
        """Whether the judge tells two short wordings apart. Longer ones are not worth its time."""
        is_short = len(post.pieces) + len(claim.pieces) <= SHORT_PAIR
        return is_short and self.judge.judgement(post.pieces, claim.pieces).odds < SURELY_OTHER

    def rough_odds(self, sketch: Representation, claims: Sequence[Representation]) -> Array:
        """An estimate of `same_story` from a post's sketch."""
        return self._compare(ROUGH_GRAPH, "same_story", sketch, claims)

    def stance(self, texts: Sequence[str], claim: Words | Representation | None = None) -> Stance:
        """Of a post's texts together: towards the claim, or else towards whatever they quote."""
        pieces = [self.words(part).pieces for text in texts for part in excerpt_of(text)]
        return self.judge.judgement(np.hstack(pieces), claim.pieces if claim else None).stance

    @cached_property
    def _background(self) -> dict[str, Array]:
        return load_file(self._folder / BACKGROUND)

    @cached_property
    def _sketch(self) -> dict[str, Array]:
        tables = load_file(self._folder / SKETCH)
        return {name: table.astype(np.float32) for name, table in tables.items()}

    def _words(self, passage: str) -> Words:
        plain = readable(passage[:MAX_CHARACTERS])
        encoder = self.encoder
        return Words(encoder.pieces(plain), encoder.lexicon.terms(plain), chinese_share(plain))

    def _represent(self, passage: str) -> Representation:
        words = self.words(passage)
        vector, means = self.encoder.vector(words.pieces), self._background["means"]
        return self._described(words, centred(vector, words.chinese_share, means))

    def _described(self, words: Words, vector: Array) -> Representation:
        return Representation(
            np.round(vector * (127 / np.abs(vector).max())).astype(np.int8),
            *words,
            typicality=float(np.sort(self._background["topics"] @ vector)[-3:].mean()),
        )

    def _load_graph(self, file: str) -> InferenceSession:
        return small_graph(self._folder / file)

    def _compare(
        self, file: str, output: str, post: Representation, claims: Sequence[Representation]
    ) -> Array:
        if not claims:
            return np.zeros(0, np.float32)
        features, _ = pair_features(self.encoder, post, claims)
        return np.asarray(self._graph(file).run([output], {"features": features})[0])


@cache
def shipped_model() -> ClaimModel:
    return ClaimModel(MATCHER)


def chinese_share(plain: str) -> float:
    characters, words = len(_HAN.findall(plain)), len(_OTHER_WORD.findall(plain))
    return characters / max(1, characters + words)


def centred(vector: Array, share: float, means: Array) -> Array:
    """What is left after the mean English or Chinese post is taken away, at length 1."""
    english, chinese = means
    vector = vector - (1 - share) * english - share * chinese
    return np.asarray(vector / np.linalg.norm(vector))
