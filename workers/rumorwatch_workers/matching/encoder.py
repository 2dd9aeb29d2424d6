"""The matcher's sentence encoder: a passage's word pieces, and the vector that they make."""

from functools import cached_property
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.matching.piece_table import FIRST, LAST, PieceTable, gzipped_graph
from rumorwatch_workers.matching.terms import TENTHS, Lexicon

GRAPH, PIECES = "encoder.onnx.gz", "encoder-pieces.safetensors.gz"
TOKENIZER, LEXICON = "tokenizer.json", "lexicon.safetensors"
MAX_PIECES = 128


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self.table = PieceTable.read(folder / PIECES)
        counted = load_file(folder / LEXICON)
        self.lexicon = Lexicon(*(counted[name] for name in Lexicon._fields))
        self._importance = (counted["piece_weights"].astype(np.float32) / (5 * TENTHS)) ** 2
        self._norms = np.sqrt(np.einsum("ij,ij->i", self.table.rows, self.table.rows, dtype="f4"))

    def pieces(self, plain: str) -> Array:
        """The ids of the first 128, as uint16."""
        ids = self._tokenizer.encode(without_tag_marks(plain)).ids
        return np.array(ids[:MAX_PIECES] or [LAST], np.uint16)

    def vector(self, pieces: Array) -> Array:
        """At length 1. This is the pass of the transformer."""
        embeddings = self.table.embeddings(np.hstack([FIRST, pieces, LAST]))
        (vector,) = self._graph.run(None, {"embeddings": embeddings})
        return np.asarray(vector / np.linalg.norm(vector))

    def importance(self, pieces: Array) -> Array:
        """Near 0 for `the`, and about 4 for a rare piece."""
        return np.asarray(self._importance[pieces])

    def similarities(self, pieces: Array, others: Array) -> Array:
        """The cosine of each pair of pieces, out of context. Synonyms and translations are near."""
        rows, (distinct, places) = self.table.rows, np.unique(pieces, return_inverse=True)
        products = rows[distinct].astype(np.float32) @ rows[others].astype(np.float32).T
        return np.asarray(products / self._norms[distinct, None] / self._norms[others])[places]

    @cached_property
    def _graph(self) -> InferenceSession:
        return gzipped_graph(self._folder / GRAPH)


def without_tag_marks(plain: str) -> str:
    return plain.replace("#", " ").replace("_", " ")
