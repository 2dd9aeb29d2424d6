"""A pretrained transformer without torch: its word pieces, and a state for each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.text import content, places_in
from rumorwatch_workers.inference.classifier.words import Word
from rumorwatch_workers.inference.runtimes.sessions import small_graph

Piece = tuple[str, int, int, int]
"""The fields of a Word."""


class Pieces:
    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # A post's "[SEP]" is text like any other.

    def __len__(self) -> int:
        return int(self._tokenizer.get_vocab_size())

    def split(self, text: str) -> Iterator[Word]:
        folded = content(text)
        places = places_in(text, folded)
        for piece, start, end, id_ in self.split_plain(folded):
            yield Word(piece, places[start], places[end - 1] + 1, id_)

    def split_plain(self, plain: str) -> list[Piece]:
        """Of a text that `content` gave. It makes plain tuples, since every post comes by here."""
        found = self._tokenizer.encode(plain, add_special_tokens=False)
        return [
            (piece, start, end, id_)
            for id_, piece, (left, end) in zip(found.ids, found.tokens, found.offsets, strict=True)
            if piece != "▁"  # That one only says that a word begins.
            and (start := end - len(plain[left:end].lstrip())) < end
        ]


def by_kind(ids: Sequence[int], kinds: Sequence[int]) -> list[tuple[int, ...]]:
    """The message, and then the text in its images, if any. They are read apart."""
    border = kinds.count(kinds[0])
    return [tuple(part) for part in (ids[:border], ids[border:]) if part]


class TextEncoder:
    def __init__(self, path: Path) -> None:
        self._graph = small_graph(path)

    def states(self, ids: Sequence[int], kinds: Sequence[int]) -> Array:
        """(pieces, width)."""
        return np.concatenate([*map(self.encode, by_kind(ids, kinds))], dtype=np.float32)

    def encode(self, ids: tuple[int, ...]) -> Array:
        (states,) = self._graph.run(None, {"ids": np.array([ids], np.int64)})
        return np.asarray(states[0], np.float16)
