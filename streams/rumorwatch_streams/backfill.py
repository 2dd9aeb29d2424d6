"""History into the store, a batch at a time, from where an earlier run stopped."""

import hashlib
import itertools
import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

from rumorwatch_streams.history_pool import PROCESSES, HistoryPool, Taken
from rumorwatch_streams.intake.decoding import decode_jobs, parse_kafka_record
from rumorwatch_streams.retry import retry
from rumorwatch_workers.domain.errors import BadRecordError, ServiceDownError
from rumorwatch_workers.domain.events import Comment, Event, Post, post_id_of
from rumorwatch_workers.domain.image_references import ANYWHERE
from rumorwatch_workers.domain.topics import Topic
from rumorwatch_workers.domain.verdicts import Verdict
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.pipeline.ingest import Ingest
from rumorwatch_workers.pipeline.story_grouping import StoryGrouping
from rumorwatch_workers.readers.collisions import CollisionFilter, FileRow, in_store
from rumorwatch_workers.readers.files import Reader, Rejections
from rumorwatch_workers.store import contents, positions
from rumorwatch_workers.store.database import Database

log = logging.getLogger(__name__)

BATCH_EVENTS = 2000
BATCH_POSTS = 250
BATCH_IMAGES = 64
BATCH_INLINE_BYTES = 64 * 2**20
LONGEST_YIELD_SECONDS = 2.0
# Less is done before other processes would have loaded their models.
POOLED_BYTES = 2**20

Row = TypeVar("Row")


class _Batch(NamedTuple):
    """Of a file, until it is known to be stored."""

    events: list[Event]
    ids: set[tuple[str, str]]
    taken: Future[Taken] | None
    """None unless the pool has it."""
    source: str
    cursor: tuple[str, str]
    """The name of the file's cursor, and its position after this batch."""


@dataclass
class Backfill:
    settings: Settings
    database: Database
    ingest: Ingest
    reader: Reader
    may_alert: bool = False
    since: datetime | None = None
    until: datetime | None = None
    stories: StoryGrouping | None = None
    """It is offered what other processes have encoded."""

    stored: int = 0
    out_of_range: int = 0
    decisions: Counter[str] = field(default_factory=Counter)
    """Of the revisions written."""
    _sources: list[str] = field(default_factory=list)
    _outside: set[str] = field(default_factory=set)
    """The ids of the posts that the time range leaves out."""
    _pool: HistoryPool | None = None
    _in_hand: deque[_Batch] = field(default_factory=deque)

    def run(self, paths: Sequence[Path], topics: Sequence[str]) -> None:
        if self.since or self.until:
            self._survey(paths, topics)
        size = sum(path.stat().st_size for path in filter(Path.is_file, paths))
        with ExitStack() as exits:
            if PROCESSES > 1 and size >= POOLED_BYTES:
                pool = HistoryPool(self.settings, self.database.dsn)
                self._pool = exits.enter_context(closing(pool))
            for path in paths:
                self.take_file(path)
            self._settle(0)
        for name in topics:
            self.take_topic(name)

    def _survey(self, paths: Sequence[Path], topics: Sequence[str]) -> None:
        """Comments may come before their post, so all but pipes are read once for the range."""
        from rumorwatch_streams.kafka.broker import partitions_of, replay

        quiet = Reader(self.reader.options, Rejections(lambda _: None))
        quiet.read_together(paths)
        for path in filter(Path.is_file, paths):
            self._note_outside(event for row in quiet.rows(path) for event in row.events)
        for name in (name for name in topics if _topic(name) == Topic.POSTS):
            for partition in partitions_of(self.settings, name):
                for records in replay(self.settings, name, Topic.POSTS, partition, 0):
                    self._note_outside(itertools.chain(*map(parse_kafka_record, records)))

    def _note_outside(self, events: Iterable[Event | BadRecordError]) -> None:
        posts = (event for event in events if isinstance(event, Post))
        self._outside.update(post.id for post in posts if not self._in_range(post))

    def take_file(self, path: Path) -> None:
        # A changed file starts over, and a pipe cannot resume.
        status = path.stat() if path.is_file() else None
        facts = (path.resolve(), status.st_size, status.st_mtime_ns) if status else time.time_ns()
        source, done = self._resume(str(path), facts)
        collisions = CollisionFilter(path, self.reader.rejections)
        for rows in batches(itertools.islice(self.reader.file_rows(path), done, None), events_of):
            rows = [row._replace(events=self._wanted(row.events)) for row in rows]
            sent = [event for row in rows for event in row.events]
            ids = {(post_id_of(event), event.id) for event in sent}
            # A collision can be told only with what has reached the store.
            if any(ids & batch.ids for batch in self._in_hand):
                self._settle(0)
            seen = in_store(retry(contents.stored, self.database, sent))
            events = [event for row in rows for event in collisions.events(row, seen)]
            done += len(rows)
            taken = self._hand_over(events, path.name)
            self._in_hand.append(_Batch(events, ids, taken, path.name, (source, str(done))))
            self._settle(2 * PROCESSES if taken else 0)

    def _hand_over(self, events: list[Event], source: str) -> Future[Taken] | None:
        """Not those with images, whose models are large and already use every core."""
        if self._pool is None or any(isinstance(event, Post) and event.media for event in events):
            return None
        self._give_way()
        try:
            taken = self._pool.submit(events, self.may_alert, source)
        except BrokenProcessPool:
            log.warning("A process of the backfill has died. The rest is done in this one.")
            self._pool = None
            return None
        taken.add_done_callback(self._offer_claims)
        return taken

    def _offer_claims(self, taken: Future[Taken]) -> None:
        if self.stories and not (taken.cancelled() or taken.exception()):
            self.stories.offer(taken.result().claims)

    def _settle(self, left: int) -> None:
        """Move the cursors past all but so many batches. What the pool failed at is done here."""
        while len(self._in_hand) > left:
            events, _, taken, source, cursor = self._in_hand.popleft()
            result = None
            with suppress(ServiceDownError, BrokenProcessPool):
                result = taken and taken.result()
            if result:
                self.decisions += result.decisions
                self.stored += len(events)
            else:
                self._take(events, ANYWHERE, source)
            retry(positions.advance, self.database, *cursor)

    def take_topic(self, name: str) -> None:
        """What the topic holds now, outside any consumer group. Its paths are not trusted."""
        from rumorwatch_streams.kafka.broker import partitions_of, replay

        settings, topic = self.settings, _topic(name)
        for partition in partitions_of(settings, name):
            source, start = self._resume(f"{name}[{partition}]", (settings.kafka, name, partition))
            for records in replay(settings, name, topic, partition, start):
                if topic == Topic.IMAGES:
                    jobs, dead_letters = decode_jobs(records)
                    for letter in dead_letters:
                        self.reader.rejections.add(f"{name}[{partition}]", letter.reason)
                    self._count(retry(self.ingest.take_image_jobs, jobs))
                else:
                    places = (f"{name}[{partition}]:{record.offset}" for record in records)
                    rows = map(self._good, places, map(parse_kafka_record, records))
                    for batch in batches(map(self._wanted, rows), list):
                        self._take([*itertools.chain(*batch)], settings.media_dir, name)
                end = str(records[-1].offset + 1)
                retry(positions.advance, self.database, source, end)

    def finish(self) -> str:
        """Forget the cursors, so that the same command would do all again. Returns a summary."""
        positions.forget(self.database, self._sources)
        counts = {
            "events stored": self.stored,
            "rejected": self.reader.rejections.count,
            "outside the time range": self.out_of_range,
            "verdict revisions": self.decisions.total(),
            "flagged alert": self.decisions["alert"],
            "flagged review": self.decisions["review"],
        }
        return ", ".join(f"{count} {name}" for name, count in counts.items())

    def _resume(self, name: str, facts: object) -> tuple[str, int]:
        job = (facts, self.reader.options, self.may_alert, self.since, self.until)
        source = f"backfill {hashlib.sha256(repr(job).encode()).hexdigest()}"
        self._sources.append(source)
        done = int(positions.position(self.database, source) or 0)
        if done:
            log.info("%s: resuming after %d records", name, done)
        return source, done

    def _good(self, place: str, parsed: Sequence[Event | BadRecordError]) -> list[Event]:
        for error in parsed:
            if isinstance(error, BadRecordError):
                self.reader.rejections.add(place, error)
        return [event for event in parsed if not isinstance(event, BadRecordError)]

    def _wanted(self, events: list[Event]) -> list[Event]:
        self._note_outside(events)
        wanted = [event for event in events if self._in_range(event)]
        self.out_of_range += len(events) - len(wanted)
        return wanted

    def _give_way(self) -> None:
        patience = time.monotonic() + LONGEST_YIELD_SECONDS
        while retry(self.ingest.has_live_work) and time.monotonic() < patience:
            time.sleep(0.05)

    def _take(self, events: list[Event], within: Path | None, source: str) -> None:
        self._give_way()
        self._count(retry(self.ingest.take_history, events, self.may_alert, within, source))
        self.stored += len(events)

    def _count(self, written: list[Verdict]) -> None:
        self.decisions.update(verdict.decision for verdict in written)

    def _in_range(self, event: Event) -> bool:
        """The range picks posts. Their comments may come after its end, and deletions always do."""
        if isinstance(event, Comment):
            is_early = self.since and event.created_at and event.created_at < self.since
            return not (is_early or event.post_id in self._outside)
        if not isinstance(event, Post) or not (self.since or self.until):
            return True
        when = event.created_at
        return bool(when and (self.since or when) <= when and (not self.until or when < self.until))


def _topic(name: str) -> Topic:
    return next((t for t in (Topic.IMAGES, Topic.COMMENTS) if name.endswith(f".{t}")), Topic.POSTS)


def events_of(row: FileRow) -> list[Event]:
    return row.events


def batches(rows: Iterable[Row], events: Callable[[Row], list[Event]]) -> Iterator[list[Row]]:
    """Any one of the budgets fills a batch. So do rows that gave no event, in the end."""
    batch: list[Row] = []
    fullness = 0.0
    for row in rows:
        batch.append(row)
        fullness += sum(map(_share_of_batch, events(row))) or 1 / BATCH_EVENTS
        if fullness >= 1:
            yield batch
            batch, fullness = [], 0.0
    if batch:
        yield batch


def _share_of_batch(event: Event) -> float:
    if not isinstance(event, Post):
        return 1 / BATCH_EVENTS
    inline = sum(map(len, event.media))
    return max(1 / BATCH_POSTS, len(event.media) / BATCH_IMAGES, inline / BATCH_INLINE_BYTES)
