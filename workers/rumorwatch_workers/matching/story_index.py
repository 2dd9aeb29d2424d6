"""Which story a new wording tells.

It is compared with each story's first wordings, its anchors. It must suit them as a whole, so
a story cannot creep from claim to claim.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import compress

import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.matching.claim_index import ClaimIndex
from rumorwatch_workers.matching.claim_model import shipped_model
from rumorwatch_workers.matching.representation import Representation

ANCHORS = 24
# So many of them stand for a Chinese story as a whole. English ones group worse with a sample.
SAMPLED_ANCHORS = 8
# Two stories are compared by so many of their first anchors.
MERGE_ANCHORS = 8
CANDIDATES = 6
COMPARED_STORIES = 3
# Log-odds of telling the same claim: for the nearest anchor, and on average over a story's anchors.
NEAREST_ODDS, JOINING_ODDS, MERGING_ODDS = -0.5, -3.0, -2.25
# The average of a few anchors says little. So the nearest must be surer, and tell the wording too.
FEW_ANCHORS, YOUNG_ODDS, REVERSE_ODDS = 3, 0.25, -3.0
# Less like any anchor than this, a wording is not worth the pair model's time.
LEAST_SIMILARITY = 0.15
# Adding to an index copies it, so new anchors gather in a small one first.
FRESH_ANCHORS = 500

# The anchors of a story that is being retold are read for post after post.
_decoded = lru_cache(2000)(Representation.from_bytes)


@lru_cache(2000)
def _mean_odds(anchors: tuple[bytes, ...], others: tuple[bytes, ...]) -> float:
    """Remembered, since post after post may tell the same two stories."""
    claims = [*map(_decoded, others)]
    return float(np.mean([shipped_model().same_claim(_decoded(one), claims) for one in anchors]))


def _suits(wording: Representation, sample: list[Representation], odds: Array) -> bool:
    """Whether the nearest of a story's anchors tells the same claim."""
    if odds.max() < NEAREST_ODDS:
        return False
    if len(odds) > FEW_ANCHORS:
        return True
    model, nearest = shipped_model(), sample[odds.argmax()]
    return bool(
        odds.max() >= YOUNG_ODDS
        and model.same_claim(nearest, [wording])[0] >= REVERSE_ODDS
        and not model.is_near_miss(wording, nearest)
    )


class StoryIndex:
    """For one thread at a time. An anchor goes by the id of its cluster."""

    def __init__(self) -> None:
        self._settled, self._fresh = ClaimIndex(), ClaimIndex()
        self._clusters: list[int] = []
        """Of the settled rows, and then of the fresh ones."""
        self._stored: dict[int, bytes] = {}
        self._story_of: dict[int, int] = {}
        self._anchors: dict[int, list[int]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._stored)

    def lacks(self, clusters: Iterable[int]) -> list[int]:
        return [cluster for cluster in clusters if cluster not in self._stored]

    def reset(self, stories: Mapping[int, int], lacking: Mapping[int, bytes]) -> None:
        """Hold these anchors and no others. Both are by cluster."""
        self._stored = {
            cluster: stored
            for cluster in stories
            if (stored := lacking.get(cluster) or self._stored.get(cluster))
        }
        self._story_of = {cluster: stories[cluster] for cluster in self._stored}
        self._anchors.clear()
        for cluster, story in sorted(self._story_of.items()):
            self._anchors[story].append(cluster)
        self._settle()

    def anchor_count(self, story: int) -> int:
        return len(self._anchors.get(story, ()))

    def add(self, story: int, cluster: int, wording: Representation) -> None:
        self._stored[cluster], self._story_of[cluster] = wording.to_bytes(), story
        self._anchors[story].append(cluster)
        self._clusters.append(cluster)
        is_kept = np.ones(len(self._fresh.stored), bool)
        self._fresh = self._fresh.changed(is_kept, [self._stored[cluster]])
        if len(self._fresh.stored) >= FRESH_ANCHORS:
            self._settle()

    def remove(self, clusters: Collection[int]) -> None:
        for cluster in self._stored.keys() & clusters:
            del self._stored[cluster]
            self._anchors[self._story_of.pop(cluster)].remove(cluster)

    def merge(self, story: int, into: int) -> list[int]:
        """Returns the anchors that the merged story has no room for, which are removed."""
        moved = self._anchors.pop(story, [])
        self._story_of |= dict.fromkeys(moved, into)
        self._anchors[into] = sorted([*self._anchors[into], *moved])
        self.remove(spare := self._anchors[into][ANCHORS:])
        return spare

    def stories_told(self, wording: Representation) -> list[int]:
        """The likeliest first."""
        near = self._nearest(wording)
        stories = [*dict.fromkeys(self._story_of[cluster] for cluster in near)][:COMPARED_STORIES]
        count = SAMPLED_ANCHORS if wording.is_chinese else ANCHORS
        samples = {story: self._sample(story, near, count) for story in stories}
        anchors = [anchor for sample in samples.values() for anchor in sample]
        ends = np.cumsum([*map(len, samples.values())], dtype=int)
        each_story = np.split(shipped_model().same_claim(wording, anchors), ends)
        odds = dict(zip(stories, each_story, strict=False))
        usual = {story: each[:count].mean() for story, each in odds.items()}
        told = [
            story
            for story in stories
            if usual[story] >= JOINING_ODDS and _suits(wording, samples[story], odds[story])
        ]
        return sorted(told, key=lambda story: -usual[story])

    def are_one(self, story: int, other: int) -> bool:
        """Whether their anchors, on average, tell one claim."""
        fewer, more = sorted((story, other), key=self.anchor_count)
        samples = (self._anchors[id_][:MERGE_ANCHORS] for id_ in (fewer, more))
        stored = (tuple(self._stored[cluster] for cluster in sample) for sample in samples)
        return _mean_odds(*stored) >= MERGING_ODDS

    def _nearest(self, wording: Representation) -> list[int]:
        found: list[tuple[float, int]] = []
        for index, first_row in ((self._settled, 0), (self._fresh, len(self._settled.stored))):
            if index.stored:
                rows, similarities = index.nearest(wording, CANDIDATES)
                clusters = [self._clusters[first_row + row] for row in rows.tolist()]
                found += zip(similarities.tolist(), clusters, strict=True)
        return [
            cluster
            for similarity, cluster in sorted(found, reverse=True)
            if similarity >= LEAST_SIMILARITY and cluster in self._stored
        ]

    def _sample(self, story: int, near: list[int], count: int) -> list[Representation]:
        """Some of its anchors from first to last, and then its others among those `near`."""
        anchors = self._anchors[story]
        count = min(len(anchors), count)
        spread = [anchors[place * len(anchors) // count] for place in range(count)]
        chosen = dict.fromkeys([*spread, *(id_ for id_ in near if self._story_of[id_] == story)])
        return [_decoded(self._stored[id_]) for id_ in chosen]

    def _settle(self) -> None:
        rows = zip(self._clusters, self._settled.stored, strict=False)
        is_kept = np.array([self._stored.get(cluster) is stored for cluster, stored in rows], bool)
        kept = list(compress(self._clusters, is_kept))
        added = sorted(self._stored.keys() - kept)
        if added or not is_kept.all():
            self._settled = self._settled.changed(is_kept, [self._stored[id_] for id_ in added])
        self._fresh, self._clusters = ClaimIndex(), kept + added
