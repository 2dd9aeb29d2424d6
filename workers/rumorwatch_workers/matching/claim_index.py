"""Finds, among many claims, the few that a passage may tell: by its vector and its rare terms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.matching.postings import Postings
from rumorwatch_workers.matching.representation import WIDTH, Representation, cosines
from rumorwatch_workers.matching.terms import TENTHS, Terms, places_among

# From each of the two searches.
SHORTLIST = 24
# A term that more than one post in 90 has finds nothing.
LEAST_WEIGHT = 4.5 * TENTHS
# What the cosine of the terms counts beside that of the vectors.
TERM_GAIN = 1.5


@dataclass(frozen=True)
class ClaimIndex:
    """It never changes, so threads may share it. Every row is searched, so order plays no part."""

    stored: Sequence[bytes] = ()
    """Each row's representation."""
    signs: Array = field(default_factory=lambda: np.zeros((WIDTH // 64, 0), np.uint64))
    """A bit for each dimension of each row's vector."""
    norms: Array = field(default_factory=lambda: np.zeros(0))
    """Of each row's terms."""
    postings: Postings = field(default_factory=Postings)
    is_chinese: Array = field(default_factory=lambda: np.zeros(0, bool))
    lengths: Array = field(default_factory=lambda: np.zeros(0, np.uint8))
    """In pieces."""

    @cached_property
    def pieces_by_language(self) -> Array:
        """Of the English rows, and of the Chinese."""
        return np.bincount(self.is_chinese, self.lengths, 2)

    def changed(self, is_kept: Array, added: Sequence[bytes]) -> "ClaimIndex":
        """The kept rows close ranks, and the added ones follow them."""
        keys, norms, is_chinese, lengths = [], [], [], []
        for claim in map(Representation.from_bytes, added):
            hashes, squares = _rare(claim.terms)
            keys.append(hashes)
            norms.append(math.sqrt(squares.sum()))
            is_chinese.append(claim.is_chinese)
            lengths.append(len(claim.pieces))
        return ClaimIndex(
            [*compress(self.stored, is_kept), *added],
            np.ascontiguousarray(np.hstack([self.signs[:, is_kept], _signs(_vectors(added)).T])),
            np.append(self.norms[is_kept], norms),
            self.postings.changed(is_kept, keys),
            np.append(self.is_chinese[is_kept], np.array(is_chinese, bool)),
            np.append(self.lengths[is_kept], np.array(lengths, np.uint8)),
        )

    def claims(self, rows: Array) -> list[Representation]:
        return [Representation.from_bytes(self.stored[row]) for row in rows.tolist()]

    def nearest(self, post: Representation, limit: int) -> tuple[Array, Array]:
        """Rows and their similarities from 0 to 1, the best first."""
        worded, overlaps = self._by_terms(post.terms)
        rows = np.union1d(self._by_vector(post.vector), worded[_lowest(-overlaps)])
        scores = cosines(_vectors([self.stored[row] for row in rows.tolist()]), post.vector)
        places, is_worded = places_among(worded, rows)
        scores[is_worded] += TERM_GAIN * overlaps[places[is_worded]]
        best = np.argsort(-scores, kind="stable")[:limit]
        return rows[best], np.maximum(scores[best], 0) / (1 + TERM_GAIN)

    def coverage(self, terms: Terms) -> float:
        """The greatest share of any row's rare terms that are among these. It needs no encoder."""
        rows, shared = self.postings.search(*_rare(terms))
        return float((shared / self.norms[rows] ** 2).max(initial=0))

    def _by_terms(self, terms: Terms) -> tuple[Array, Array]:
        hashes, squares = _rare(terms)
        rows, shared = self.postings.search(hashes, squares)
        return rows, shared / (self.norms[rows] * np.sqrt(squares.sum()))

    def _by_vector(self, vector: Array) -> Array:
        distances = np.zeros(len(self.stored), np.uint16)
        for words, word in zip(self.signs, _signs(vector), strict=True):
            distances += np.bitwise_count(words ^ word)
        return _lowest(distances)


def _lowest(values: Array) -> Array:
    """The places of a shortlist of them, with all ties unless a flood of equal entries ties."""
    if len(values) <= SHORTLIST:
        return np.arange(len(values))
    bound = np.partition(values, SHORTLIST)[SHORTLIST]
    return np.append(
        np.flatnonzero(values < bound), np.flatnonzero(values == bound)[: 4 * SHORTLIST]
    )


def _rare(terms: Terms) -> tuple[Array, Array]:
    """Their hashes and their squared weights."""
    is_rare = terms.weights >= LEAST_WEIGHT
    return terms.hashes[is_rare], terms.weights[is_rare].astype(np.float64) ** 2


def _vectors(stored: Sequence[bytes]) -> Array:
    return np.frombuffer(b"".join([row[:WIDTH] for row in stored]), np.int8).reshape(-1, WIDTH)


def _signs(vectors: Array) -> Array:
    return np.packbits(vectors > 0, axis=-1).view(np.uint64)
