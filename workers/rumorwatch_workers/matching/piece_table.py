"""A transformer's input embeddings, and the gzipped files in which the large weights ship."""

import gzip
from pathlib import Path
from typing import NamedTuple, Self

from onnxruntime import InferenceSession
from safetensors.numpy import load

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.runtimes.sessions import small_graph

# The ids of the marks that begin and end a text.
FIRST, LAST = 1, 2


class PieceTable(NamedTuple):
    """An embedding is the mean of all, plus the piece's scale times its int8 row."""

    mean: Array
    scales: Array
    rows: Array

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**load(gzip.decompress(path.read_bytes())))

    def embeddings(self, pieces: Array) -> Array:
        return self.mean + self.scales[pieces, None] * self.rows[pieces]  # type: ignore[no-any-return]


def gzipped_graph(path: Path) -> InferenceSession:
    return small_graph(gzip.decompress(path.read_bytes()))
