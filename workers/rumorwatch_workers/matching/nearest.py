"""Ranks the known rumors by how like a post they are."""

import math
from collections.abc import Iterator

from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.matching.bank_index import BankIndex
from rumorwatch_workers.matching.claim_index import ClaimIndex
from rumorwatch_workers.matching.passages import passages_of
from rumorwatch_workers.matching.pictures import Distances
from rumorwatch_workers.matching.retellings import (
    Retelling,
    candidates,
    judges_odds,
    most_promising,
)
from rumorwatch_workers.matching.word_search import PASSAGES

CANDIDATES, JUDGED = 32, 5
# The judge is asked about a claim with at least these odds, and at most this far behind the best.
LEAST_ODDS, MOST_BEHIND = -4, 5
# Any other is taken to get this much less from it than from the pair network, and less than even.
UNJUDGED_LOSS = 3
# The odds are for telling a match from none. Among near misses, plain likeness counts too.
SIMILARITY_GAIN = 8
# The score that is shown as a similarity of 0.5, and the step from there to 0.73.
MIDDLE_SCORE, SCORE_SCALE = 3, 4


def nearest_ids(
    index: BankIndex, post: Evidence, pictures: list[Distances], limit: int
) -> dict[str, float]:
    """Each entry's similarity from 0 to 1, best first."""
    found = [
        (1 - distance, id_)
        for near in pictures
        for id_, distance in near.items()
        if id_ not in index.allowed
    ]
    for text in (post.text, post.ocr_text()) if index.rows else ():
        for passage in most_promising(index.claims, passages_of(text), PASSAGES):
            scores = _scores(index.claims, passage, max(CANDIDATES, limit))
            found += [(_similarity(score), index.rows[row].entry) for row, score in scores]
    best: dict[str, float] = {}
    for similarity, id_ in sorted(found, key=lambda pair: (-pair[0], pair[1])):
        best.setdefault(id_, round(similarity, 3))
    return dict(list(best.items())[:limit])


def _scores(index: ClaimIndex, passage: str, limit: int) -> Iterator[tuple[int, float]]:
    def score(candidate: Retelling, judged: float) -> float:
        return (candidate.odds + judged) / 2 + SIMILARITY_GAIN * candidate.similarity

    near = sorted(candidates(index, passage, limit), key=lambda one: -score(one, one.odds))
    for place, one in enumerate(near):
        is_judged = place < JUDGED and one.odds >= max(LEAST_ODDS, near[0].odds - MOST_BEHIND)
        judged = judges_odds(index, one) if is_judged else min(one.odds, 0) - UNJUDGED_LOSS
        yield one.row, score(one, judged)


def _similarity(score: float) -> float:
    return 1 / (1 + math.exp((MIDDLE_SCORE - score) / SCORE_SCALE))
