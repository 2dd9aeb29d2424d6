"""Runs the folder that training hands to serving. docs/bundle.md describes its files."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from workers.errors import SetupError
from workers.network import Array, small_graph
from workers.scoring import grams
from workers.scoring.card import Card, Sight
from workers.scoring.pieces import Pieces, TextEncoder, by_kind
from workers.scoring.words import PADDING, Lexicon, Vocabulary

SHIPPED = Path(__file__).with_name("shipped")

VOCABULARY = "vocabulary.txt"
EMBEDDINGS = "embeddings.safetensors"
TOKENIZER = "tokenizer.json"
TEXT_ENCODER = "text-encoder.onnx"
FILES = (VOCABULARY, EMBEDDINGS, TOKENIZER, TEXT_ENCODER)

# A mean over pieces counts this many more, which say nothing. So a few words cannot be sure.
SHORTEST = 4
# So that a new comment or image does not encode its post again.
REMEMBERED_TEXTS = 20_000

NOTHING = np.empty(0)


class Prediction(NamedTuple):
    """A graph's outputs. Each set of weights sums to 1, or is empty."""

    score: Array
    word_weights: Array
    comment_weights: Array = NOTHING
    comment_word_weights: Array = NOTHING
    """(comments, words), summing to 1 for each comment."""
    region_weights: Array = NOTHING
    """(images, 49)."""
    classes: Array = NOTHING
    features: Array = NOTHING
    """What the last layer reads."""


class Bundle:
    def __init__(self, folder: Path) -> None:
        """Raises SetupError for a folder that is not a whole bundle of a known format."""
        self.lexicon: Lexicon
        self._encoder = None
        self._leanings = lru_cache(REMEMBERED_TEXTS)(self._lean)
        try:
            self.card = Card.load(folder)
            if self.card.text_encoder:
                self.lexicon = Pieces(folder / TOKENIZER)
                self._encoder = TextEncoder(folder / TEXT_ENCODER)
            else:
                self.lexicon = Vocabulary.from_bytes((folder / VOCABULARY).read_bytes())
            is_bare = self.card.text_encoder and self.card.method != "default"
            self._tables = {} if is_bare else load_file(folder / EMBEDDINGS)
            self._graphs = {name: small_graph(folder / name) for name in self.card.graphs}
        except Exception as error:  # Each file's library has errors of its own.
            raise SetupError(f"{folder} is not a usable model bundle: {error}") from error

    def can_see(self, sight: Sight) -> bool:
        return sight.graph in self._graphs

    def predict(
        self,
        ids: Sequence[int],
        kinds: Sequence[int],
        comments: Sequence[Sequence[int]],
        regions: Sequence[Array],
        language: str | None,
    ) -> Prediction:
        """One post at a time, so that its score cannot depend on the batch it came in."""
        comment_ids = cache(partial(padded, comments))
        inputs: dict[str, Callable[[], Array]] = {
            "kinds": lambda: np.array(kinds, np.int64),
            "language": lambda: np.array(self.card.languages.index(str(language)), np.int64),
            "words": lambda: self._words(ids, kinds),
            "leanings": lambda: np.concatenate([*map(self._leanings, by_kind(ids, kinds))]),
            "comments": lambda: self._vectors(comment_ids()),
            "comment_grams": lambda: grams.leanings(comment_ids(), self._tables["comment_grams"]),
            "comment_mask": lambda: comment_ids() != PADDING,
            "regions": lambda: np.stack(regions, dtype=np.float32),
        }
        graph = self._graphs[Sight(bool(regions), bool(comments)).graph]
        names = [output.name for output in graph.get_outputs()]
        values = graph.run(
            names, {own.name: inputs[own.name]()[None] for own in graph.get_inputs()}
        )
        return Prediction(**{name: value[0] for name, value in zip(names, values, strict=True)})

    def _words(self, ids: Sequence[int], kinds: Sequence[int]) -> Array:
        return self._encoder.states(ids, kinds) if self._encoder else self._vectors(np.array(ids))

    def _vectors(self, ids: Array) -> Array:
        return np.asarray(self._tables["words"][ids], np.float32)

    def _lean(self, ids: tuple[int, ...]) -> Array:
        assert self._encoder is not None
        return text_leanings(ids, self._encoder.encode(ids), self._tables)


def text_leanings(ids: Sequence[int], states: Array, tables: Mapping[str, Array]) -> Array:
    """For the default model: each piece's part in its text's logit."""
    says = states.astype(np.float32) @ tables["direction"] / (len(ids) + SHORTEST)
    return np.asarray(says + grams.leanings(np.array([ids]), tables["grams"])[0], np.float32)


def padded(rows: Sequence[Sequence[int]]) -> Array:
    lengths = np.array([*map(len, rows)])
    table = np.full((len(rows), lengths.max()), PADDING, np.int64)
    table[np.arange(table.shape[1]) < lengths[:, None]] = np.fromiter(chain(*rows), np.int64)
    return table
