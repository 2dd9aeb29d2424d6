"""Puts a batch's posts into clusters of near-duplicates, and stores their current verdicts."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.text import hash_of, letters
from rumorwatch_workers.matching import near_duplicates
from rumorwatch_workers.matching.copies import TELLING_BYTES, wording
from rumorwatch_workers.pipeline.scoring import Revision
from rumorwatch_workers.store import clusters, current_verdicts, search, story_anchors
from rumorwatch_workers.store.clusters import Sketch
from rumorwatch_workers.store.current_verdicts import FLAGGED, CurrentVerdict
from rumorwatch_workers.store.database import Cursor
from rumorwatch_workers.store.posts import PostState


class Moves(NamedTuple):
    """All that can be worked out before the clusters are locked."""

    before: Mapping[str, CurrentVerdict]
    revisions: Sequence[Revision]
    bases: dict[str, int]
    """A hash of what each revised post is clustered by."""
    sketches: dict[str, Sketch]
    """Of the posts that are new, or whose basis has changed."""
    searchable: dict[str, str | None]
    """The copy that searches look in, of the posts that are new or where it has changed."""
    woken: list[str]
    """Posts of history that a live event has touched, and that may now alert."""
    deleted: list[str]


def plan(
    cursor: Cursor,
    before: Mapping[str, CurrentVerdict],
    states: Sequence[PostState],
    revisions: Sequence[Revision],
    deleted: Sequence[str],
) -> Moves | None:
    """None if the batch has changed nothing."""
    history = {id_ for id_, current in before.items() if not current.may_alert}
    woken = [post.id for post in states if post.may_alert and post.id in history]
    if not (revisions or woken or deleted):
        return None
    bases, sketches, searchable = {}, {}, {}
    stored = current_verdicts.searchable_of(cursor, before)
    for post, evidence, verdict, _ in revisions:
        basis = _basis(evidence)
        bases[post.id] = hash_of(basis)
        if post.id not in before or before[post.id].cluster_basis != bases[post.id]:
            sketches[post.id] = near_duplicates.sketch_of(basis)
        copy = search.copy_of(post.text, verdict.ocr_text)
        if post.id not in before or copy != stored.get(post.id):
            searchable[post.id] = copy
    return Moves(before, revisions, bases, sketches, searchable, woken, list(deleted))


def apply(cursor: Cursor, moves: Moves) -> tuple[list[str], set[int]]:
    """Under `Lock.CLUSTERS`. Returns the posts that bear on alerts, and their clusters."""
    before, revisions, bases, sketches, searchable, woken, deleted = moves
    homes = {post_id: current.cluster for post_id, current in before.items()}
    growth = Counter[int]()
    growth.subtract(homes[id_] for id_ in (*deleted, *sketches) if id_ in homes)
    heat: dict[int, float] = defaultdict(float)
    moving = [revision.post for revision in revisions if revision.post.id in sketches]
    found, new = near_duplicates.assign(cursor, list(sketches.values()))
    for post, cluster in zip(moving, found, strict=True):
        homes[post.id] = cluster
        growth[cluster] += 1
        heat[cluster] += _freshness(post.created_at)
    after = [
        _current(revision, homes[revision.post.id], bases[revision.post.id])
        for revision in revisions
    ]
    current_verdicts.store(cursor, after, searchable)
    if woken:
        current_verdicts.make_live(cursor, woken)
    if deleted:
        current_verdicts.remove(cursor, deleted)
        story_anchors.erase(cursor, deleted)
    clusters.grow(cursor, growth, heat, new)

    changed = [before[id_] for id_ in (*bases, *woken, *deleted) if id_ in before]
    changed += after
    flagged = {
        current.post_id
        for current in changed
        if current.decision in FLAGGED or current.ruling or current.entry
    }
    return sorted(flagged), {current.cluster for current in changed if current.post_id in flagged}


def _basis(post: Evidence) -> str:
    """The text that a post is clustered by. Forwarding phrases are left out, so copies meet."""
    basis = wording(post.text).replace("?", "")
    if len(basis.encode()) < TELLING_BYTES:
        basis += letters(post.ocr_text())
    if len(basis.encode()) < TELLING_BYTES:
        basis += "".join(image.digest for image in post.analyses().values())
    is_waiting = len(post.analyses()) < len(post.images) and len(basis.encode()) < TELLING_BYTES / 2
    return f"{hash_of(post.post_id):x}" * 2 if is_waiting or not basis else basis


def _freshness(posted: datetime | None) -> float:
    age = (datetime.now(UTC) - posted).total_seconds() if posted else 0
    return float(0.5 ** min(100, max(0, age) / clusters.HALF_LIFE_SECONDS))


def _current(revision: Revision, cluster: int, basis: int) -> CurrentVerdict:
    post, verdict = revision.post, revision.verdict
    return CurrentVerdict(
        *(post.id, verdict.model, verdict.score, verdict.decision),
        verdict.ruling.label if verdict.ruling else None,
        verdict.allowed or (verdict.match.id if verdict.match else None),
        *(post.may_alert, cluster, basis, post.source),
    )
