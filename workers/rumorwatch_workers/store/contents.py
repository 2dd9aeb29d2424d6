"""What the store already holds under the ids of some rows, for telling collisions."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from rumorwatch_workers.domain.collisions import Content, slot
from rumorwatch_workers.domain.events import Comment, Event, Post
from rumorwatch_workers.domain.versions import Version
from rumorwatch_workers.store import stored_versions
from rumorwatch_workers.store.database import Database, write_rows
from rumorwatch_workers.store.posts import wording_of

# A shorter text is a caption, and only its images tell it from another post's.
TELLING_CHARACTERS = 20

Followed = Mapping[int, tuple[Content, Sequence[Any]]]
"""By slot: a row of a followed folder, and where it stood."""


def stored(database: Database, events: Iterable[Event]) -> dict[int, Content]:
    """By slot, the posts and comments that have these events' ids."""
    events = list(events)
    comments = [event for event in events if isinstance(event, Comment)]
    contents = {}
    with database.transaction() as cursor:
        cursor.execute(
            """SELECT id, version, text, passages, repost_of FROM posts
               WHERE id = ANY(%s::text[]) AND text IS NOT NULL""",
            ([event.id for event in events if isinstance(event, Post)],),
        )
        for post_id, spelt, text, passages, repost_of in cursor:
            version = Version.parse(stored_versions.unpack(spelt))
            content = Content.of_post(wording_of(text, passages), repost_of, version)
            # Images have other names once their folder has moved, or they came through Kafka.
            if version.received or len(text) >= TELLING_CHARACTERS:
                content = content._replace(media=None)
            contents[slot(post_id, "", version.edited)] = content
        cursor.execute(
            """SELECT post_id, id, version, text
               FROM unnest(%s::text[], %s::text[]) AS given (post, comment), LATERAL (
                   SELECT * FROM comments WHERE post_id = post AND id = comment LIMIT 1) AS old
               WHERE text IS NOT NULL""",
            ([comment.post_id for comment in comments], [comment.id for comment in comments]),
        )
        for post_id, comment_id, spelt, text in cursor:
            key = slot(post_id, comment_id, Version.parse(stored_versions.unpack(spelt)).edited)
            contents[key] = Content.of_comment(text)
    return contents


def followed(database: Database, slots: Collection[int]) -> Followed:
    """A folder's rows may still be on their way through Kafka, so they are noted apart."""
    with database.transaction() as cursor:
        cursor.execute("SELECT * FROM followed_rows WHERE slot = ANY(%s::bigint[])", (list(slots),))
        return {key: (Content(words, media), place) for key, words, media, place in cursor}


def note_followed(database: Database, rows: Followed) -> None:
    with database.transaction() as cursor:
        write_rows(
            cursor,
            """INSERT INTO followed_rows VALUES %s ON CONFLICT (slot) DO UPDATE
               SET (words, media, place) = (excluded.words, excluded.media, excluded.place)""",
            [(key, *content, json.dumps(place)) for key, (content, place) in sorted(rows.items())],
        )
