"""Logistic regression that can start from another model's logits, and the n-gram features."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse, special

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.classifier import grams


def regress(
    features: Array | sparse.csr_array,
    labels: Array,
    penalty: float,
    weights: Array | float = 1,
    offsets: Array | float = 0,
    least: Array | None = None,
    has_intercept: bool = True,
) -> tuple[Array, float]:
    """Coefficients and an intercept, to add to the offsets. `least` bounds the coefficients."""

    def loss(values: Array) -> tuple[float, Array]:
        slopes, logits = values[:-1], features @ values[:-1] + values[-1] + offsets
        errors = weights * (special.expit(logits) - labels)
        total = np.sum(weights * (np.logaddexp(0, logits) - labels * logits))
        gradient = np.append(features.T @ errors + penalty * slopes, errors.sum() * has_intercept)
        return total + penalty * slopes @ slopes / 2, gradient

    bounds = None if least is None else optimize.Bounds(np.append(least, -np.inf))
    start = np.zeros(features.shape[1] + 1)
    options = {"maxiter": 150, "maxcor": 5, "ftol": 1e-6}
    best = optimize.minimize(
        loss, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options
    ).x
    return best[:-1], float(best[-1])


def documents_with(documents: Sequence[Array]) -> Array:
    """For each bucket, from each document's buckets."""
    counts = np.zeros(grams.BUCKETS)
    for buckets in documents:
        counts[buckets.ravel()] += 1
    return counts


def rarity_of(counts: Array, documents: int) -> Array:
    """The inverse document frequency of each bucket."""
    rarity: Array = np.log((1 + documents) / (1 + counts)) + 1
    rarity[0] = 0
    return np.asarray(rarity, np.float16)


def sparse_rows(buckets: Sequence[Array], values: Sequence[Array]) -> sparse.csr_array:
    """A row for each document, from its buckets and their values, which are alike in shape."""
    data = np.concatenate([value[row > 0] for row, value in zip(buckets, values, strict=True)])
    columns = np.concatenate([row[row > 0].astype(np.int32) for row in buckets])
    starts = np.cumsum([0, *map(np.count_nonzero, buckets)])
    features = sparse.csr_array((data, columns, starts), (len(buckets), grams.BUCKETS))
    features.sum_duplicates()
    return features


def regress_sparse(
    features: sparse.csr_array,
    labels: Array,
    penalty: float,
    weights: Array | float = 1,
    offsets: Array | float = 0,
    has_intercept: bool = True,
) -> tuple[Array, float]:
    """As `regress`. It solves only for the columns that are in use, which is many times faster."""
    used, slopes = np.unique(features.indices), np.zeros(features.shape[1])
    slopes[used], intercept = regress(
        features[:, used], labels, penalty, weights, offsets, None, has_intercept
    )
    return slopes, intercept
