"""Places new clusters in stories. It follows the committed batches, and none waits for it."""

import threading
import time
import uuid
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import NamedTuple

from rumorwatch_workers.domain.errors import ServiceDownError
from rumorwatch_workers.domain.text import hash_of
from rumorwatch_workers.environment import metrics
from rumorwatch_workers.matching.claim_model import shipped_model
from rumorwatch_workers.matching.representation import Representation
from rumorwatch_workers.matching.story_index import ANCHORS, StoryIndex
from rumorwatch_workers.matching.story_pictures import MOST_PICTURES, StoryPictures
from rumorwatch_workers.matching.story_reading import claim_to_group
from rumorwatch_workers.store import (
    locks,
    stories,
    story_anchors,
    story_pictures,
    trends,
    verdict_changes,
)
from rumorwatch_workers.store.database import Cursor, Database
from rumorwatch_workers.store.locks import Lock
from rumorwatch_workers.store.stories import READ_CHARACTERS, Opening
from rumorwatch_workers.store.story_pictures import Shown

POSTS_AT_A_TIME = 200
MOST_ANCHORS = 100_000
TRIM_SECONDS = 300
MOST_OFFERED = 20_000

EncodedClaims = dict[int, bytes | None]
"""By a hash of a post's words: its claim's representation, or None if it makes no claim."""


def encode_claims(texts: Iterable[str]) -> EncodedClaims:
    """For `StoryGrouping.offer`, from posts that have no images."""
    every = {f"{text}\n"[:READ_CHARACTERS] for text in texts}
    return {
        hash_of(words): (claim := claim_to_group(words)) and claim.to_bytes() for words in every
    }


class Placement(NamedTuple):
    opening: Opening
    story: int
    anchor: bytes | None


class StoryGrouping:
    """One step runs at a time among all processes. Its methods raise ServiceDownError."""

    def __init__(self, database: Database) -> None:
        self._database, self._index = database, StoryIndex()
        self._stamp, self._trimmed_at = "", 0.0
        self._pictures, self._pictured_to = StoryPictures(), 0
        self._offered: OrderedDict[int, bytes | None] = OrderedDict()
        self._unwritten: list[Placement] = []

    def offer(self, claims: EncodedClaims) -> None:
        """What another process has encoded. Any thread may call it."""
        self._offered.update(claims)
        while len(self._offered) > MOST_OFFERED:
            self._offered.popitem(last=False)

    def step(self) -> int:
        """Returns how many posts it took. It does nothing while another process keeps up."""
        with self._database.transaction() as cursor:
            if not locks.try_acquire(cursor, Lock.STORIES):
                return 0
            progress = story_anchors.progress(cursor)
            is_taken = progress.is_leased and progress.stamp != self._stamp
            return 0 if is_taken else self._advance(cursor)

    def catch_up(self) -> None:
        """Take every post that is stored now, in turns with any other process."""
        with self._database.transaction() as cursor:
            last = verdict_changes.last_position(cursor)
        while True:
            with self._database.transaction() as cursor:
                locks.acquire(cursor, Lock.STORIES)
                if story_anchors.progress(cursor).position >= last or not self._advance(cursor):
                    return

    @contextmanager
    def alongside(self) -> Iterator[None]:
        """Take steps on another thread while the block stores posts."""
        has_ended = threading.Event()

        def keep_up() -> None:
            while not has_ended.wait(1):
                with suppress(ServiceDownError):
                    while self.step() and not has_ended.is_set():
                        pass

        with ThreadPoolExecutor(1, "stories") as thread:
            keeping_up = thread.submit(keep_up)
            try:
                yield
            finally:
                has_ended.set()
        keeping_up.result()

    def _advance(self, cursor: Cursor) -> int:
        progress = story_anchors.progress(cursor)
        changes = verdict_changes.since(cursor, progress.position, None, POSTS_AT_A_TIME)
        if not changes:
            return 0
        # If this step fails, the store keeps the old stamp, and the index is read again.
        is_current, self._stamp = progress.stamp == self._stamp, uuid.uuid4().hex
        with metrics.STAGE_SECONDS.labels("stories").time():
            if not is_current or time.monotonic() > self._trimmed_at + TRIM_SECONDS:
                if renewed := _encode_outdated_anchors(cursor):
                    return renewed  # New posts wait until all are done, or they would miss them.
                self._reload(cursor)
            if not is_current:
                self._read_pictures(cursor, progress.position)
            self._pictured_to = 0  # If the step fails, the pictures are read again too.
            self._follow(cursor, [change.post_id for change in changes])
        story_anchors.advance(cursor, changes[-1].position, self._stamp)
        self._pictured_to = changes[-1].position
        return len(changes)

    def _read_pictures(self, cursor: Cursor, position: int) -> None:
        """Of the posts up to it that this process did not place."""
        if not self._pictured_to:
            self._pictures = StoryPictures()
        start = max(self._pictured_to, position - MOST_PICTURES)
        missed = verdict_changes.since(cursor, start, None, max(0, position - start))
        ids = [change.post_id for change in missed if change.position <= position]
        self._pictures.add(story_pictures.of_posts(cursor, ids))

    def _reload(self, cursor: Cursor) -> None:
        kept = story_anchors.keep_recent(cursor, shipped_model().name, MOST_ANCHORS)
        self._index.reset(kept, story_anchors.representations(cursor, self._index.lacks(kept)))
        self._trimmed_at = time.monotonic()

    def _follow(self, cursor: Cursor, ids: list[str]) -> None:
        before, after = stories.follow_posts(cursor, ids)
        self._index.remove(story_anchors.remove_departed(cursor, ids))
        new = stories.unplaced(cursor, set(after.values()))
        self._unwritten.clear()
        for opening in new:
            self._place(cursor, opening)
        self._write(cursor)
        pictured: set[int] = set()
        for shown in self._pictures.add(story_pictures.of_posts(cursor, ids)):
            same = self._pictures.same_as(cursor, shown)
            if len(clusters := {one.cluster for one in same}) > 1:
                pictured |= clusters
                self._join_by_picture(cursor, same)

        touched = stories.of_clusters(cursor, {*before.values(), *after.values(), *pictured})
        moved = {cluster for _, cluster in before.items() ^ after.items()}
        resized = stories.of_clusters(cursor, moved - {opening.cluster for opening in new})
        # A story is in the queue through one of its posts, which may be among those that left.
        left = {cluster for _, cluster in before.items() - after.items()}
        trends.retest(cursor, stories.of_clusters(cursor, left))
        stories.drop_emptied(cursor, set(before.values()))
        stories.summarize(cursor, touched)
        for story in resized:
            if not self._index.anchor_count(story) and (anchor := anchor_afresh(cursor, story)):
                self._index.add(story, *anchor)

    def _place(self, cursor: Cursor, opening: Opening) -> None:
        claim = self._claim_of(opening.words)
        story, *others = (claim and self._index.stories_told(claim)) or [opening.cluster]
        anchor = None
        if claim and self._index.anchor_count(story) < ANCHORS:
            anchor = claim.to_bytes()
            self._index.add(story, opening.cluster, claim)
        self._unwritten.append(Placement(opening, story, anchor))
        if others:
            self._merge(cursor, story, others)

    def _claim_of(self, words: str) -> Representation | None:
        try:
            stored = self._offered[hash_of(words)]
        except KeyError:
            return claim_to_group(words)
        return Representation.from_bytes(stored) if stored else None

    def _write(self, cursor: Cursor) -> None:
        placed, self._unwritten = self._unwritten, []
        stories.place_each(cursor, {opening.cluster: story for opening, story, _ in placed})
        anchors = [(opening, anchor) for opening, _, anchor in placed if anchor]
        story_anchors.add(cursor, shipped_model().name, anchors)

    def _merge(self, cursor: Cursor, story: int, others: Collection[int]) -> None:
        """A wording that tells several stories may show that they are one."""
        for other in others:
            if not self._index.are_one(story, other):
                continue
            edited = stories.edited(cursor, [story, other])
            if len(edited) < 2:  # What a moderator has put together or apart stays so.
                story, merged = sorted((story, other), key=lambda id_: (id_ not in edited, id_))
                self._write(cursor)
                stories.merge(cursor, merged, story)
                story_anchors.remove(cursor, self._index.merge(merged, story))

    def _join_by_picture(self, cursor: Cursor, same: list[Shown]) -> None:
        """Stories without words join the one story that tells something with their first picture.

        Stories that tell something are never joined by a picture, which may only illustrate them.
        """
        having = stories.of_clusters(cursor, {one.cluster for one in same})
        openings = {story: stories.opening(cursor, story) for story in sorted(having)}
        is_telling = {
            story: bool(self._index.anchor_count(story) or claim_to_group(opening.words))
            for story, opening in openings.items()
            if opening
        }
        leading = stories.of_clusters(cursor, {one.cluster for one in same if one.is_first})
        telling = [story for story, tells in is_telling.items() if tells]
        wordless = [story for story, tells in is_telling.items() if not tells and story in leading]
        joined = telling + wordless if len(telling) == 1 else wordless
        edited = stories.edited(cursor, joined)
        for story in joined[1:]:
            if story not in edited:
                stories.merge(cursor, story, joined[0])


def _encode_outdated_anchors(cursor: Cursor) -> int:
    """After an upgrade that changed the matcher. Returns how many it took."""
    name = shipped_model().name
    outdated = story_anchors.of_other_encoders(cursor, name, POSTS_AT_A_TIME)
    for opening in outdated:
        if claim := claim_to_group(opening.words):
            story_anchors.add(cursor, name, [(opening, claim.to_bytes())])
        else:
            story_anchors.remove(cursor, [opening.cluster])
    return len(outdated)


def anchor_afresh(cursor: Cursor, story: int) -> tuple[int, Representation] | None:
    """For a story that has no anchor. Returns the new one's cluster and wording."""
    opening = stories.opening(cursor, story)
    if opening is None or (claim := claim_to_group(opening.words)) is None:
        return None
    story_anchors.add(cursor, shipped_model().name, [(opening, claim.to_bytes())])
    return opening.cluster, claim
