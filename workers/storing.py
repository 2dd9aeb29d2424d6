"""The first half of a batch: its events become what is stored of its posts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from workers import metrics
from workers.records import DELETED, Post, PostDeletion, Thread
from workers.store import images, posts
from workers.store.database import Cursor
from workers.verdict import Verdict


@dataclass
class Batch:
    cursor: Cursor
    versions: dict[str, str]
    """Of its posts, which are locked."""
    deleted: list[str] = field(default_factory=list)
    written: list[Verdict] = field(default_factory=list)
    """Filled in as it ends."""


def store_evidence(batch: Batch, threads: Mapping[str, Thread], source: str | None) -> list[str]:
    """Returns the ids of the posts that came in a version at least as great as the stored one."""
    cursor, versions = batch.cursor, batch.versions
    living = {id_: thread for id_, thread in threads.items() if versions[id_] != DELETED}
    batch.deleted = [id_ for id_, thread in living.items() if isinstance(thread.post, PostDeletion)]
    if batch.deleted:
        posts.delete_posts(cursor, batch.deleted)
        images.unlink(cursor, batch.deleted)
    remaining = [thread for thread in living.values() if not isinstance(thread.post, PostDeletion)]
    sent = [thread.post for thread in remaining if isinstance(thread.post, Post)]
    if current := [post for post in sent if post.version >= versions[post.id]]:
        posts.store_posts(cursor, [p for p in current if p.version > versions[p.id]], source)
        images.link(cursor, current)
    posts.store_comments(cursor, [c for thread in remaining for c in thread.comments.values()])
    metrics.EVENTS.inc(sum(bool(own.post) + len(own.comments) for own in threads.values()))
    return [post.id for post in current]
