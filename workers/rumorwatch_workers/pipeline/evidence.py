"""Stores a batch's posts, comments and deletions."""

from collections.abc import Mapping
from typing import NamedTuple

from rumorwatch_workers.domain.events import CommentDeletion, Post, PostDeletion, Thread
from rumorwatch_workers.domain.versions import DELETED, latest
from rumorwatch_workers.environment import metrics
from rumorwatch_workers.store import comments, images, posts, verdicts
from rumorwatch_workers.store.database import Cursor


class StoredEvents(NamedTuple):
    current: list[str]
    """The posts that came in the stored version or a later one."""
    deleted: list[str]
    deleted_comments: dict[str, set[str]]
    """By post id."""


def store_events(
    cursor: Cursor, versions: Mapping[str, str], threads: Mapping[str, Thread], source: str | None
) -> StoredEvents:
    """`versions` are those of the stored posts, which are locked."""
    living = {id_: thread for id_, thread in threads.items() if versions[id_] != DELETED}
    deleted = [id_ for id_, thread in living.items() if isinstance(thread.post, PostDeletion)]
    if deleted:
        posts.delete_posts(cursor, deleted)
        images.unlink(cursor, deleted)
    remaining = {id_: t for id_, t in living.items() if not isinstance(t.post, PostDeletion)}

    winners = (latest(thread.post_versions, versions[id_]) for id_, thread in remaining.items())
    sent = [(post, version) for post, version in filter(None, winners) if isinstance(post, Post)]
    repeated = {post.id for post, version in sent if version == versions[post.id]}
    expired = posts.expired_among(cursor, repeated)  # A replay does not bring these back.
    if current := [(post, version) for post, version in sent if post.id not in expired]:
        edited = [post.id for post, version in current if versions[post.id] not in ("", version)]
        verdicts.copy_words_in(cursor, edited)
        posts.store_posts(cursor, current, source)
        images.link(cursor, [post for post, _ in current])

    replies = [sent for thread in remaining.values() for sent in thread.comment_versions.values()]
    comments.store(cursor, replies)
    deleted_comments: dict[str, set[str]] = {}
    for comment in (version for sent in replies for version in sent):
        if isinstance(comment, CommentDeletion):
            deleted_comments.setdefault(comment.post_id, set()).add(comment.id)

    metrics.EVENTS.inc(sum(bool(t.post) + len(t.comment_versions) for t in threads.values()))
    return StoredEvents([post.id for post, _ in current], deleted, deleted_comments)
