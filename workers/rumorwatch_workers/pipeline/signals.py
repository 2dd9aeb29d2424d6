"""What a batch changes besides verdicts: authors' records and referrals."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rumorwatch_workers.domain.subjects import Subject, subjects_of
from rumorwatch_workers.domain.watchlist import WATCH_REASONS
from rumorwatch_workers.pipeline.scoring import Revision
from rumorwatch_workers.store import locks, referrals, subjects, user_reports
from rumorwatch_workers.store.current_verdicts import FLAGGED, CurrentVerdict
from rumorwatch_workers.store.database import Cursor
from rumorwatch_workers.store.locks import Lock
from rumorwatch_workers.store.posts import PostState
from rumorwatch_workers.store.referrals import Referral

WATCH = "watch"
WATCH_WEIGHT = 0.5


class Signals(NamedTuple):
    before: Mapping[str, CurrentVerdict]
    revisions: Sequence[Revision]
    deleted: Sequence[str]
    relisted: list[str]
    """The posts whose author, domains or standing as a confirmed rumor has changed."""
    offenders: set[Subject]
    """The authors who have gained or lost a confirmed rumor."""


def list_posts(
    cursor: Cursor,
    before: Mapping[str, CurrentVerdict],
    states: Sequence[PostState],
    revisions: Sequence[Revision],
    deleted: Sequence[str],
) -> Signals:
    """Under their authors and domains. It needs only the posts' locks."""
    labels = {post_id: current.ruling for post_id, current in before.items()}
    labels |= {
        post.id: verdict.ruling.label if verdict.ruling else None
        for post, _, verdict, _ in revisions
    }
    wanted: dict[str, subjects.Listing] = {post_id: {} for post_id in deleted}
    for post in states:
        found = subjects_of(post.source, post.author_id, post.author, post.text)
        wanted[post.id] = dict.fromkeys(found, labels.get(post.id) == "rumor")
    stored = subjects.of(cursor, wanted)
    changed = {
        post_id: listing for post_id, listing in wanted.items() if listing != stored[post_id]
    }
    if changed:
        subjects.replace(cursor, changed)
    offenders = {
        subject
        for post_id, listing in changed.items()
        for subject, is_rumor in listing.items() ^ stored[post_id].items()
        if is_rumor and subject.kind != "domain"
    }
    return Signals(before, revisions, deleted, list(changed), offenders)


def apply(cursor: Cursor, signals: Signals) -> None:
    """After the clusters have been updated."""
    before, revisions, deleted, relisted, offenders = signals
    if not (revisions or deleted or relisted):
        return
    locks.acquire(cursor, Lock.CLUSTERS)
    revised = {revision.post.id for revision in revisions}
    former = {post_id: current.cluster for post_id, current in before.items()}
    referred = referrals.follow_posts(cursor, {*revised, *deleted}, former)
    if deleted:
        referrals.purge(cursor, deleted)
        user_reports.purge(cursor, deleted)
    _refer_watched(cursor, revisions, referred)
    theirs = subjects.waiting_posts(cursor, offenders) if offenders else []
    # Only the posts in the queue need a rank, and those that stay in it keep theirs.
    waiting = {post.id for post, _, verdict, _ in revisions if verdict.decision in FLAGGED}
    staying = {id_ for id_, old in before.items() if old.decision in FLAGGED and not old.ruling}
    moved = waiting - staying | set(relisted) - (revised - waiting)
    referrals.rerank(cursor, {*moved, *referred, *theirs})


def _refer_watched(cursor: Cursor, revisions: Sequence[Revision], referred: set[str]) -> None:
    """A watch has sent them to review already. This says why, and ranks them above their score."""
    watched = {
        post.id: Referral(
            post.id, WATCH, WATCH_REASONS[verdict.watch.kind], WATCH_WEIGHT, verdict.watch.reason
        )
        for post, _, verdict, _ in revisions
        if verdict.watch and verdict.decision in FLAGGED
    }
    referrals.refer(cursor, list(watched.values()))
    revised = {revision.post.id for revision in revisions}
    referrals.withdraw(cursor, WATCH, (revised & referred).difference(watched))
