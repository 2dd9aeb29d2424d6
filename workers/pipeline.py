"""The one pipeline. Faust agents, the single-machine mode, backfill and the console all drive it.

A batch's slow work comes first, outside any transaction. Then one transaction locks its posts,
stores the evidence, scores, and writes verdicts and outbox rows. Any batch can be repeated.
"""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from workers import metrics
from workers.alerting import Alerter
from workers.images.analysis import ImageOutcome
from workers.images.parts import ImageJob
from workers.images.references import uploaded_digest
from workers.images.resolver import ImageResolver
from workers.joining import ANYWHERE, final_evidence
from workers.judging import Judge, decide
from workers.models import Models
from workers.records import Event, Post, PostDeletion, Thread, threads_of
from workers.scoring.scorer import Scorer
from workers.settings import Settings
from workers.settling import Settler
from workers.store import dead_letters, deployment, images, outbox, posts
from workers.store.database import Database, open_database
from workers.store.dead_letters import Letter
from workers.store.outbox import Message, Topic
from workers.storing import Batch, store_evidence
from workers.verdict import Verdict

LIVE_LOCK = "hashtext('rumorwatch live')"


class Pipeline:
    """Its methods block, may run on several threads, and raise ServiceDownError to be retried.

    Each returns the revisions that it wrote.
    """

    def __init__(self, settings: Settings, database: Database, scorer: Scorer) -> None:
        self.settings, self.database = settings, database
        self.models, self.alerter = Models(scorer, settings.home), Alerter(settings)
        self.listeners: list[Callable[[Verdict], None]] = []
        self.judge = Judge(self.models)
        self._settler = Settler(self.judge, self.alerter, bool(settings.kafka))
        self._resolvers: dict[str | None, ImageResolver] = {}
        self._choosing = threading.Lock()

    def take_events(
        self, events: Iterable[Event], letters: Sequence[Letter] = (), source: str | None = None
    ) -> list[Verdict]:
        """Live events. Posts are scored at once, and their images become jobs."""
        threads = threads_of(events)
        with self.batch(threads, may_alert=True, letters=letters) as batch:
            batch.cursor.execute(f"SELECT pg_advisory_xact_lock_shared({LIVE_LOCK})")
            waiting = images.waiting(batch.cursor, store_evidence(batch, threads, source))
            outbox.add(batch.cursor, [job_message(ImageJob(post_id=id_)) for id_ in waiting])
        return batch.written

    def take_image_jobs(
        self, jobs: Sequence[ImageJob], letters: Sequence[Letter] = ()
    ) -> list[Verdict]:
        ids = {job.post_id for job in jobs}
        with self.database.transaction() as cursor:
            images.store_parts(cursor, jobs)
        # Apart, so that of two workers with the last parts of one image, at least one sees all.
        with self.database.transaction() as cursor:
            sources = images.ready_sources(cursor, ids)
        outcomes = self.resolve(sources, self.settings.media_dir)
        with self.batch(ids, letters=letters) as batch:
            images.settle(batch.cursor, ids, outcomes)
        return batch.written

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
        named = [image for post in sent for image in post.images if not uploaded_digest(image)]
        outcomes = self.resolve(named, within)
        with self.batch(threads, may_alert) as batch:
            images.settle(batch.cursor, store_evidence(batch, threads, source), outcomes)
        uploads = [ImageJob(post_id=p.id) for p in sent if any(map(uploaded_digest, p.images))]
        return batch.written + (self.take_image_jobs(uploads) if uploads else [])

    def rescore(self, ids: Collection[str], may_alert: bool) -> list[Verdict]:
        """With the live model and today's bank. Unless they may alert, those that rise do not."""
        with self.batch(ids, may_alert, is_quiet=not may_alert) as batch:
            pass
        return batch.written

    def try_out(self, threads: Mapping[str, Thread]) -> list[Verdict]:
        """What the live model and the bank make of these posts. Nothing is stored."""
        live, tried = self.live_scorer(), []
        for evidence in final_evidence(threads, self.images, self.settings.media_dir):
            with self.database.transaction() as cursor:
                findings = self.judge.find(cursor, deployment.current(cursor), evidence)
            for verdict, finding in zip(live.score_all(evidence), findings, strict=True):
                verdict.match, verdict.allowed = finding
                verdict.decision = decide(verdict, live.card.thresholds)
                tried.append(verdict)
        return tried

    def retry_images(self, ids: Collection[str]) -> None:
        """Wait again for those of these posts' images that were given up."""
        with self.batch(ids) as batch:
            images.take_up(batch.cursor, ids)

    def delete(self, ids: Collection[str]) -> None:
        self.take_history([PostDeletion(id=post_id) for post_id in ids], may_alert=False)

    @contextmanager
    def batch(
        self,
        ids: Collection[str],
        may_alert: bool = False,
        is_quiet: bool = False,
        letters: Sequence[Letter] = (),
    ) -> Iterator[Batch]:
        """Lock the posts, let the caller change what is known of them, then update the rest."""
        with self.database.transaction() as cursor:
            deployed = deployment.current(cursor)
            versions = posts.lock(cursor, {*ids, *(own.post_id for own in letters)}, may_alert)
            batch = Batch(cursor, {post_id: versions[post_id] for post_id in ids})
            with metrics.STAGE_SECONDS.labels("store").time():
                yield batch
            batch.written = self._settler.settle(batch, deployed, is_quiet)
            set_aside = dead_letters.store(cursor, letters)
            outbox.add(cursor, set_aside if self.settings.kafka else [])
        metrics.DEAD_LETTERS.inc(len(set_aside))
        for verdict in batch.written:
            metrics.REVISIONS.labels(verdict.decision).inc()
            if verdict.revision == 1 and verdict.score is not None:
                metrics.SCORES.observe(verdict.score)
            for listener in self.listeners:
                listener(verdict)

    def live_scorer(self) -> Scorer:
        with self.database.transaction() as cursor:
            return self.models.named(cursor, deployment.current(cursor).live)

    @property
    def images(self) -> ImageResolver:
        """With the live model's encoder."""
        encoder = self.live_scorer().card.image_encoder
        with self._choosing:
            if encoder not in self._resolvers:
                archive = images.StoredImages(self.database)
                self._resolvers[encoder] = ImageResolver(self.settings, encoder, archive)
            return self._resolvers[encoder]

    def resolve(self, references: Sequence[str], within: Path | None) -> dict[str, ImageOutcome]:
        if not references:
            return {}
        with metrics.STAGE_SECONDS.labels("images").time():
            return self.images.resolve(references, within)

    def has_live_work(self) -> bool:
        """Whether any process is in the middle of a batch of live events."""
        with self.database.transaction() as cursor:
            cursor.execute(f"SELECT pg_try_advisory_xact_lock({LIVE_LOCK})")
            return cursor.fetchall() != [(True,)]

    def close(self) -> None:
        for resolver in self._resolvers.values():
            resolver.close()


def job_message(job: ImageJob) -> Message:
    return Message(Topic.IMAGES, job.post_id, job.model_dump_json(exclude_none=True))


@contextmanager
def open_pipeline(settings: Settings) -> Iterator[Pipeline]:
    scorer = Scorer(settings.model)
    with open_database(settings) as database, closing(Pipeline(settings, database, scorer)) as own:
        yield own
