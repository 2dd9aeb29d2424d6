"""Finds the claims that a text tells in other words, at a bounded cost for a text of any length.

Each step costs several times the one before, and sees only what that one left in doubt: the search
by a sketch, the rough odds, the encoder with the pair network, and the judge.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.matching.claim_index import ClaimIndex
from rumorwatch_workers.matching.claim_model import shipped_model
from rumorwatch_workers.matching.passages import passages_of, statements_of
from rumorwatch_workers.matching.representation import Representation, cosines
from rumorwatch_workers.matching.terms import readable

CANDIDATES, JUDGED = 5, 2
# A larger bank has more near misses. These are the log-odds that make a match in a small bank, the
# pieces in it from which they rise, and the rise for each tenfold. Chosen for 0.5% false matches.
LEAST_ODDS, SMALL_BANK, PER_TENFOLD = -1.1, 2500, 1.4
# A sketch less like a claim than this is far from it. That rises with the log-odds of a match.
LEAST_SIMILARITY, SIMILARITY_PER_ODDS = 0.075, 0.03
# How far short of a match the rough odds, and then the pair network's, may fall.
ROUGH_MARGIN, PAIR_MARGIN = 2.6, 2.5
# What the search's similarity adds to the log-odds, above or below that of a weak match.
SIMILARITY_GAIN, WEAK_SIMILARITY = 3, 0.3
# Other talk can drown a claim, so a passage at least this near one is also read by the sentence.
WORTH_A_CLOSER_LOOK, CLOSER_LOOK_MARGIN = 0.18, 4
SENTENCE_NEAR_CLAIM = 0.4
SENTENCE_HANDICAP = 1.0


class Retelling(NamedTuple):
    odds: float
    """The log-odds that the passage tells the claim."""
    similarity: float
    row: int
    passage: str


def least_odds(index: ClaimIndex, rows: Array) -> Array:
    """For each row, by the size of the bank in its language."""
    sizes = index.pieces_by_language[index.is_chinese[rows].astype(int)]
    return np.asarray(LEAST_ODDS + PER_TENFOLD * np.log10(np.maximum(1, sizes / SMALL_BANK)))


def coverage(index: ClaimIndex, passage: str) -> float:
    """The greatest share of any claim's rare terms that it has. This takes no encoding."""
    return index.coverage(shipped_model().encoder.lexicon.terms(readable(passage)))


def most_promising(index: ClaimIndex, passages: Sequence[str], limit: int) -> list[str]:
    """The first, the last, and those that have most of some claim's rare terms."""
    if len(passages) <= limit:
        return list(passages)
    first, *middle, last = passages
    ranked = sorted(dict.fromkeys(middle), key=lambda passage: -coverage(index, passage))
    return [first, *ranked[: limit - 2], last]


def candidates(index: ClaimIndex, passage: str, limit: int = CANDIDATES) -> list[Retelling]:
    """The nearest claims with the pair network's odds, whether or not the passage tells them."""
    return _compared(index, passage, *index.nearest(shipped_model().represent(passage), limit))


def judges_odds(index: ClaimIndex, candidate: Retelling) -> float:
    model, claim = shipped_model(), Representation.from_bytes(index.stored[candidate.row])
    return model.judge.judgement(model.words(candidate.passage).pieces, claim.pieces).odds


def is_near(index: ClaimIndex, text: str) -> bool:
    """Whether its first passage is near enough to some claim to be worth a decision."""
    return any(
        index.nearest(shipped_model().sketch(passage), 1)[1][0] >= LEAST_SIMILARITY
        for passage in passages_of(text)[:1]
    )


def retellings(index: ClaimIndex, passage: str, handicap: float = 0) -> list[Retelling]:
    """The claims that it tells. The handicap is added to the log-odds that a match needs."""
    model = shipped_model()
    sketch = model.sketch(passage)
    rows, similarities = index.nearest(sketch, CANDIDATES)
    least = least_odds(index, rows)
    is_close = similarities >= LEAST_SIMILARITY + SIMILARITY_PER_ODDS * (least - LEAST_ODDS)
    if not is_close.any():
        return []
    rough = model.rough_odds(sketch, index.claims(rows[is_close]))
    shortfall = (least[is_close] - rough).min() + handicap
    may_tell = shortfall <= ROUGH_MARGIN and model.makes_a_claim(passage)
    if may_tell and (found := _confirmed(index, candidates(index, passage), handicap)):
        return found
    is_close = similarities >= WORTH_A_CLOSER_LOOK
    if shortfall > CLOSER_LOOK_MARGIN or not is_close.any():
        return []
    handicap += SENTENCE_HANDICAP
    found = _by_sentence(index, passage, rows[is_close], similarities[is_close], handicap)
    found = _confirmed(index, found, handicap)
    return [one._replace(odds=one.odds - SENTENCE_HANDICAP) for one in found]


def _compared(index: ClaimIndex, passage: str, rows: Array, similarities: Array) -> list[Retelling]:
    odds = shipped_model().same_story(shipped_model().represent(passage), index.claims(rows))
    found = zip(odds.tolist(), similarities.tolist(), rows.tolist(), strict=True)
    return [Retelling(*pair, passage) for pair in found]


def _confirmed(index: ClaimIndex, found: Sequence[Retelling], handicap: float) -> list[Retelling]:
    """The judge has half the say, and more when it is against: it alone knows a near miss."""
    bars = least_odds(index, np.array([one.row for one in found], int)) + handicap
    pairs = zip(found, bars, strict=True)
    likely = [(one, least) for one, least in pairs if one.odds >= least - PAIR_MARGIN]
    confirmed = []
    for one, least in sorted(likely, reverse=True)[:JUDGED]:
        judged = judges_odds(index, one)
        odds = (one.odds + judged) / 2 + min(judged, 0)
        odds += SIMILARITY_GAIN * (one.similarity - WEAK_SIMILARITY)
        if odds >= least:
            confirmed.append(one._replace(odds=odds))
    return confirmed


def _by_sentence(
    index: ClaimIndex, passage: str, rows: Array, similarities: Array, handicap: float
) -> list[Retelling]:
    """Each promising sentence with the claim among these that is nearest to it."""
    if len(statements := statements_of(passage)) == 1:
        return []
    model, claims, found = shipped_model(), index.claims(rows), []
    vectors = np.array([claim.vector for claim in claims])
    least = least_odds(index, rows) + handicap
    for statement in statements:
        sketch = model.sketch(statement)
        nearness = cosines(vectors, sketch.vector)
        best = int(nearness.argmax())
        if (
            nearness[best] >= SENTENCE_NEAR_CLAIM
            and model.rough_odds(sketch, [claims[best]])[0] >= least[best] - ROUGH_MARGIN
            and model.makes_a_claim(statement)
        ):
            found += _compared(index, statement, rows[[best]], similarities[[best]])
    return found
