"""Pairs of a post and a claim, with whether the post tells the claim."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np

from rumorwatch_training.matcher.corpus import Corpus, by_event
from rumorwatch_training.matcher.stance_examples import negated, short_claims
from rumorwatch_training.matcher.swaps import SHORT_BYTES, Swaps, damaged, spliced
from rumorwatch_training.matcher.written import framed, is_chinese, joined, written_claims
from rumorwatch_workers.matching.claim_index import ClaimIndex
from rumorwatch_workers.matching.claim_model import ClaimModel
from rumorwatch_workers.matching.judge import Stance
from rumorwatch_workers.matching.passages import passages_of, sentences_of
from rumorwatch_workers.matching.representation import cosines

# One changed word makes another claim of a sentence, but not of a whole post.
SENTENCE_BYTES = 90
# Two entries of one set that are this alike are probably the same claim twice.
DUPLICATE = 0.62

_HEADLINE = re.compile(r"^【([^】]{10,40})】(.{30,})", re.DOTALL)
_HASHTAG = re.compile(r"#[^#\s]{2,25}#|#[A-Za-z]\w+")


class Pair(NamedTuple):
    post: str
    claim: str
    is_same: bool
    source: str


Triples = Iterator[tuple[str, str, bool]]
Item = TypeVar("Item")


class PairExamples:
    def __init__(self, model: ClaimModel, corpus: Corpus, rng: random.Random) -> None:
        self.model, self.corpus, self.rng = model, corpus, rng
        self.english, self.chinese = short_claims(corpus)
        self.chatter = corpus.texts("ordinary_en"), corpus.texts("ordinary_zh")
        news = corpus.texts("community_notes")
        self.swaps = Swaps(model.encoder.lexicon, self.english + self.chinese, news)

    def all(self) -> list[Pair]:
        makers = (
            self.written, self.edited, self.tweets, self.tweets_by_story, self.notes,
            self.fact_checks, self.stories, self.headlines, self.hashtags, self.ordinary,
        )  # fmt: skip
        return [
            Pair(passages_of(post)[0], passages_of(claim)[0], is_same, maker.__name__)
            for maker in makers
            for post, claim, is_same in maker()
            if post.strip() and claim.strip()
        ]

    def written(self) -> Triples:
        for versions in written_claims(self.corpus.half):
            for told, banked in product(versions, repeat=2):
                for post in (told.claim, *told.retellings, *told.denials, *told.others):
                    is_same = post not in told.others
                    if post != banked.claim:
                        yield post, banked.claim, is_same
                    if told is banked and post not in told.denials:
                        yield self._framed(post), banked.claim, is_same
                    if post != (other_wording := self.rng.choice(banked.retellings)):
                        yield post, other_wording, is_same

    def edited(self) -> Triples:
        """A sentence with other things said round it, and the same with one word swapped."""
        claims = [claim for claim in self.english if len(claim) < SENTENCE_BYTES]
        claims += [told.claim for both in written_claims(self.corpus.half) for told in both]
        for claim in self._some(claims, 1500) + self._some(self.chinese, 1300):
            post = self.rng.choice([claim, negated(claim) or claim, *[self._framed(claim)] * 2])
            if self.rng.random() < 0.2:
                post = joined([post, self._chat(claim)[:70]], self.rng)
            yield post, claim, True
            if other := self.swaps.swapped(post, claim, self.rng):
                yield other, claim, False
        headlines = [found[1].replace("#", "") for found in self._headlines()]
        index, texts = self._index(headlines + self.english)
        for claim in self._some(claims, 300) + self._some(headlines, 500):
            if other := self.swaps.swapped(claim, claim, self.rng):
                yield other, claim, False
            if len(claim.encode()) > SHORT_BYTES:
                yield self._framed(damaged(claim, self.rng)), claim, True
                yield damaged(claim, self.rng), claim, True
                rows, _ = index.nearest(self.model.represent(claim), 8)
                if self._cosine(claim, other := texts[rows[-1]]) < DUPLICATE:
                    yield spliced(claim, other, self.rng), claim, False

    def tweets(self) -> Triples:
        headlines = {event["id"]: event["text"] for event in self.corpus.whole("mide22", "events")}
        events = by_event(self.corpus.records("mide22"))
        false = [[p["text"] for p in posts if p["annotation"] == "false"] for posts in events]
        for posts, told in zip(events, false, strict=True):
            headline = headlines[posts[0]["event"]]
            yield from self._same_story(told, 2)
            for post in posts:
                if post["annotation"] != "other":
                    yield post["text"], headline, True
            elsewhere = [text for texts in false if texts is not told for text in texts[:6]]
            yield from self._mistaken(told, elsewhere)

    def tweets_by_story(self) -> Triples:
        posts = [*self.corpus.whole("twitter15"), *self.corpus.whole("twitter16")]
        for told in by_event(post for post in posts if post["label"] != "non-rumor"):
            if len(told) < 20:  # A larger event is a whole news story, of many claims.
                yield from self._same_story([post["text"] for post in told], 1)

    def notes(self) -> Triples:
        """A note's first sentence often restates the post, as a fact-checker's claim does."""
        noted = [
            (post["text"], claim.strip())
            for post in self.corpus.whole("community_notes")
            for claim in sentences_of(post.get("note") or "")[:1]
            if 50 < len(claim) < 220 and "NNN" not in claim
        ]
        for post, claim in noted:
            if self._cosine(post, claim) > 0.4:
                yield post, claim, True
        # Older posts about the same people are the near misses that a large English bank has.
        older = [*self.corpus.texts("twitter15", "non-rumor"), *self._some(self.chatter[0], 9000)]
        yield from self._mistaken(older, [claim for _, claim in noted] + self.english)

    def fact_checks(self) -> Triples:
        claims = self.corpus.records("claims_zh", "claims")
        index, texts = self._index([claim["text"] for claim in claims])
        for claim in claims:
            post = claim.get("retelling", "").strip() or claim.get("finding") or claim["text"]
            if claim["text"] not in post and self._cosine(post, claim["text"]) > 0.25:
                yield post, claim["text"], True
            for row in index.nearest(self.model.represent(passages_of(post)[0]), 3)[0]:
                if self._cosine(texts[row], claim["text"]) < DUPLICATE:
                    yield post, texts[row], False

    def stories(self) -> Triples:
        for told in by_event(self.corpus.records("stories_zh")):
            yield from self._same_story([post["text"] for post in told], 4)

    def headlines(self) -> Triples:
        """A Weibo post's 【headline】 and its body tell the same."""
        for found in self._some(self._headlines(), 400):
            if self._cosine(found[2], found[1]) > 0.35:
                yield found[2], found[1].replace("#", ""), True
                yield found[1].replace("#", ""), found[2], True

    def hashtags(self) -> Triples:
        """A shared hashtag, or a shared exclamation, is no shared claim."""
        chinese = self.corpus.texts("socialnet_v2", "rumor")
        for texts in (chinese, self.corpus.texts("constraint21", "rumor")):
            for claim in self._some([text for text in texts if _HASHTAG.search(text)], 300):
                tags = " ".join(_HASHTAG.findall(claim))
                if len(claim) > 2 * len(tags):
                    chat = self._chat(claim)[: self.rng.choice([4, 12, 40, 100])]
                    yield f"{tags} {chat}", claim, False
        for claim in self._some(self.english, 200) + self._some(self.chinese, 200):
            post = self._framed(claim)
            yield post.replace(claim.rstrip(".。!！"), ""), post, False

    def ordinary(self) -> Triples:
        """Each ordinary post with the rumors that are most like it."""
        texts, some = self.corpus.texts, self._some
        bank = [
            *self.english, *self.chinese, *some(texts("community_notes"), 1500),
            *some(texts("socialnet_v2", "rumor"), 1000), *some(texts("ced", "rumor"), 500),
        ]  # fmt: skip
        posts = [
            *some(self.chatter[0], 2000), *some(self.chatter[1], 1000), *some(texts("ltcr"), 300),
            *some(texts("socialnet_v2", "non-rumor"), 1200),
            *some(texts("weibo20", "non-rumor"), 500),
            *some(texts("constraint21", "non-rumor"), 400),
        ]  # fmt: skip
        yield from self._mistaken(posts, bank, 2)
        yield from self._mistaken([post for post in posts if is_chinese(post)], self.chinese)
        yield from self._mistaken(some(self.chatter[0], 500), self.chinese)
        yield from self._mistaken(some(self.chatter[1], 500), self.english)

    def _headlines(self) -> list[re.Match[str]]:
        texts = [*self.corpus.texts("weibo20", "rumor"), *self.corpus.texts("ltcr")]
        return [*filter(None, map(_HEADLINE.match, texts))]

    def _same_story(self, posts: Sequence[str], rounds: int) -> Triples:
        """Each post with the nearest of three others, since a story's posts may be far apart."""
        for post in [*posts] * rounds:
            if others := self._some([other for other in posts if other != post], 3):
                claim = max(others, key=lambda other: self._cosine(post, other))
                if self._cosine(post, claim) > 0.2:
                    yield post, claim, True

    def _mistaken(self, posts: Sequence[str], bank: Sequence[str], limit: int = 1) -> Triples:
        index, texts = self._index(bank)
        for post in posts:
            for passage in passages_of(post)[:1]:
                rows, _ = index.nearest(self.model.represent(passage), limit)
                yield from ((post, texts[row], False) for row in rows)

    def _index(self, claims: Sequence[str]) -> tuple[ClaimIndex, list[str]]:
        texts = [passage for claim in claims for passage in passages_of(claim)[:1]]
        stored = [self.model.represent(text).to_bytes() for text in texts]
        return ClaimIndex().changed(np.zeros(0, bool), stored), texts

    def _cosine(self, *texts: str) -> float:
        one, other = (self.model.represent([*passages_of(text), ""][0]).vector for text in texts)
        return float(cosines(one[None], other)[0])

    def _framed(self, claim: str) -> str:
        return framed(claim, self.rng.choice(Stance._fields), self.corpus.half, self.rng)

    def _chat(self, like: str) -> str:
        return self.rng.choice(self.chatter[is_chinese(like)])

    def _some(self, items: Sequence[Item], count: int) -> list[Item]:
        return self.rng.sample(items, min(count, len(items)))
