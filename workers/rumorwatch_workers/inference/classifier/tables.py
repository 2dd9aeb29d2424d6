"""What the default model has besides its encoder. docs/bundle.md lists the tables."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.classifier import grams
from rumorwatch_workers.inference.classifier.spans import PieceLogits

Tables = dict[str, Array]
DENIAL_BUCKETS = 2**18

_OF_FORMAT_3 = (
    *("direction", "grams", "scales", "is_chinese"),
    *("comment_grams", "image_direction", "image_bias"),
)
# With what each means in a bundle of format 3.
_ADDED_BY_FORMAT_4: Tables = {
    "rereading": np.array([0.8, np.inf, -0.4, 1.2]),
    "trim_levels": np.zeros(0),
    "denial_grams": np.zeros(DENIAL_BUCKETS, np.float16),
    "denial_direction": np.zeros(1, np.float32),
    "denial_bar": np.array(np.inf),
}


def load_tables(path: Path, format_version: int) -> Tables:
    tables = (_ADDED_BY_FORMAT_4 if format_version == 3 else {}) | load_file(path)
    if missing := {*_OF_FORMAT_3, *_ADDED_BY_FORMAT_4} - set(tables):
        raise ValueError(f"its table '{min(missing)}' is missing")
    return tables


def gram_logits(buckets: Array, tables: Tables) -> Array:
    """For each piece of one text."""
    rarity, weights = tables["grams"].take(buckets, axis=1).astype(np.float32)
    return np.asarray(grams.spread(rarity * weights)[0])


def piece_logits(ids: Sequence[int], logits: Array, tables: Tables) -> PieceLogits:
    return PieceLogits(logits, tables["is_chinese"].take(ids), tables["scales"])
