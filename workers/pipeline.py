"""The one pipeline. Faust agents, the single-machine mode and backfill all drive it.

A batch's slow work comes first, outside any transaction. Then one transaction locks its posts,
stores the evidence, scores, and writes verdicts and outbox rows. Any batch can be repeated.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from workers import alerting
from workers.images.parts import ImageJob
from workers.images.references import uploaded_digest
from workers.images.resolver import ImageResolver
from workers.joining import ANYWHERE
from workers.records import DELETED, Event, Post, PostDeletion, Thread, threads_of
from workers.scoring.evidence import Evidence, sample_comments
from workers.scoring.scorer import Scorer
from workers.settings import Settings
from workers.store import images, outbox, posts, verdicts
from workers.store.database import Cursor, Database, open_database
from workers.store.outbox import Message, Topic
from workers.verdict import Alert, Verdict

LIVE_LOCK = "hashtext('rumorwatch live')"


class Pipeline:
    """Its methods block, may run on several threads, and raise ServiceDownError to be retried.

    Each returns the revisions that it wrote.
    """

    def __init__(self, settings: Settings, database: Database, scorer: Scorer) -> None:
        self.settings, self.database, self._scorer = settings, database, scorer
        self.images = ImageResolver(settings, images.StoredImages(database))
        self.listeners: list[Callable[[Verdict], None]] = []

    def take_events(
        self, events: Iterable[Event], dead_letters: Sequence[Message] = ()
    ) -> list[Verdict]:
        """Live events. Posts are scored at once, and their images become jobs."""
        threads = threads_of(events)
        with self.database.transaction() as cursor:
            cursor.execute(f"SELECT pg_advisory_xact_lock_shared({LIVE_LOCK})")
            arrived = _store_evidence(cursor, threads, may_alert=True)
            jobs = [ImageJob(post_id=post_id) for post_id in images.waiting(cursor, arrived)]
            outbox.add(cursor, [*dead_letters, *(job_message(job) for job in jobs)])
            written = self._rescore(cursor, threads)
        return self._announce(written)

    def take_image_jobs(
        self, jobs: Sequence[ImageJob], dead_letters: Sequence[Message] = ()
    ) -> list[Verdict]:
        ids = {job.post_id for job in jobs}
        with self.database.transaction() as cursor:
            images.store_parts(cursor, jobs)
        # Apart, so that of two workers with the last parts of one image, at least one sees all.
        with self.database.transaction() as cursor:
            sources = images.ready_sources(cursor, ids)
        outcomes = self.images.resolve(sources, self.settings.media_dir)
        with self.database.transaction() as cursor:
            posts.lock(cursor, ids, may_alert=False)
            images.settle(cursor, ids, outcomes)
            outbox.add(cursor, dead_letters)
            written = self._rescore(cursor, ids)
        return self._announce(written)

    def take_history(
        self, events: Iterable[Event], may_alert: bool, within: Path | None = ANYWHERE
    ) -> list[Verdict]:
        """Nobody is waiting, so each post waits for its images. Their paths must lie `within`."""
        threads = threads_of(events)
        sent = [thread.post for thread in threads.values() if isinstance(thread.post, Post)]
        named = (image for post in sent for image in post.images if not uploaded_digest(image))
        outcomes = self.images.resolve(named, within)
        with self.database.transaction() as cursor:
            images.settle(cursor, _store_evidence(cursor, threads, may_alert), outcomes)
            written = self._rescore(cursor, threads)
        uploads = [ImageJob(post_id=p.id) for p in sent if any(map(uploaded_digest, p.images))]
        return self._announce(written) + (self.take_image_jobs(uploads) if uploads else [])

    def queue_retries(self) -> int:
        """Make jobs of the failed downloads whose pause is over. Returns their number."""
        with self.database.transaction() as cursor:
            due = images.due_for_retry(cursor)
            outbox.add(cursor, [job_message(ImageJob(post_id=post_id)) for post_id in due])
        return len(due)

    def has_live_work(self) -> bool:
        """Whether any process is in the middle of a batch of live events."""
        with self.database.transaction() as cursor:
            cursor.execute(f"SELECT pg_try_advisory_xact_lock({LIVE_LOCK})")
            return cursor.fetchall() != [(True,)]

    def _rescore(self, cursor: Cursor, ids: Collection[str]) -> list[Verdict]:
        states = posts.states(cursor, ids)
        comments = posts.comment_candidates(cursor, [p.id for p in states if p.comments_seen])
        outcomes = images.outcomes_of(cursor, [post.id for post in states])
        revisions, alerts, messages = [], [], []
        for post in states:
            sample = sample_comments(comments.get(post.id, ()))
            own_images = outcomes.get(post.id, ())
            evidence = Evidence(post.id, post.text, own_images, sample, post.comments_seen)
            fingerprint = evidence.fingerprint(self._scorer.card.name)
            is_new = fingerprint != post.fingerprint
            # A backfilled post that turns up live is owed its alert, with no new evidence.
            if not is_new and not alerting.next_state(post, post.decision):
                continue
            verdict = self._scorer.score(evidence)
            verdict.revision = post.revision + is_new
            if is_new:
                revisions.append((verdict, fingerprint))
                messages += self._verdict_messages(post, verdict)
            if alert := alerting.alert_for(post, verdict):
                alerts.append(alert)
        verdicts.store_revisions(cursor, revisions)
        outbox.add(cursor, messages)
        _send_alerts(cursor, alerts)
        return [verdict for verdict, _ in revisions]

    def _verdict_messages(self, post: posts.PostState, verdict: Verdict) -> list[Message]:
        """With no broker nothing would ever take them from the outbox."""
        if not self.settings.kafka:
            return []
        is_for_review = post.may_alert and verdict.decision == "review" != post.decision
        topics = [Topic.VERDICTS, Topic.REVIEW] if is_for_review else [Topic.VERDICTS]
        return [Message(topic, post.id, verdict.model_dump_json()) for topic in topics]

    def _announce(self, written: list[Verdict]) -> list[Verdict]:
        for verdict in written:
            for listener in self.listeners:
                listener(verdict)
        return written


def job_message(job: ImageJob) -> Message:
    return Message(Topic.IMAGES, job.post_id, job.model_dump_json(exclude_none=True))


def _store_evidence(cursor: Cursor, threads: Mapping[str, Thread], may_alert: bool) -> list[str]:
    """Returns the ids of the posts that came in a version at least as great as the stored one."""
    versions = posts.lock(cursor, threads, may_alert)
    living = {id_: thread for id_, thread in threads.items() if versions[id_] != DELETED}
    if deleted := [id_ for id_, thread in living.items() if isinstance(thread.post, PostDeletion)]:
        posts.delete_posts(cursor, deleted)
        images.unlink(cursor, deleted)
        # Even one already retracted, as that message may have been dropped from the outbox.
        alerted = verdicts.ever_alerted(cursor, deleted)
        _send_alerts(cursor, [alerting.retraction_of_deleted(post_id) for post_id in alerted])
    remaining = [thread for thread in living.values() if not isinstance(thread.post, PostDeletion)]
    sent = [thread.post for thread in remaining if isinstance(thread.post, Post)]
    if current := [post for post in sent if post.version >= versions[post.id]]:
        posts.store_posts(cursor, [post for post in current if post.version > versions[post.id]])
        images.link(cursor, current)
    posts.store_comments(cursor, [c for thread in remaining for c in thread.comments.values()])
    return [post.id for post in current]


def _send_alerts(cursor: Cursor, alerts: Sequence[Alert]) -> None:
    verdicts.store_alerts(cursor, alerts)
    outbox.add(cursor, [Message(Topic.ALERTS, a.post_id, a.model_dump_json()) for a in alerts])


@contextmanager
def open_pipeline(settings: Settings) -> Iterator[Pipeline]:
    scorer = Scorer(settings.model)
    with open_database(settings) as database:
        pipeline = Pipeline(settings, database, scorer)
        with closing(pipeline.images):
            yield pipeline
