"""Keeps each stored repost's words and images equal to what it passes on.

A batch that brings a repost also locks its original, so the two cannot miss each other. A batch
that changes an original only marks its reposts as stale, since there may be very many.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from rumorwatch_workers.domain.reposts import MAX_CHAIN, ORIGINAL_DELETED, Share, pass_on
from rumorwatch_workers.domain.versions import DELETED
from rumorwatch_workers.store import image_analyses
from rumorwatch_workers.store.database import Cursor, write_rows
from rumorwatch_workers.store.posts import passages_json, wording_of

PASSED_ON = 100
"""The first position of the images that a repost has from its originals."""


class Refreshed(NamedTuple):
    changed: Sequence[str] = ()
    orphaned: Sequence[str] = ()
    """Those of them that passed on a post which is now deleted."""


def refresh(cursor: Cursor, ids: Collection[str]) -> Refreshed:
    """Under these posts' locks. Those that are no reposts are left alone."""
    cursor.execute(
        "SELECT id FROM posts WHERE id = ANY(%s::text[]) AND repost_of IS NOT NULL", (list(ids),)
    )
    if not (wanted := [post_id for (post_id,) in cursor]):
        return Refreshed()
    known = _chains(cursor, wanted)
    passed = {id_: pass_on(id_, repost, known) for id_ in wanted if (repost := known[id_])}
    reworded = {id_: repost for id_, (repost, _) in passed.items() if repost != known[id_]}
    write_rows(
        cursor,
        """UPDATE posts SET (text, passages, notes) = (new.text, new.passages, new.notes)
           FROM (VALUES %s) AS new (id, text, passages, notes) WHERE posts.id = new.id""",
        [
            (id_, wording.text, passages_json(wording), list(notes) or None)
            for id_, (wording, _, notes) in reworded.items()
        ],
        "(%s, %s, %s::json, %s::text[])",
    )
    # One whose original has expired keeps what it had.
    shown = {
        id_: originals for id_, (repost, originals) in passed.items() if repost.repost_of in known
    }
    return Refreshed(
        [*reworded, *_pass_images_on(cursor, shown)],
        [id_ for id_, repost in reworded.items() if ORIGINAL_DELETED in repost.notes],
    )


def _chains(cursor: Cursor, ids: list[str]) -> dict[str, Share | None]:
    """These posts and those that they pass on, as far as they have come. None if deleted."""
    cursor.execute(
        """WITH RECURSIVE chain (id, depth) AS (
               SELECT unnest(%s::text[]) COLLATE "C", 0
               UNION SELECT repost_of, depth + 1 FROM chain JOIN posts USING (id)
               WHERE repost_of IS NOT NULL AND depth <= %s)
           SELECT id, text, passages, repost_of, coalesce(notes, '{}') FROM posts
           WHERE id = ANY(ARRAY(SELECT id FROM chain)) AND (text IS NOT NULL OR version = %s)""",
        (ids, MAX_CHAIN, DELETED),
    )
    return {
        id_: None if text is None else Share(wording_of(text, passages), repost_of, notes)
        for id_, text, passages, repost_of, notes in cursor
    }


def _pass_images_on(cursor: Cursor, originals: Mapping[str, Sequence[str]]) -> list[str]:
    """Show, after each repost's images, the analysed ones of its originals.

    Returns the reposts whose images have changed.
    """
    cursor.execute(
        """SELECT post_id, position >= %s, digest FROM post_images
           WHERE post_id = ANY(%s::text[]) AND digest IS NOT NULL ORDER BY post_id, position""",
        (PASSED_ON, [*originals, *(id_ for ids in originals.values() for id_ in ids)]),
    )
    posted, shown = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for post_id, is_passed_on, digest in cursor:
        (shown if is_passed_on else posted)[post_id].append(digest)
    changed = {}
    for post_id, ids in originals.items():
        digests = dict.fromkeys(digest for id_ in ids for digest in posted[id_])
        if (wanted := [new for new in digests if new not in posted[post_id]]) != shown[post_id]:
            changed[post_id] = wanted
    if changed:
        cursor.execute(
            "DELETE FROM post_images WHERE post_id = ANY(%s) AND position >= %s",
            (list(changed), PASSED_ON),
        )
        write_rows(
            cursor,
            "INSERT INTO post_images (post_id, position, reference, digest) VALUES %s",
            [
                (post_id, position, f"repost:{digest}", digest)
                for post_id, wanted in changed.items()
                for position, digest in enumerate(wanted, PASSED_ON)
            ],
        )
        image_analyses.drop_unused(cursor, (digest for id_ in changed for digest in shown[id_]))
    return list(changed)


def mark_stale(cursor: Cursor, originals: Collection[str], besides: Collection[str]) -> None:
    if originals:
        cursor.execute(
            """INSERT INTO stale_reposts
               SELECT id FROM posts WHERE repost_of = ANY(%s) AND id <> ALL(%s)""",
            (list(originals), list(besides)),
        )


def mark(cursor: Cursor, ids: Collection[str]) -> None:
    """Any posts that are owed a revision wait with the stale reposts."""
    if ids:
        cursor.execute("INSERT INTO stale_reposts SELECT unnest(%s::text[])", (list(ids),))


def stale(cursor: Cursor, limit: int) -> set[str]:
    cursor.execute("SELECT post_id FROM stale_reposts LIMIT %s", (limit,))
    return {post_id for (post_id,) in cursor}


def unmark(cursor: Cursor, ids: Collection[str]) -> None:
    """Under their locks, and before `refresh`: a mark that comes in between must stay."""
    cursor.execute("DELETE FROM stale_reposts WHERE post_id = ANY(%s)", (list(ids),))
