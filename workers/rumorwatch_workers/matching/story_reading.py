"""What the matcher reads in a story's posts: their claim, their stance, and whether to check it."""

from functools import cache

import numpy as np
from safetensors.numpy import load_file

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.verdicts import StanceLabel
from rumorwatch_workers.inference.weights import MATCHER
from rumorwatch_workers.matching.claim_model import shipped_model
from rumorwatch_workers.matching.passages import passages_of
from rumorwatch_workers.matching.representation import Representation

CHECKWORTHINESS = MATCHER / "checkworthiness.safetensors"
DOUBTING: tuple[StanceLabel, ...] = ("asks", "denies")
# With no claim to compare, one ordinary comment in ten would be taken for doubt at 0.5.
SURE_WITHOUT_CLAIM = 0.8


def claim_in(words: str) -> Representation | None:
    """Of the first passage that says enough to be compared."""
    passage = _claiming_passage(words)
    return None if passage is None else shipped_model().represent(passage)


def claim_to_group(words: str) -> Representation | None:
    """As `claim_in`, but a Chinese one is only sketched, which groups about as well.

    Sketches would run English stories together.
    """
    if (passage := _claiming_passage(words)) is None:
        return None
    sketch = shipped_model().sketch(passage)
    return sketch if sketch.is_chinese else shipped_model().represent(passage)


def _claiming_passage(words: str) -> str | None:
    """Only the first two are tried."""
    return next(filter(shipped_model().makes_a_claim, passages_of(words)[:2]), None)


def stance_of(words: str, claim: Representation | None = None) -> StanceLabel:
    if not words.strip():
        return "unclear"
    stance = shipped_model().stance([words], claim)
    return stance.label() if claim or max(stance) >= SURE_WITHOUT_CLAIM else "unclear"


def checkworthiness(words: str) -> float:
    """The chance that they state something that could be checked, as a greeting does not."""
    if (claim := claim_in(words)) is None:
        return 0.0
    odds = checkworthiness_features(claim) @ _head()["weights"] + _head()["bias"][0]
    return float(1 / (1 + np.exp(-odds)))


def checkworthiness_features(claim: Representation) -> Array:
    vector = claim.vector.astype(np.float32)
    return np.asarray(vector / np.linalg.norm(vector))


@cache
def _head() -> dict[str, Array]:
    return load_file(CHECKWORTHINESS)
