"""All that the matcher keeps of one passage."""

import struct
from typing import NamedTuple, Self

import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.matching.terms import Terms

WIDTH = 384
_HEADER = struct.Struct("<ffHH")


class Representation(NamedTuple):
    vector: Array
    """int8, less the mean of ordinary posts in its language. Only its direction counts."""
    pieces: Array
    terms: Terms
    chinese_share: float
    typicality: float
    """How near it is to everyday posts. Two such passages are alike without sharing a claim."""

    @property
    def is_chinese(self) -> bool:
        return self.chinese_share > 0.5

    def to_bytes(self) -> bytes:
        """About a kilobyte. It begins with the vector."""
        sizes = len(self.pieces), len(self.terms.hashes)
        header = _HEADER.pack(self.chinese_share, self.typicality, *sizes)
        arrays = self.pieces, *self.terms
        return b"".join([self.vector.tobytes(), header, *(array.tobytes() for array in arrays)])

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        chinese_share, typicality, piece_count, term_count = _HEADER.unpack_from(stored, WIDTH)
        arrays, offset = [], WIDTH + _HEADER.size
        layout = [("<u2", piece_count), ("<u4", term_count)]
        for kind, count in (*layout, ("u1", term_count), ("u1", term_count)):
            arrays.append(np.frombuffer(stored, kind, count, offset))
            offset += arrays[-1].nbytes
        pieces, *terms = arrays
        vector = np.frombuffer(stored, np.int8, WIDTH)
        return cls(vector, pieces, Terms(*terms), chinese_share, typicality)


def cosines(vectors: Array, vector: Array) -> Array:
    rows, other = vectors.astype(np.float32), vector.astype(np.float32)
    return np.asarray(rows @ other / np.sqrt(np.einsum("ij,ij->i", rows, rows) * (other @ other)))
