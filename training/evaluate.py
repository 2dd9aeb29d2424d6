"""Measures a bundle by the path that serves it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import metrics

from training.datasets import LabelledPost
from training.image_cache import evidence_of
from workers.errors import SetupError
from workers.network import Array
from workers.progress import track
from workers.scoring.scorer import Scorer
from workers.settings import Settings

RESAMPLES = 500


def evaluate_classifier(
    model: Path | None, posts: Sequence[LabelledPost], settings: Settings
) -> dict[str, Any]:
    """On the test part, or on all of a set that has none. An unscored post counts as passed."""
    scorer = Scorer(model)
    posts = [item for item in posts if item.part == "test"] or posts
    labels = np.array([item.is_rumor for item in posts])
    if len(set(labels)) < 2:
        raise SetupError("measuring needs both rumors and non-rumors")
    verdicts = [scorer.score(item) for item in track(evidence_of(posts, settings), "Scoring")]
    scores = np.array([verdict.score or 0 for verdict in verdicts])
    alerts = np.array([verdict.decision == "alert" for verdict in verdicts])
    # Posts that share an image are not independent, so they are resampled together.
    groups = [(item.post.images or [item.post.id])[0] for item in posts]
    return {
        "model": scorer.card.name,
        "posts": len(posts),
        "unscored": sum(verdict.score is None for verdict in verdicts),
        **figures(labels, scores),
        "rumors_alerted": round(float(alerts[labels].mean()), 4),
        "others_alerted": round(float(alerts[~labels].mean()), 4),
        "intervals": intervals(labels, scores, groups),
    }


def figures(labels: Array, scores: Array) -> dict[str, float]:
    false_alarms, recall, _ = metrics.roc_curve(labels, scores, drop_intermediate=False)
    values = {
        "accuracy": np.mean(labels == (scores >= 0.5)),
        "macro_f1": metrics.f1_score(labels, scores >= 0.5, average="macro"),
        "auc": metrics.auc(false_alarms, recall),
        "recall_at_1pct_fpr": recall[false_alarms <= 0.01].max(),
    }
    return {name: round(float(value), 4) for name, value in values.items()}


def intervals(labels: Array, scores: Array, groups: Sequence[str]) -> dict[str, list[float]]:
    """95% intervals, by the bootstrap over groups."""
    dice = np.random.default_rng(0)
    names, membership = np.unique(groups, return_inverse=True)
    samples: list[dict[str, float]] = []
    while len(samples) < RESAMPLES:
        draws = np.bincount(dice.integers(len(names), size=len(names)), minlength=len(names))
        chosen = np.repeat(np.arange(len(labels)), draws[membership])
        if 0 < labels[chosen].sum() < len(chosen):
            samples.append(figures(labels[chosen], scores[chosen]))
    return {
        name: np.percentile([sample[name] for sample in samples], [2.5, 97.5]).round(4).tolist()
        for name in samples[0]
    }
