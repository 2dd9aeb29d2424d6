"""Sets thresholds for each language, and scales the logits so that one pair serves for all."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from rumorwatch_training.data.labels import LabelledPost
from rumorwatch_training.default.text_features import script_of
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.model_card import SCORE_STEP, Thresholds
from rumorwatch_workers.environment.progress import track
from rumorwatch_workers.inference.classifier.scorer import Scorer

# With fewer, the 1% of ordinary posts that may alert is less than three posts.
ORDINARY_FOR_THRESHOLDS = 300
# Under the 1% and 5% that are promised, since other posts will differ from these.
ALERT_SHARE, REVIEW_SHARE = 0.007, 0.045
# The logits of the two thresholds are at least this far apart.
MIN_GAP = 0.5
SCRIPTS = ("Latin", "Chinese")


class Peak(NamedTuple):
    """The highest score that an ordinary post can get as its evidence arrives."""

    source: str
    script: str
    score: float


def peaks_of(
    scorer: Scorer, evidence: Sequence[Evidence], posts: Sequence[LabelledPost]
) -> list[Peak]:
    """Of ordinary posts."""
    return [
        Peak(item.source, SCRIPTS[script_of(scorer.model.read(known))], score)
        for known, item in zip(track(evidence, "Setting thresholds"), posts, strict=True)
        if (score := scorer.peak(known)) is not None
    ]


def thresholds_by_script(peaks: Sequence[Peak]) -> dict[str, Thresholds]:
    """The commonest script first. Each has the strictest that any large enough source asks for."""
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for source, script, score in peaks:
        scores[script][source].append(score)
    found: dict[str, Thresholds] = {}
    for script, count in Counter(peak.script for peak in peaks).most_common():
        if found and count < ORDINARY_FOR_THRESHOLDS:
            break
        sources = scores[script].values()
        groups = [group for group in sources if len(group) >= ORDINARY_FOR_THRESHOLDS]
        pairs = [
            Thresholds.above(group, ALERT_SHARE, REVIEW_SHARE, floor=0.5)
            for group in groups or [[score for group in sources for score in group]]
        ]
        found[script] = Thresholds(
            alert=max(pair.alert for pair in pairs), review=max(pair.review for pair in pairs)
        )
    return found


def rescaled(scales: Array, by_script: dict[str, Thresholds]) -> Array:
    """So that each script's thresholds fall on those of the first."""
    logits = {script: _logits(pair) for script, pair in by_script.items()}
    common, scales = next(iter(logits.values())), scales.copy()
    for script, limits in logits.items():
        slope, intercept = np.polyfit(limits, common, 1)
        scales[SCRIPTS.index(script)] = slope * scales[SCRIPTS.index(script)] + [0, intercept]
    return scales


def _logits(thresholds: Thresholds) -> list[float]:
    review, alert = logit(np.minimum([thresholds.review, thresholds.alert], 1 - SCORE_STEP))
    return [review, max(alert, review + MIN_GAP)]
