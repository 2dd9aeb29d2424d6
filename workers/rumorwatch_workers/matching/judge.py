"""A cross-encoder, which reads a passage and a claim together."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.verdicts import StanceLabel
from rumorwatch_workers.matching.piece_table import FIRST, LAST, PieceTable, gzipped_graph

GRAPH, PIECES = "judge.onnx.gz", "judge-pieces.safetensors.gz"
CLAIM_PIECES = 72
# Lower, more than 2% of denials in unfamiliar words would keep a high score's alert.
SURELY_SPREADS = 0.99


class Stance(NamedTuple):
    """Probabilities, which sum to 1."""

    spreads: float
    asks: float
    denies: float

    def label(self) -> StanceLabel:
        """`spreads` can let an alert through, so it takes more than being the likeliest."""
        if self.spreads >= SURELY_SPREADS:
            return "spreads"
        return "denies" if self.denies >= 0.5 else "asks" if self.asks >= 0.5 else "unclear"


class Judgement(NamedTuple):
    odds: float
    """The log-odds that the passage tells the claim, whatever its stance."""
    stance: Stance


class Judge:
    """Threads may share it. A pair costs several times as much as encoding its passage."""

    def __init__(self, folder: Path) -> None:
        self._table, self._graph = PieceTable.read(folder / PIECES), gzipped_graph(folder / GRAPH)
        self._judgement = lru_cache(maxsize=4096)(self._run)

    def judgement(self, post: Array, claim: Array | None) -> Judgement:
        """Of their pieces. With no claim, the stance is towards whatever the post speaks of."""
        return self._judgement(joined_pieces(post, claim).tobytes())

    def _run(self, joined: bytes) -> Judgement:
        pieces = np.frombuffer(joined, np.uint16)
        inputs = {"embeddings": self._table.embeddings(pieces), "in_post": in_post(pieces)}
        (logits,) = self._graph.run(None, inputs)
        odds = np.exp(logits[1:] - logits[1:].max())
        return Judgement(float(logits[0]), Stance(*(odds / odds.sum()).tolist()))


def joined_pieces(post: Array, claim: Array | None) -> Array:
    """The claim takes the place that the query had in pretraining."""
    query = post[:0] if claim is None else claim[:CLAIM_PIECES]
    return np.hstack([FIRST, query, LAST, LAST, post, LAST]).astype(np.uint16)


def in_post(pieces: Array) -> Array:
    """For joined pieces: 1 after the mark that ends the claim, and 0 up to it."""
    return (np.cumsum(pieces == LAST) >= 2).astype(np.float32)
