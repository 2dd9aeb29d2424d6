"""What the judge learns from: the pairs that are hard to tell apart, and posts of each stance."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rumorwatch_training.matcher.pair_examples import Pair
from rumorwatch_training.matcher.stance_examples import StanceExample
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.matching.claim_model import ClaimModel
from rumorwatch_workers.matching.judge import joined_pieces

# From each source: so many pairs that tell one claim, and so many of the likeliest that do not.
PAIRS = {
    "written": (3600, 4200),
    "edited": (500, 1700),
    "tweets": (450, 100),
    "tweets_by_story": (350, 0),
    "notes": (500, 1300),
    "fact_checks": (900, 700),
    "stories": (200, 0),
    "headlines": (350, 0),
    "hashtags": (0, 150),
    "ordinary": (0, 1700),
}
# Only the made-up pairs are picked at random. The judge never sees a real pair that is far apart.
MADE_UP = ("written", "edited")
# These stances are often right only for someone who knows the facts.
NOISY_SOURCES = {"opinions": 0.3, "replies": 0.5, "tweets": 0.6}
# These posts are known to tell their claim.
TELLING_SOURCES = ("framed_claims", "written", "corrections")
# So that it also reads a comment or a headline, with no claim to compare.
SHARE_WITHOUT_CLAIM = 0.1


class JudgeExample(NamedTuple):
    pieces: Array
    is_same: bool | None
    stance: str | None = None
    stance_weight: float = 1


def judge_examples(
    model: ClaimModel, pairs: Sequence[Pair], stances: Sequence[StanceExample], rng: random.Random
) -> list[JudgeExample]:
    def pieces(post: str, claim: str | None) -> Array:
        return joined_pieces(model.words(post).pieces, model.words(claim).pieces if claim else None)

    examples = [
        JudgeExample(pieces(pair.post, pair.claim), pair.is_same)
        for pair in _chosen(model, pairs, rng)
    ]
    for post, claim, stance, source in stances:
        # A post that says the opposite of its claim denies nothing when it stands alone.
        may_drop = claim.rstrip(".。!！") in post
        shown = None if may_drop and rng.random() < SHARE_WITHOUT_CLAIM else claim
        is_same = True if shown and source in TELLING_SOURCES else None
        weight = NOISY_SOURCES.get(source, 1)
        examples.append(JudgeExample(pieces(post, shown), is_same, stance, weight))
    return examples


def _chosen(model: ClaimModel, pairs: Sequence[Pair], rng: random.Random) -> Iterator[Pair]:
    def odds(pair: Pair) -> float:
        return float(model.same_story(model.represent(pair.post), [model.represent(pair.claim)])[0])

    groups = defaultdict(list)
    for pair in dict.fromkeys(pairs):
        groups[pair.source, pair.is_same].append(pair)
    for (source, is_same), group in groups.items():
        rng.shuffle(group)
        if not is_same and source not in MADE_UP:
            group.sort(key=odds, reverse=True)
        yield from group[: PAIRS[source][not is_same]]
