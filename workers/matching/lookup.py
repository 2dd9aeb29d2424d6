"""Finds, for each post, the known rumor that it repeats and the entry that allows it."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from workers.images.likeness import HASH_BYTES
from workers.matching.denials import denials
from workers.matching.entry import Entry, exact_key
from workers.matching.shingles import distance, shingles_of
from workers.scoring.evidence import Evidence
from workers.store import bank
from workers.store.database import Cursor
from workers.verdict import Match

SAME_PICTURE_BITS = 32
# A picture that this many unrelated rumors have is an illustration, and says nothing.
STOCK_RUMORS = 3
PICTURE_CANDIDATES = 12
# What is read in an entry's image may be a shop sign or a watermark, unless there is this much.
LEAST_OCR_BYTES = 45
EXCERPT = 500

Way = Literal["text", "ocr", "image"]


class Finding(NamedTuple):
    match: Match | None = None
    allowed: str | None = None


class Pictures:
    """Perceptual hashes, searched by brute force: a hundred thousand take under a millisecond."""

    def __init__(self, entries: Iterable[tuple[str, bytes]]) -> None:
        entries = list(entries)
        self._ids = [id_ for id_, hashes in entries for _ in range(len(hashes) // HASH_BYTES)]
        words = np.frombuffer(b"".join(hashes for _, hashes in entries), np.uint64)
        self._words = words.reshape(-1, HASH_BYTES // 8).T.copy()

    def near(self, likeness: bytes) -> dict[str, float]:
        """The nearest entries, with the share of bits that differ."""
        differing = np.bitwise_count(self._words ^ np.frombuffer(likeness, np.uint64)[:, None])
        bits = differing.sum(axis=0, dtype=np.uint16)
        close = sorted(
            (bits[at], self._ids[at]) for at in np.flatnonzero(bits <= SAME_PICTURE_BITS)
        )
        share = 1 / (8 * HASH_BYTES)
        return {id_: round(int(own) * share, 3) for own, id_ in close[:PICTURE_CANDIDATES][::-1]}


def keys_of(text: str, ocr_text: str) -> list[int]:
    shingles = np.union1d(shingles_of(text).hashes, shingles_of(ocr_text).hashes)
    return [*shingles.tolist(), exact_key(text)]


class Lookup:
    """For one version of the bank."""

    def __init__(self, cursor: Cursor, version: int) -> None:
        self.version = version
        self._pictures = Pictures(bank.likenesses(cursor))

    def find(self, cursor: Cursor, posts: Sequence[Evidence]) -> list[Finding]:
        if not self.version:
            return [Finding()] * len(posts)
        worded = bank.candidates(cursor, [keys_of(post.text, post.ocr_text()) for post in posts])
        pictured = [
            [self._pictures.near(own.likeness) for own in post.analyses().values() if own.likeness]
            for post in posts
        ]
        named = {id_ for own in (*worded, *(n for p in pictured for n in p)) for id_ in own}
        entries = {entry.id: entry for entry in bank.entries(cursor, named)}
        return [
            _finding(post, [entries[id_] for id_ in ids], pictures, entries)
            for post, ids, pictures in zip(posts, worded, pictured, strict=True)
        ]


def _finding(
    post: Evidence, worded: list[Entry], pictures: list[dict[str, float]], entries: dict[str, Entry]
) -> Finding:
    allowed = min((entry.id for entry in worded if entry.allows(post)), default=None)
    stock = {id_ for near in pictures if _is_stock([entries[n] for n in near]) for id_ in near}
    ocr_text = post.ocr_text()
    found: list[tuple[bool, float, str, Way]] = []
    for entry in (entry for entry in worded if not entry.is_allowed):
        claims = [shingles_of(entry.text)]
        in_image = shingles_of(entry.ocr_text)
        if entry.id not in stock and (in_image.sizes.sum() >= LEAST_OCR_BYTES or not entry.text):
            claims.append(in_image)
        texts: dict[Way, str] = {"text": post.text, "ocr": ocr_text}
        for way, text in texts.items():
            distances = (distance(shingles_of(text), claim) for claim in claims)
            found += [(False, own, entry.id, way) for own in distances if own is not None]
    found += [
        (True, own, id_, "image") for n in pictures for id_, own in n.items() if id_ not in stock
    ]
    if not found:
        return Finding(allowed=allowed)
    _, nearest, id_, way = min(found, key=lambda own: (own[0], own[3] != "text", own[1:3]))
    entry = entries[id_]
    match = Match(
        id=id_,
        by=way,
        distance=nearest,
        debunks=bool(
            denials(f"{post.text}\n{ocr_text}") - denials(f"{entry.text}\n{entry.ocr_text}")
        ),
        text=(entry.text or entry.ocr_text)[:EXCERPT],
        note=entry.note,
        source=entry.source,
    )
    return Finding(match, allowed)


def _is_stock(having: list[Entry]) -> bool:
    """Also if a post that is known to be true has it."""

    def are_unrelated(one: Entry, other: Entry) -> bool:
        shared = np.intersect1d(shingles_of(one.text).hashes, shingles_of(other.text).hashes)
        return bool(one.text and other.text) and len(shared) <= 1

    return any(entry.is_allowed for entry in having) or any(
        all(are_unrelated(*pair) for pair in combinations(group, 2))
        for group in combinations(having, STOCK_RUMORS)
    )
