"""Finds, for each post, the known rumor that it tells and the entry that allows it."""

import threading
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rumorwatch_workers.domain.bank_entry import BankEntry
from rumorwatch_workers.domain.evidence import PENDING, Evidence
from rumorwatch_workers.domain.verdicts import Match, MatchingPassage, StanceLabel, Way
from rumorwatch_workers.environment import metrics
from rumorwatch_workers.inference.runtimes.threads import on_all_cores
from rumorwatch_workers.matching.bank_index import BankIndex
from rumorwatch_workers.matching.claim_model import shipped_model
from rumorwatch_workers.matching.copies import TELLING_BYTES, wording
from rumorwatch_workers.matching.judge import Stance
from rumorwatch_workers.matching.nearest import nearest_ids
from rumorwatch_workers.matching.passages import excerpt_of, passages_of
from rumorwatch_workers.matching.pictures import Distances, PictureMatcher
from rumorwatch_workers.matching.shingles import shingles_of
from rumorwatch_workers.matching.word_search import Hit, Lead, WordSearch, hits
from rumorwatch_workers.store import bank
from rumorwatch_workers.store.database import Cursor

# A picture that this many unrelated rumors have is an illustration, and says nothing.
STOCK_RUMORS = 3
# The text in a picture is often about something else, and must not lower a decision by chance.
IMAGE_SURELY_DENIES = 0.9
EXCERPT = 500
NEAREST = 5
# Unrelated texts get 0.1 to 0.2.
LEAST_SHOWN_SIMILARITY = 0.25


class Finding(NamedTuple):
    match: Match | None = None
    allowed: str | None = None


class Neighbour(NamedTuple):
    entry: BankEntry
    similarity: float
    """From 0 to 1."""


class BankMatcher:
    """Follows the bank's version. Safe to call from several threads."""

    def __init__(self) -> None:
        self._pictures = PictureMatcher()
        self._version, self._words = 0, WordSearch(BankIndex())
        self._updating = threading.Lock()

    def find(self, cursor: Cursor, bank_version: int, posts: Sequence[Evidence]) -> list[Finding]:
        if not bank_version:
            return [Finding()] * len(posts)
        with metrics.STAGE_SECONDS.labels("match").time():
            words = self.words(cursor, bank_version)
            leads = on_all_cores(words.leads, posts)
            allowing = [words.index.allowing(post.text) for post in posts]
            pictured = self._pictures.find(cursor, bank_version, posts)
            named = {lead.row.entry for found in leads for lead in found}
            named = named.union(*allowing, *(near for found in pictured for near in found))
            entries = _entries(cursor, named)
            return [
                Finding(_match(post, found, pictures, entries), _allowed(post, ids, entries))
                for post, found, pictures, ids in zip(posts, leads, pictured, allowing, strict=True)
            ]

    def nearest(
        self, cursor: Cursor, bank_version: int, posts: Sequence[Evidence], limit: int = NEAREST
    ) -> list[list[Neighbour]]:
        """The known rumors that are most like each post, best first, whether or not it matches."""
        index = self.words(cursor, bank_version).index
        pictured = self._pictures.find(cursor, bank_version, posts)
        found = [nearest_ids(index, *pair, limit) for pair in zip(posts, pictured, strict=True)]
        entries = _entries(cursor, set().union(*found))
        return [
            [Neighbour(entries[id_], near) for id_, near in ranked.items() if id_ in entries]
            for ranked in found
        ]

    def shown_beside(self, cursor: Cursor, bank_version: int, post: Evidence) -> list[Neighbour]:
        """Those of the nearest that a moderator may find alike."""
        (nearest,) = self.nearest(cursor, bank_version, [post])
        return [near for near in nearest if near.similarity >= LEAST_SHOWN_SIMILARITY]

    def words(self, cursor: Cursor, bank_version: int) -> WordSearch:
        with self._updating:
            if self._version != bank_version:
                index = self._words.index.updated(cursor)
                if index is not self._words.index:
                    self._words = WordSearch(index)
                self._version = bank_version
            return self._words


def _entries(cursor: Cursor, ids: set[str]) -> dict[str, BankEntry]:
    return {entry.id: entry for entry in bank.entries(cursor, ids)} if ids else {}


def _match(
    post: Evidence, leads: list[Lead], pictures: list[Distances], entries: Mapping[str, BankEntry]
) -> Match | None:
    stock = {
        id_
        for near in pictures
        if _is_stock([entries[other] for other in near if other in entries])
        for id_ in near
    }
    leads = [lead for lead in leads if not (lead.row.is_in_image and lead.row.entry in stock)]
    hit = min(hits(post, leads, entries), key=Hit.rank, default=None)
    shown = entries.keys() - stock if pictures else set()
    pictured = [(gap, id_) for near in pictures for id_, gap in near.items() if id_ in shown]
    if pictured and (hit is None or hit.way == "comment"):
        distance, id_ = min(pictured)
        entry = entries[id_]
        stance = _stance([post.text, post.ocr_text()], entry.text or entry.ocr_text)
        return _described(entry, "image", distance, stance)
    if hit is None:
        return None
    entry, passage = entries[hit.lead.row.entry], hit.passage()
    if hit.way == "text" and _lacks_the_picture(post, entry, pictures):
        hit = hit._replace(is_copy=False)
    stance = _stance_of(post, hit, passage, entry)
    return _described(entry, hit.way, hit.distance, stance, hit.is_copy, passage)


def _lacks_the_picture(post: Evidence, entry: BankEntry, pictures: list[Distances]) -> bool:
    """A short caption is no copy of a rumor without its picture, where the claim may be."""
    is_caption = bool(entry.digests) and len(wording(entry.text).encode()) < TELLING_BYTES
    has_file = any(image.digest in entry.digests for image in post.analyses().values())
    return is_caption and not (has_file or any(entry.id in near for near in pictures))


def _stance_of(post: Evidence, hit: Hit, passage: MatchingPassage, entry: BankEntry) -> StanceLabel:
    """A copy spreads the rumor. An added image changes a message's stance only by denying it."""
    if hit.lead.source.way == "text" and _has_denying_image(post, entry, hit.original):
        return "denies"
    if hit.is_copy:
        return "spreads"
    text = hit.lead.source.text
    told = text[passage.start : passage.end].strip()
    is_left_out = not any(told in part for part in excerpt_of(text))
    texts = [post.text] * (hit.way == "ocr") + [told] * is_left_out + [text]
    return _stance(texts, hit.original)


def _has_denying_image(post: Evidence, entry: BankEntry, claim: str) -> bool:
    added = {image.digest for image in post.analyses().values()} - {*entry.digests}
    if not (added and post.ocr_text().strip()):
        return False
    return _weighed([post.ocr_text()], claim).denies >= IMAGE_SURELY_DENIES


def _stance(texts: Sequence[str], claim: str) -> StanceLabel:
    said = [text for text in texts if text.strip()]
    return _weighed(said, claim).label() if said else "unclear"


def _weighed(texts: Sequence[str], claim: str) -> Stance:
    model = shipped_model()
    return model.stance(texts, *map(model.words, passages_of(claim)[:1]))


def _described(
    entry: BankEntry,
    way: Way,
    distance: float,
    stance: StanceLabel,
    is_copy: bool = False,
    passage: MatchingPassage | None = None,
) -> Match:
    return Match(
        id=entry.id,
        by=way,
        distance=distance,
        debunks=stance == "denies",
        text=(entry.text or entry.ocr_text)[:EXCERPT],
        note=entry.note,
        source=entry.source,
        rating=entry.rating,
        is_copy=is_copy,
        stance=stance,
        passage=passage,
    )


def _allowed(post: Evidence, ids: list[str], entries: Mapping[str, BankEntry]) -> str | None:
    """Not with a picture added or a part that cannot be read, since the lie may be in that.

    An image that is still on its way may be the entry's, so it raises no alert meanwhile.
    """
    digests = {image.digest for image in post.analyses().values()}
    unread = [image for image in post.images if isinstance(image, str)]
    if post.notes or set(unread) - {PENDING} or not (digests or post.text.strip()):
        return None

    def has_images(entry: BankEntry) -> bool:
        return digests <= set(entry.digests) and len(digests) + len(unread) <= len(entry.digests)

    return min((id_ for id_ in ids if id_ in entries and has_images(entries[id_])), default=None)


def _is_stock(having: list[BankEntry]) -> bool:
    """Also if a post that is known to be true has it."""

    def are_unrelated(one: BankEntry, other: BankEntry) -> bool:
        shared = np.intersect1d(shingles_of(one.text), shingles_of(other.text))
        return bool(one.text and other.text) and len(shared) <= 1

    return any(entry.is_allowed for entry in having) or any(
        all(are_unrelated(*pair) for pair in combinations(group, 2))
        for group in combinations(having, STOCK_RUMORS)
    )
