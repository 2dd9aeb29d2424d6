"""Verdicts as they come, filtered and searched, and how the pipeline is keeping up."""

import re
from typing import Any, NamedTuple

from rumorwatch_workers.domain.feed_filter import FeedFilter
from rumorwatch_workers.domain.text import folded
from rumorwatch_workers.store import search, verdicts
from rumorwatch_workers.store.comments import BY_TIME, leading
from rumorwatch_workers.store.current_verdicts import EXCERPT
from rumorwatch_workers.store.database import Cursor, dicts
from rumorwatch_workers.store.stories import clusters_beside

# A common word is found among so many of the newest. For a rare one, reading the whole table in
# its own order is several times as fast as following an index through it.
NEWEST = 10_000
SOURCES = 100
MOST_WORDS = 8
_POSTED = "coalesce(created_at, first_seen_at)"
_OF_POST = "EXISTS (SELECT FROM posts WHERE id = post_id AND {})"


class _Conditions(NamedTuple):
    """On a row of `standings`."""

    indexed: str
    """Those that an index can serve."""
    searched: str
    """Those on the words. They look each row's post up."""
    candidates: str
    """A query for all the ids that may meet `searched`, which reads each table straight through."""
    values: dict[str, Any]


def _conditions(wanted: FeedFilter) -> _Conditions:
    tests = {
        "decision": "decision = %(decision)s",
        "ruling": "ruling = %(ruling)s",
        "source": "source = %(source)s",
        "cluster": f"cluster = ANY({clusters_beside('%(cluster)s')})",
        "decided_before": "decided_at < %(decided_before)s",
    }
    indexed = [test for name, test in tests.items() if getattr(wanted, name)]
    if wanted.posted_since or wanted.posted_until:
        period = f"""{_POSTED} >= coalesce(%(posted_since)s, timestamptz '-infinity')
                     AND {_POSTED} < coalesce(%(posted_until)s, timestamptz 'infinity')"""
        indexed.append(_OF_POST.format(period))
    values = wanted._asdict() | {"id": wanted.words.strip()}
    in_post, in_copy = [], []
    for at, word in enumerate(wanted.words.split()[:MOST_WORDS]):
        name = re.sub(r"[\\%_]", r"\\\g<0>", word.removeprefix("@") or word)
        values |= {f"word{at}": folded(word), f"author{at}": f"%{name}%"}
        in_text = search.in_text(f"word{at}", folded(word))
        in_post.append(f"(author ILIKE %(author{at})s OR {in_text})")
        in_copy.append(search.in_copy(f"word{at}"))
    searched = [
        f"({copy} OR (SELECT {post} FROM posts WHERE id = post_id))"
        for post, copy in zip(in_post, in_copy, strict=True)
    ]
    return _Conditions(
        " AND ".join(["true", *indexed]),
        f"({' AND '.join(['true', *searched])} OR post_id = %(id)s)",
        f"""SELECT id FROM posts WHERE {" AND ".join(["true", *in_post])} UNION ALL
            SELECT post_id FROM standings WHERE {" OR ".join(["false", *in_copy])}""",
        values,
    )


def page(cursor: Cursor, wanted: FeedFilter, limit: int) -> list[dict[str, Any]]:
    """The latest first, after the post whose id was asked for."""
    indexed, searched, candidates, values = _conditions(wanted)
    among_newest = f"""SELECT post_id FROM (
        SELECT * FROM standings WHERE {indexed} ORDER BY decided_at DESC LIMIT {NEWEST}) AS newest
        WHERE {searched} LIMIT {limit}"""
    among_all = f"""SELECT post_id FROM standings
        WHERE post_id = ANY(ARRAY({candidates})) AND {indexed} AND {searched}
        ORDER BY decided_at + interval '0' DESC LIMIT {limit}"""
    cursor.execute(among_newest, values)
    found = cursor.fetchall()
    if len(found) < limit and wanted.words.strip():
        cursor.execute(f"SELECT FROM standings WHERE {indexed} OFFSET {NEWEST} LIMIT 1", values)
        if cursor.rowcount:
            cursor.execute(among_all, values)
            found = cursor.fetchall()
    values["found"] = [post_id for (post_id,) in found]
    if not wanted.decided_before:
        values["found"].append(values["id"])
    cursor.execute(
        f"""SELECT post_id, score, decision, ruling, entry, decided_at, chosen.source, size, author,
                {_POSTED} AS posted_at, {EXCERPT} AS text
            FROM (SELECT * FROM standings WHERE post_id = ANY(%(found)s::text[]) AND {indexed})
                AS chosen
            JOIN posts ON posts.id = post_id JOIN clusters ON clusters.id = cluster
            ORDER BY post_id = %(id)s DESC, decided_at DESC LIMIT {limit}""",
        values,
    )
    return dicts(cursor)


def export_page(cursor: Cursor, after: str, wanted: FeedFilter) -> list[dict[str, Any]]:
    """By post id: each post's text, author, URL, source, time and cluster, and its `verdict`."""
    indexed, searched, _, values = _conditions(wanted)
    cursor.execute(
        f"""SELECT id, text, author, url, source, created_at, cluster FROM posts JOIN (
                SELECT post_id, cluster FROM standings
                WHERE post_id > %(after)s AND {indexed} AND {searched}
                ORDER BY post_id LIMIT {verdicts.PAGE}) AS chosen ON post_id = id
            ORDER BY id""",
        values | {"after": after},
    )
    rows = dicts(cursor)
    current = verdicts.latest(cursor, [row["id"] for row in rows])
    return [row | {"verdict": current.get(row["id"])} for row in rows]


def excerpt(cursor: Cursor, post_id: str) -> str | None:
    cursor.execute(
        f"SELECT {EXCERPT} FROM posts JOIN standings ON post_id = id WHERE id = %s",
        (post_id,),
    )
    return next((text for (text,) in cursor), None)


def comments(cursor: Cursor, post_id: str, start: int, limit: int) -> list[dict[str, Any]]:
    """The earliest first."""
    cursor.execute(
        f"""SELECT id, text, created_at
            FROM {leading("%(post)s", {BY_TIME: "%(start)s::bigint + %(limit)s"})} AS thread
            ORDER BY {BY_TIME} OFFSET %(start)s LIMIT %(limit)s""",
        {"post": post_id, "start": start, "limit": limit},
    )
    return dicts(cursor)


def sources(cursor: Cursor) -> list[str]:
    """By hopping along the index, since counting would read every row."""
    cursor.execute(
        f"""WITH RECURSIVE hops AS (
                SELECT min(source) AS name FROM standings
                UNION ALL
                SELECT (SELECT min(source) FROM standings WHERE source > name) FROM hops
                WHERE name IS NOT NULL)
            SELECT name FROM hops WHERE name IS NOT NULL LIMIT {SOURCES}"""
    )
    return [name for (name,) in cursor]


def pulse(cursor: Cursor) -> dict[str, Any]:
    """Verdicts in the last minute, alerts in the last hour, and how old new live posts are."""
    cursor.execute(
        """SELECT (SELECT count(*) FROM standings WHERE decided_at > now() - interval '1 minute')
                      AS verdicts,
                  (SELECT count(*) FROM alerts WHERE sent_at > now() - interval '1 hour') AS alerts,
                  (SELECT count(*) FROM alerts WHERE waiting_since IS NOT NULL) AS waiting,
                  (SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY greatest(0, extract(epoch FROM
                       decided_at - coalesce(created_at, first_seen_at))))
                   FROM (SELECT * FROM posts WHERE text IS NOT NULL
                         ORDER BY first_seen_at DESC LIMIT 100) AS newest
                   JOIN verdicts ON (post_id, verdicts.revision) = (id, 1)
                       WHERE may_alert) AS lag"""
    )
    return dicts(cursor)[0]
