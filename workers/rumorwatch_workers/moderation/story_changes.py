"""What splits and merges share, and how one is taken back. Callers hold `Lock.STORIES`."""

from rumorwatch_workers.domain.errors import RefusedError
from rumorwatch_workers.moderation.review_queue import claimed_by
from rumorwatch_workers.pipeline.story_grouping import anchor_afresh
from rumorwatch_workers.store import current_verdicts, queue, stories, story_anchors, story_edits
from rumorwatch_workers.store.database import Cursor
from rumorwatch_workers.store.story_edits import Move


def check_is_free(cursor: Cursor, who: str, story: int) -> None:
    if (holder := queue.holder(cursor, min(stories.clusters(cursor, story)))) not in (None, who):
        raise RefusedError(claimed_by(holder))


def settle(cursor: Cursor, edited: list[int]) -> None:
    stories.summarize(cursor, edited)
    stories.mark_edited(cursor, edited)
    for story in edited:
        if not story_anchors.has_any(cursor, story):
            anchor_afresh(cursor, story)
    story_anchors.invalidate(cursor)


def take_back(cursor: Cursor, who: str, move: Move, was_split: bool) -> int | None:
    """Returns the story that the posts are back in, or None if none is still where it was put.

    Wordings that joined since then follow a story that was split off, and stay in a merged one.
    """
    target = stories.current_id(cursor, move.target)
    source = (was_split and stories.current_id(cursor, move.source)) or move.source
    if target is None or target == source:
        return None
    present = stories.clusters(cursor, target)
    moved = present & {post.cluster for post in current_verdicts.of(cursor, move.post_ids).values()}
    if not moved:
        return None
    check_is_free(cursor, who, target)
    if was_split and stories.clusters(cursor, source):
        check_is_free(cursor, who, source)
        stories.merge(cursor, target, source)
    else:
        stories.place(cursor, moved, source)
    settle(cursor, [source, target])
    if move.entry:
        story_edits.hand_back_entry(cursor, move)
    return source
