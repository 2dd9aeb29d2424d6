"""The ways in: live events, image jobs and history. Slow work comes before the transaction."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from rumorwatch_workers.domain.dead_letters import RejectedRecord
from rumorwatch_workers.domain.events import Event, Post, PostDeletion, Thread, threads_of
from rumorwatch_workers.domain.image_parts import ImageJob, job_message
from rumorwatch_workers.domain.image_references import ANYWHERE, uploaded_digest
from rumorwatch_workers.domain.verdicts import Verdict
from rumorwatch_workers.domain.versions import receipt
from rumorwatch_workers.pipeline import workload
from rumorwatch_workers.pipeline.commit import AlertMode, Committer, Effects
from rumorwatch_workers.pipeline.evidence import StoredEvents, store_events
from rumorwatch_workers.pipeline.images import LiveImages
from rumorwatch_workers.pipeline.late_images import LateImages
from rumorwatch_workers.store import audit_log, images, locks, outbox, posts, reposts
from rumorwatch_workers.store.database import Cursor, Database
from rumorwatch_workers.store.locks import Lock

REPOSTS_AT_A_TIME = 250
VIDEOS_PER_BATCH = 2

Threads = Mapping[str, Thread]


@dataclass(frozen=True)
class Ingest:
    """Its methods block, may run on several threads, and raise ServiceDownError to be retried.

    Those that take something return the revisions that they wrote.
    """

    database: Database
    committer: Committer
    live_images: LiveImages
    media_dir: Path | None

    def take_events(
        self,
        events: Iterable[Event],
        rejected: Sequence[RejectedRecord] = (),
        source: str | None = None,
    ) -> list[Verdict]:
        """Live events. Posts are scored at once, and their images become jobs.

        Those that have no receipt yet are received now, in the order given.
        """
        now = datetime.now(UTC)
        threads = threads_of(event.received_at(receipt(now, at)) for at, event in enumerate(events))

        def change(part: Threads, cursor: Cursor, versions: Mapping[str, str]) -> Effects:
            locks.share(cursor, Lock.LIVE_BATCH)
            stored = store_events(cursor, versions, part, source)
            waiting = images.waiting(cursor, stored.current)
            outbox.add(cursor, [job_message(ImageJob(post_id=id_)) for id_ in waiting])
            return _effects(stored)

        written = self._commit_in_parts(threads, change, AlertMode.LIVE, rejected)
        return written + self.follow_originals()

    def take_image_jobs(
        self, jobs: Sequence[ImageJob], rejected: Sequence[RejectedRecord] = (), waits: bool = True
    ) -> list[Verdict]:
        """Unless it `waits`, images on slow hosts are left to the background."""
        ids = {job.post_id for job in jobs}
        with self.database.transaction() as cursor:
            images.store_parts(cursor, jobs)
        # Apart, so that of two workers with the last parts of one image, at least one sees all.
        with self.database.transaction() as cursor:
            sources = images.ready_sources(cursor, ids)
        late = None if waits else LateImages(self.committer, ids)
        outcomes = self.live_images.resolve(sources, self.media_dir, late)

        def change(cursor: Cursor, _: Mapping[str, str]) -> Effects:
            images.store_outcomes(cursor, ids, outcomes)
            return Effects(edited=ids)

        written = self.committer.commit(ids, change, rejected=rejected)
        return written + self._take_videos(ids, late) + self.follow_originals()

    def _take_videos(self, ids: Collection[str], late: LateImages | None) -> list[Verdict]:
        """A few of these posts' videos. The rest go to the back of the queue, behind images."""
        with self.database.transaction() as cursor:
            ready = images.ready_videos(cursor, ids)
        if not ready:
            return []
        taken, left = ready[:VIDEOS_PER_BATCH], ready[VIDEOS_PER_BATCH:]
        outcomes = self.live_images.resolve([source for _, source in taken], self.media_dir, late)
        served = {post_id for post_id, _ in taken}

        def change(cursor: Cursor, _: Mapping[str, str]) -> Effects:
            images.store_outcomes(cursor, served, outcomes)
            outbox.add(cursor, [job_message(ImageJob(post_id=id_)) for id_ in dict(left)])
            return Effects(edited=served)

        return self.committer.commit(served, change)

    def take_history(
        self,
        events: Iterable[Event],
        may_alert: bool,
        within: Path | None = ANYWHERE,
        source: str | None = None,
    ) -> list[Verdict]:
        """Nobody is waiting, so each post waits for its images. Their paths must lie `within`."""
        threads = threads_of(events)
        sent = [thread.post for thread in threads.values() if isinstance(thread.post, Post)]
        named = [image for post in sent for image in post.media if not uploaded_digest(image)]
        outcomes = self.live_images.resolve(named, within)

        def change(part: Threads, cursor: Cursor, versions: Mapping[str, str]) -> Effects:
            stored = store_events(cursor, versions, part, source)
            images.store_outcomes(cursor, stored.current, outcomes)
            return _effects(stored)

        mode = AlertMode.LIVE if may_alert else AlertMode.UNCHANGED
        written = self._commit_in_parts(threads, change, mode)
        uploads = [
            ImageJob(post_id=post.id) for post in sent if any(map(uploaded_digest, post.media))
        ]
        written += self.take_image_jobs(uploads) if uploads else []
        while self.has_stale_reposts():
            written += self.follow_originals()
        return written

    def _commit_in_parts(
        self,
        threads: Threads,
        change: Callable[[Threads, Cursor, Mapping[str, str]], Effects],
        mode: AlertMode,
        rejected: Sequence[RejectedRecord] = (),
    ) -> list[Verdict]:
        written = []
        for part in workload.thread_parts(self.database, threads):
            ids = _with_originals(part)
            written += self.committer.commit(ids, partial(change, part), mode, rejected)
            rejected = ()
        return written

    def has_stale_reposts(self) -> bool:
        with self.database.transaction() as cursor:
            return bool(reposts.stale(cursor, 1))

    def follow_originals(self) -> list[Verdict]:
        """Judge a batch of the reposts whose original has changed. Maintenance does the rest."""
        with self.database.transaction() as cursor:
            stale = reposts.stale(cursor, REPOSTS_AT_A_TIME)
        if not stale:
            return []
        return self.committer.revise_stale(next(workload.parts(self.database, stale)))

    def set_aside(
        self, rejected: Sequence[RejectedRecord], without_images: Collection[str], problem: str
    ) -> None:
        """Store dead letters, and score those posts without the images that they wait for."""
        self.committer.commit(
            without_images,
            lambda cursor, _: images.give_up(cursor, without_images, problem),
            rejected=rejected,
        )

    def retry_images(self, ids: Collection[str]) -> None:
        """Wait again for those of these posts' images that were given up."""
        self.committer.commit(ids, lambda cursor, _: images.take_up(cursor, ids))

    def delete(self, ids: Collection[str], who: str | None = None) -> set[str]:
        """Returns the ids that no event has named, and leaves those free: they may be mistyped.

        The log names whoever asked for it.
        """
        with self.database.transaction() as cursor:
            known = posts.heard_of(cursor, ids)
        self.take_history([PostDeletion(id=post_id) for post_id in known], may_alert=False)
        if who:
            with self.database.transaction() as cursor:
                for post_id in sorted(known):
                    audit_log.record(cursor, who, "delete", post_id)
        return set(ids) - known

    def has_live_work(self) -> bool:
        """Whether any process is in the middle of a batch of live events."""
        with self.database.transaction() as cursor:
            return not locks.try_acquire(cursor, Lock.LIVE_BATCH)


def _with_originals(threads: Mapping[str, Thread]) -> set[str]:
    """Locking its original too keeps a repost from missing one that comes at the same moment."""
    sent = (post for thread in threads.values() for post in thread.post_versions)
    return {*threads, *(p.repost_of for p in sent if isinstance(p, Post) and p.repost_of)}


def _effects(stored: StoredEvents) -> Effects:
    return Effects(stored.deleted, edited=stored.current, deleted_comments=stored.deleted_comments)
