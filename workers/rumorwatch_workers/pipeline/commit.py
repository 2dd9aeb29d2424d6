"""The one transaction through which every post, ruling and rescoring reaches the store."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from rumorwatch_workers.domain.dead_letters import RejectedRecord
from rumorwatch_workers.domain.topics import Message, Topic
from rumorwatch_workers.domain.verdicts import Verdict
from rumorwatch_workers.environment import metrics
from rumorwatch_workers.matching.lookup import BankMatcher
from rumorwatch_workers.pipeline import clustering, signals, workload
from rumorwatch_workers.pipeline.alerts import Alerter
from rumorwatch_workers.pipeline.ruling_notices import ruling_notices
from rumorwatch_workers.pipeline.scoring import Revision, revise
from rumorwatch_workers.registry.models import Models
from rumorwatch_workers.store import (
    alerts,
    clusters,
    current_verdicts,
    dead_letters,
    deployment,
    erasure,
    locks,
    outbox,
    posts,
    reposts,
    verdicts,
)
from rumorwatch_workers.store.current_verdicts import FLAGGED, CurrentVerdict
from rumorwatch_workers.store.database import Cursor, Database
from rumorwatch_workers.store.erasure import Erasure
from rumorwatch_workers.store.locks import Lock


class AlertMode(Enum):
    """What a batch does to its posts' right to raise an alert."""

    LIVE = auto()
    """All of them may alert from now on."""
    UNCHANGED = auto()
    """Live posts may still alert, and history still may not."""
    QUIET = auto()
    """Those whose decision rises become history, so nothing new alerts."""


class Effects(NamedTuple):
    """What a change leaves for the later steps to do."""

    deleted: Sequence[str] = ()
    rejected: Sequence[RejectedRecord] = ()
    """Of the batch's posts."""
    edited: Collection[str] = ()
    """The posts whose words or images may have changed."""
    expired: Sequence[str] = ()
    deleted_comments: Mapping[str, Collection[str]] = {}
    """By post id."""


Change = Callable[[Cursor, Mapping[str, str]], Effects | None]
"""Changes what is known of the locked posts. It is given their stored versions, by id."""


@dataclass(frozen=True)
class Committer:
    """Its methods block, may run on several threads, and raise ServiceDownError to be retried.

    Each returns the revisions that it wrote. Any batch can be repeated.
    """

    database: Database
    models: Models
    matcher: BankMatcher
    alerter: Alerter
    has_broker: bool
    """With none, nothing would ever take verdicts from the outbox."""
    listeners: list[Callable[[Verdict], None]] = field(default_factory=list)

    def commit(
        self,
        ids: Collection[str],
        change: Change | None = None,
        mode: AlertMode = AlertMode.UNCHANGED,
        rejected: Sequence[RejectedRecord] = (),
        bank_change: Callable[[Cursor], None] | None = None,
        later: Collection[str] = (),
    ) -> list[Verdict]:
        """The steps are those of "The transaction" in docs/operations.md.

        `bank_change` is kept or lost with the rest. The batch's posts meet the bank as it was.
        The posts of `later` are locked for the change too, and are only marked as stale.
        """
        with ExitStack() as until_commit, self.database.transaction() as cursor:
            # 1. Lock the live model and the bank, then the posts.
            if bank_change:
                deployment.hold(cursor)
            deployed = deployment.current(cursor)
            named = {*ids, *later, *(record.post_id for record in rejected)}
            versions = locks.lock_posts(cursor, named, mode is AlertMode.LIVE)

            # 2. Store the change: events, image analyses or a ruling. Then give each repost
            #    the words and images that it passes on.
            with metrics.STAGE_SECONDS.labels("store").time():
                effects = (change(cursor, versions) if change else None) or Effects()
                reposts.mark(cursor, later)
                refreshed = reposts.refresh(cursor, ids)

            # 3. Match, score and decide.
            states, before = posts.states(cursor, ids), current_verdicts.of(cursor, ids)
            revisions = revise(cursor, deployed, states, self.models, self.matcher)
            if mode is AlertMode.QUIET:
                revisions = _silence_risen(cursor, revisions, before, refreshed.changed)

            with metrics.STAGE_SECONDS.labels("write").time():
                # 4. Write the revisions and their messages, and erase deleted words from earlier
                #    ones. Mark the reposts of what has changed.
                self._write(cursor, revisions, before)
                erasures = _erasures(effects.deleted_comments, refreshed.orphaned)
                erasure.from_revisions(cursor, erasures)
                revised = {revision.post.id for revision in revisions}
                changed = revised.intersection([*effects.edited, *refreshed.changed])
                reposts.mark_stale(cursor, [*changed, *effects.deleted], besides=ids)

                gone = [*effects.deleted, *effects.expired]
                listed = signals.list_posts(cursor, before, states, revisions, gone)
                if moves := clustering.plan(cursor, before, states, revisions, gone):
                    # 5. Lock the clusters, and update them and the review queue.
                    locks.acquire(cursor, Lock.CLUSTERS)
                    until_commit.enter_context(metrics.STAGE_SECONDS.labels("locked").time())
                    flagged, touched = clustering.apply(cursor, moves)
                    if touched:
                        clusters.choose_leaders(cursor, touched)

                    # 6. Purge what is left of deleted and expired posts and of deleted comments,
                    #    and open and retract alerts.
                    if gone:
                        self._purge(cursor, effects)
                    # A post that is back after it expired may still have an open alert.
                    back = {post.id for post in states if post.revision and post.id not in before}
                    if flagged or back:
                        self.alerter.follow(cursor, sorted({*flagged, *back}), touched)
                signals.apply(cursor, listed)
                dead_letters.purge_comments(cursor, effects.deleted_comments)
                erasure.from_outbox(cursor, erasures)

            # 7. Store the dead letters, and any change to the bank.
            set_aside = dead_letters.store(cursor, [*rejected, *effects.rejected])
            outbox.add(cursor, set_aside if self.has_broker else [])
            if bank_change:
                bank_change(cursor)

        metrics.DEAD_LETTERS.inc(len(set_aside))
        return [self._announce(revision.verdict) for revision in revisions]

    def commit_in_parts(
        self,
        ids: Collection[str],
        change: Change | None = None,
        bank_change: Callable[[Cursor], None] | None = None,
    ) -> list[Verdict]:
        """For a change to any number of stored posts, which is itself one transaction.

        The posts whose text does not fit in it are revised next, or after a crash by maintenance.
        """
        first, *rest = workload.parts(self.database, ids)
        later = [post_id for part in rest for post_id in part]
        written = self.commit(first, change, bank_change=bank_change, later=later)
        return written + [verdict for part in rest for verdict in self.revise_stale(part)]

    def revise_stale(self, ids: Collection[str]) -> list[Verdict]:
        return self.commit(ids, lambda cursor, _: reposts.unmark(cursor, ids))

    def rescore(self, ids: Collection[str], may_alert: bool) -> list[Verdict]:
        """With the live model and today's bank."""
        mode = AlertMode.LIVE if may_alert else AlertMode.QUIET
        parts = workload.parts(self.database, ids)
        return [verdict for part in parts for verdict in self.commit(part, mode=mode)]

    def _write(
        self, cursor: Cursor, revisions: Sequence[Revision], before: Mapping[str, CurrentVerdict]
    ) -> None:
        rows = [(verdict, post.text, fingerprint) for post, _, verdict, fingerprint in revisions]
        verdicts.store_revisions(cursor, rows)
        self.alerter.tell_rulings(cursor, ruling_notices(cursor, revisions, before))
        if self.has_broker:
            outbox.add(cursor, [*self._messages(revisions, before)])

    def _purge(self, cursor: Cursor, effects: Effects) -> None:
        """An expired post is still up on its platform, so its alert is not retracted."""
        gone = [*effects.deleted, *effects.expired]
        dead_letters.purge(cursor, gone)
        outbox.purge(cursor, gone)  # Under the clusters' lock, as other batches alert on any post.
        alerts.detach(cursor, list(effects.expired))
        self.alerter.retract_deleted(cursor, list(effects.deleted))

    def _messages(
        self, revisions: Sequence[Revision], before: Mapping[str, CurrentVerdict]
    ) -> Iterator[Message]:
        for post, _, verdict, _ in revisions:
            yield Message(Topic.VERDICTS, post.id, verdict.model_dump_json())
            if post.may_alert and verdict.decision == "review" != _decision(before, post.id):
                yield self.alerter.review_notice(post, verdict)

    def _announce(self, verdict: Verdict) -> Verdict:
        metrics.REVISIONS.labels(verdict.decision).inc()
        if verdict.revision == 1 and verdict.score is not None:
            metrics.SCORES.observe(verdict.score)
        for listener in self.listeners:
            listener(verdict)
        return verdict


def _erasures(
    comments: Mapping[str, Collection[str]], orphaned: Collection[str]
) -> dict[str, Erasure]:
    return {id_: Erasure(comments.get(id_, ()), id_ in orphaned) for id_ in (*comments, *orphaned)}


def _decision(before: Mapping[str, CurrentVerdict], post_id: str) -> str | None:
    return before[post_id].decision if post_id in before else None


def _silence_risen(
    cursor: Cursor,
    revisions: list[Revision],
    before: Mapping[str, CurrentVerdict],
    besides: Collection[str],
) -> list[Revision]:
    """`besides` are reposts whose original has changed, which is news and no rescoring."""
    risen = {
        post.id
        for post, _, verdict, _ in revisions
        if verdict.decision in FLAGGED
        and _decision(before, post.id) not in ("alert", verdict.decision)
    }.difference(besides)
    posts.silence(cursor, list(risen))
    return [
        revision._replace(post=revision.post._replace(may_alert=False))
        if revision.post.id in risen
        else revision
        for revision in revisions
    ]
