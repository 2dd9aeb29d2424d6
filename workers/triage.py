"""The end of a batch: its posts take their places in clusters, the review queue and alerts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from workers.alerting import Alerter
from workers.judging import Revision
from workers.matching.shingles import hash_of, signature_of
from workers.scoring.evidence import Evidence
from workers.scoring.words import folded, letters
from workers.store import clusters, dead_letters, outbox, standings
from workers.store.database import Cursor
from workers.store.standings import FLAGGED, Standing

# A shorter message is a caption, and its pictures tell it from others like it.
TELLING_BYTES = 60


def triage(
    cursor: Cursor,
    alerter: Alerter,
    before: dict[str, Standing],
    revisions: Sequence[Revision],
    woken: list[str],
    deleted: list[str],
) -> None:
    """`woken` are posts of history that a live event has touched, and that may now alert."""
    if not (revisions or woken or deleted):
        return
    bases = {own.post.id: _basis(own.evidence) for own in revisions}
    moving = [
        own
        for own in revisions
        if own.post.id not in before
        or before[own.post.id].cluster_basis != hash_of(bases[own.post.id])
    ]
    signatures = [signature_of(bases[own.post.id]) for own in moving]

    standings.lock(cursor)
    homes = {post_id: standing.cluster for post_id, standing in before.items()}
    growth = Counter[int]()
    growth.subtract(
        homes[id_] for id_ in (*deleted, *(own.post.id for own in moving)) if id_ in homes
    )
    heat: dict[int, float] = defaultdict(float)
    for own, cluster in zip(moving, clusters.find_or_found(cursor, signatures), strict=True):
        homes[own.post.id] = cluster
        growth[cluster] += 1
        heat[cluster] += _freshness(own.post.created_at)
    after = [_standing(own, homes[own.post.id], bases[own.post.id]) for own in revisions]
    standings.store(cursor, after)
    standings.make_live(cursor, woken)
    if deleted:
        standings.remove(cursor, deleted)
        dead_letters.purge(cursor, deleted)
        outbox.purge(cursor, deleted)  # Under this lock, since other batches alert on any post.
        alerter.retract_deleted(cursor, deleted)
    clusters.grow(cursor, growth, heat)

    changed = [before[id_] for id_ in (*bases, *woken, *deleted) if id_ in before]
    changed += [standing for standing, _ in after]
    if flagged := {
        own.post_id for own in changed if own.decision in FLAGGED or own.ruling or own.entry
    }:
        touched = {own.cluster for own in changed if own.post_id in flagged}
        clusters.choose_leaders(cursor, touched)
        alerter.follow(cursor, sorted(flagged), touched)


def _basis(post: Evidence) -> str:
    """The text that a post is clustered by."""
    basis = letters(post.text)
    if len(basis.encode()) < TELLING_BYTES:
        basis += letters(post.ocr_text())
    if len(basis.encode()) < TELLING_BYTES:
        basis += "".join(image.digest for image in post.analyses().values())
    is_waiting = len(post.analyses()) < len(post.images) and len(basis.encode()) < TELLING_BYTES / 2
    return f"{hash_of(post.post_id):x}" * 2 if is_waiting or not basis else basis


def _freshness(posted: datetime | None) -> float:
    age = (datetime.now(UTC) - posted).total_seconds() if posted else 0
    return float(0.5 ** min(100, max(0, age) / clusters.HALF_LIFE_SECONDS))


def _standing(revision: Revision, cluster: int, basis: str) -> tuple[Standing, str]:
    post, verdict = revision.post, revision.verdict
    standing = Standing(
        *(post.id, verdict.model, verdict.score, verdict.decision),
        verdict.ruling.label if verdict.ruling else None,
        verdict.allowed or (verdict.match.id if verdict.match else None),
        *(post.may_alert, cluster, hash_of(basis), post.source),
    )
    return standing, folded(f"{post.text}\n{verdict.ocr_text}")
