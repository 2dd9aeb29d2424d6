"""Moderators' rulings. One stands for as long as its post says what it said then."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from rumorwatch_workers.domain.verdicts import Label, Ruling
from rumorwatch_workers.store.current_verdicts import EXCERPT
from rumorwatch_workers.store.database import Cursor, dicts
from rumorwatch_workers.store.queue import SKIP_SECONDS
from rumorwatch_workers.store.story_edits import STANDS

# The ruling in force on a row of `posts`. A new image counts as an edit once it has been looked
# at: it may be an old one, renamed. Only "rumor" outlasts the reading of an image that nobody saw.
_IN_FORCE = """LATERAL (
    SELECT act, label, who, at FROM rulings JOIN acts ON acts.id = act
    WHERE post_id = posts.id AND text_hash = md5(text) AND image_count = ALL (
        SELECT count(*) FROM post_images WHERE post_id = posts.id)
    AND NOT EXISTS (
        SELECT FROM post_images WHERE post_id = posts.id AND num_nonnulls(digest, problem) > 0
        AND NOT image_names && ARRAY[
            digest COLLATE "default",
            CASE WHEN digest IS NULL OR label = 'rumor' THEN reference END])
    ORDER BY act DESC LIMIT 1) AS ruling"""
UNREAD = "unread:"


class Version(NamedTuple):
    """Some posts that have the very same text, pictures and ruling."""

    text: str
    text_hash: str
    pictures: list[str]
    """Their digests, sorted. One that has not been read is known only by its address."""
    act: int | None
    label: Label | None
    who: str | None
    ids: list[str]

    def digests(self) -> list[str]:
        return [picture for picture in self.pictures if not picture.startswith(UNREAD)]


class Action(NamedTuple):
    """A ruling, a split or a merge, or with no act and no label a skip."""

    post_id: str
    act: int | None
    label: Label | Literal["split", "merge"] | None
    posts: int
    text: str | None
    """The start of the post, unless it was deleted."""

    @property
    def key(self) -> str:
        return str(self.act or f"skip {self.post_id}")


def store(cursor: Cursor, act: int, label: Label, ids: Collection[str]) -> None:
    """Under the posts' locks. The model's own decision is the last that nobody ruled on."""
    cursor.execute(
        """INSERT INTO rulings
           SELECT id, %s, %s, md5(text), (SELECT count(*) FROM post_images WHERE post_id = id),
               ARRAY(SELECT unnest(ARRAY[reference, digest]) FROM post_images WHERE post_id = id),
               model, CASE WHEN match IS NOT NULL THEN 'match' ELSE decision END
           FROM posts, LATERAL (
               SELECT model, decision, match FROM verdicts WHERE post_id = id AND ruling IS NULL
               ORDER BY revision DESC LIMIT 1) AS unruled
           WHERE id = ANY(%s::text[])""",
        (act, label, list(ids)),
    )


def in_force(cursor: Cursor, ids: list[str]) -> dict[str, Ruling]:
    cursor.execute(
        f"SELECT id, label, who, at FROM posts, {_IN_FORCE} WHERE id = ANY(%s::text[])", (ids,)
    )
    return {post_id: Ruling(label=label, by=who, at=at) for post_id, label, who, at in cursor}


def versions(cursor: Cursor, ids: Collection[str]) -> list[Version]:
    """Of the posts that are still there."""
    cursor.execute(
        f"""SELECT text, md5(text), pictures, act, label, who, array_agg(id ORDER BY id) FROM (
                SELECT id, text, act, label, who, ARRAY(
                    SELECT coalesce(digest, '{UNREAD}' || md5(reference)) FROM post_images
                    WHERE post_id = posts.id ORDER BY 1) AS pictures
                FROM posts LEFT JOIN {_IN_FORCE} ON true
                WHERE id = ANY(%s::text[]) AND text IS NOT NULL) AS shown
            GROUP BY text, pictures, act, label, who ORDER BY min(id)""",
        (list(ids),),
    )
    return [Version(*row) for row in cursor]


def last_action(cursor: Cursor, who: str) -> Action | None:
    """The person's latest ruling, skip, split or merge that has not been undone."""
    cursor.execute(
        f"""SELECT last.post_id, act, label, posts, {EXCERPT} FROM (
                (SELECT subject AS post_id, id AS act, action AS label,
                     (details->'posts')::int AS posts, at
                 FROM acts WHERE who = %(who)s
                     AND (EXISTS (SELECT FROM rulings WHERE act = id) OR {STANDS})
                 ORDER BY id DESC LIMIT 1)
                UNION ALL
                SELECT post_id, NULL, NULL, 1, until - interval '{SKIP_SECONDS} seconds' FROM skips
                WHERE who = %(who)s AND until > now() AND post_id IS NOT NULL
                ORDER BY at DESC LIMIT 1) AS last
            LEFT JOIN posts ON id = last.post_id LEFT JOIN standings ON standings.post_id = id""",
        {"who": who},
    )
    return next((Action(*row) for row in cursor), None)


def covered_by(cursor: Cursor, act: int) -> set[str]:
    cursor.execute("SELECT post_id FROM rulings WHERE act = %s", (act,))
    return {post_id for (post_id,) in cursor}


def withdraw(cursor: Cursor, act: int) -> bool:
    cursor.execute("DELETE FROM rulings WHERE act = %s", (act,))
    return cursor.rowcount > 0


def latest_act_on(cursor: Cursor, post_id: str) -> int:
    cursor.execute("SELECT coalesce(max(act), 0) FROM rulings WHERE post_id = %s", (post_id,))
    return int(cursor.fetchall()[0][0])


def labelled(cursor: Cursor, after: str, limit: int) -> list[tuple[str, Label, int]]:
    """By post id, with the label and the cluster. `unsure` is no label."""
    cursor.execute(
        """SELECT post_id, ruling, cluster FROM standings
           WHERE ruling IS NOT NULL AND ruling <> 'unsure' AND post_id > %s ORDER BY 1 LIMIT %s""",
        (after, limit),
    )
    return cursor.fetchall()


def precision(cursor: Cursor) -> list[dict[str, Any]]:
    """By model and by what it had decided. A cluster ruled at one stroke counts once."""
    cursor.execute(
        """SELECT model, flagged, count(*) FILTER (WHERE label = 'rumor') AS rumors,
               count(*) FILTER (WHERE label = 'not-rumor') AS others,
               count(*) FILTER (WHERE label = 'unsure') AS unsure
           FROM (SELECT DISTINCT ON (post_id) * FROM rulings ORDER BY post_id, act DESC) AS latest
           JOIN acts ON (acts.id, subject) = (act, post_id)
           WHERE flagged <> 'review' OR NOT EXISTS (  -- A watch, and not the model, may send it.
               SELECT FROM verdicts WHERE post_id = latest.post_id AND watch IS NOT NULL)
           GROUP BY 1, 2 ORDER BY 1, 2"""
    )
    return dicts(cursor)
