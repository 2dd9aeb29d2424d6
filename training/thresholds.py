"""Sets a bundle's thresholds from how it serves the dev posts."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from training.labels import LabelledPost
from workers.progress import track
from workers.scoring.card import Card, Sight, Thresholds
from workers.scoring.evidence import Evidence
from workers.scoring.scorer import Scorer


def set_thresholds(
    card: Card, folder: Path, dev: Sequence[Evidence], posts: Sequence[LabelledPost]
) -> None:
    """A post meets several graphs as its evidence arrives, and its highest score counts."""
    card.save(folder)
    scorer = Scorer(folder)
    hits: dict[Sight, list[bool]] = defaultdict(list)
    ordinary = []
    for evidence, item in zip(track(dev, "Setting thresholds"), posts, strict=True):
        scores = {
            sight: scorer.score(part).score or 0
            for sight, part in evidence.stages().items()
            if sight.graph in card.graphs
        }
        for sight, score in scores.items():
            hits[sight].append((score >= 0.5) == item.is_rumor)
        if not item.is_rumor:
            ordinary.append(max(scores.values()))
    card.thresholds = Thresholds.above(ordinary, floor=0.5)
    card.figures = {
        sight.graph: {"dev_posts": len(own), "dev_accuracy": round(sum(own) / len(own), 4)}
        for sight, own in sorted(hits.items())
    }
