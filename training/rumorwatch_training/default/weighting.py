"""How much each training post counts."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, repeat

import numpy as np

from rumorwatch_training.data.batches import Example
from rumorwatch_workers.domain.arrays import Array

MOST_WEIGHT = 3


def labels_of(examples: Sequence[Example]) -> Array:
    return np.array([example.label for example in examples])


def balanced(examples: Sequence[Example], by_source: Mapping[str, float] | None = None) -> Array:
    """Each source's two classes weigh the same, so that telling the source apart gains nothing.

    `by_source` multiplies the weights of the sources that it names.
    """
    counts = Counter((example.source, example.label) for example in examples)

    def weight(source: str, label: int) -> float:
        same, other = counts[source, label], counts[source, 1 - label]
        balance = min(MOST_WEIGHT, (same + other) / (2 * same)) if other else 1
        return balance * (by_source or {}).get(source, 1)

    return np.array([weight(example.source, example.label) for example in examples])


def drawn(examples: Sequence[Example], weights: Array, rng: random.Random) -> list[Example]:
    """On average, each example is among them as often as its weight says."""
    counts = [int(weight + rng.random()) for weight in weights]
    return [*chain.from_iterable(map(repeat, examples, counts))]
