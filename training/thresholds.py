"""Sets a bundle's thresholds from how it serves the dev posts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from workers.progress import track
from workers.scoring.bundle import Card, Sight, Thresholds
from workers.scoring.evidence import Evidence
from workers.scoring.scorer import Scorer

ALERT_FALSE_ALARMS, REVIEW_FALSE_ALARMS = 0.01, 0.05


def calibrate(folder: Path, dev: Sequence[Evidence], is_rumor: Sequence[bool]) -> Card:
    """A post meets several students as its evidence arrives, and its highest score counts."""
    scorer = Scorer(folder)
    hits: dict[Sight, list[bool]] = defaultdict(list)
    ordinary = []
    for evidence, label in zip(track(dev, "Setting thresholds"), is_rumor, strict=True):
        scores = {sight: scorer.score(part).score or 0 for sight, part in _stages(evidence).items()}
        for sight, score in scores.items():
            hits[sight].append((score >= 0.5) == label)
        if not label:
            ordinary.append(max(scores.values()))
    quantiles = np.quantile(ordinary, [1 - ALERT_FALSE_ALARMS, 1 - REVIEW_FALSE_ALARMS])
    alert, review = np.maximum(quantiles, 0.5).round(4).tolist()
    scorer.card.thresholds = Thresholds(alert=alert, review=review)
    scorer.card.figures = {
        sight.graph: {"dev_posts": len(own), "dev_accuracy": round(sum(own) / len(own), 4)}
        for sight, own in sorted(hits.items())
    }
    scorer.card.save(folder)
    return scorer.card


def _stages(evidence: Evidence) -> dict[Sight, Evidence]:
    return {
        Sight(bool(images), bool(comments)): replace(evidence, images=images, comments=comments)
        for images in ((), evidence.images)
        for comments in ((), evidence.comments)
    }
