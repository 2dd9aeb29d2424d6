"""Verdict revisions and their attention maps.

Every revision keeps its score and decision. Its explanation, its OCR text and what it quotes of the
bank stay only while it is current, or if an alert or a ruling rested on it.
"""

from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import Any

from rumorwatch_workers.domain.verdicts import Verdict
from rumorwatch_workers.store import explanations
from rumorwatch_workers.store.database import Cursor, Database, as_json, bytea, dicts, write_rows
from rumorwatch_workers.store.paging import pages

_AS_THEY_ARE = (
    *("post_id", "revision", "model", "score", "decision", "ocr_text", "allowed"),
    *("classes", "match", "ruling", "trust", "watch"),
)
_USED = "string_to_array(used, ' ') AS used"
# With comments counted up to now.
_CURRENT = f"""
    SELECT {", ".join(f"latest.{field}" for field in _AS_THEY_ARE)}, {_USED},
        coalesce(latest.notes, '{{}}') AS notes, posts.comments_seen, explanation, packed, text
    FROM posts, LATERAL (
        SELECT * FROM verdicts JOIN attention_maps USING (post_id, revision)
        WHERE post_id = posts.id AND revision = posts.revision LIMIT 1) AS latest"""
PAGE = 1000


def store_revisions(cursor: Cursor, revisions: Sequence[tuple[Verdict, str, str]]) -> None:
    """Each verdict comes with its post's text, and the fingerprint of what it rests on."""
    if not revisions:
        return
    columns = ", ".join([*_AS_THEY_ARE, "used", "notes", "comments_seen"])
    cursor.execute(
        f"""INSERT INTO verdicts ({columns})
            SELECT {columns} FROM json_populate_recordset(NULL::verdicts, %s);
            INSERT INTO attention_maps
            SELECT * FROM json_populate_recordset(NULL::attention_maps, %s);
            UPDATE posts SET revision = new.revision, fingerprint = new.fingerprint
            FROM json_populate_recordset(NULL::posts, %s) AS new WHERE posts.id = new.id""",
        (
            as_json(_row(verdict) for verdict, _, _ in revisions),
            as_json(_attention_map(verdict, text) for verdict, text, _ in revisions),
            as_json(
                {"id": verdict.post_id, "revision": verdict.revision, "fingerprint": fingerprint}
                for verdict, _, fingerprint in revisions
            ),
        ),
    )
    if revised := [verdict.post_id for verdict, _, _ in revisions if verdict.revision > 1]:
        _trim_earlier(cursor, revised)


def _row(verdict: Verdict) -> dict[str, Any]:
    row = {field: value for field in _AS_THEY_ARE if (value := getattr(verdict, field)) is not None}
    used, notes = " ".join(verdict.used), verdict.notes or None
    return row | {"used": used, "notes": notes, "comments_seen": verdict.comments_seen}


def _attention_map(verdict: Verdict, text: str) -> dict[str, Any]:
    packed = explanations.pack(verdict.explanation.model_dump(exclude_defaults=True), text)
    return {"post_id": verdict.post_id, "revision": verdict.revision, "packed": bytea(packed)}


def copy_words_in(cursor: Cursor, ids: list[str]) -> None:
    """Before these posts are edited, since their explanations point into their text."""
    if not ids:
        return
    cursor.execute(
        """SELECT post_id, map.revision, packed, text FROM attention_maps AS map
           JOIN posts ON id = post_id WHERE id = ANY(%s) AND get_byte(packed, 0) = %s""",
        (ids, explanations.NEEDS_TEXT),
    )
    write_rows(
        cursor,
        """UPDATE attention_maps AS old SET packed = new.packed
           FROM (VALUES %s) AS new (post_id, revision, packed)
           WHERE (old.post_id, old.revision) = (new.post_id, new.revision)""",
        [
            (post_id, revision, explanations.pack(explanations.unpack(None, packed, text)))
            for post_id, revision, packed, text in cursor.fetchall()
        ],
    )


def _trim_earlier(cursor: Cursor, ids: list[str]) -> None:
    """Revisions that earlier releases wrote stay whole.

    Until this batch commits, another may open an alert with the revision before the new one. So if
    its decision is `alert`, it is left until next time. A match loses the field `text` and does not
    get an empty one, so that `bank_excerpts` still finds the post's unsent messages.
    """
    cursor.execute(
        """WITH trimmed AS (
               DELETE FROM attention_maps WHERE ctid = ANY(ARRAY(
                   SELECT map.ctid FROM posts
                   JOIN attention_maps AS map ON map.post_id = posts.id AND packed IS NOT NULL,
                   LATERAL (SELECT decision, ruling::text FROM verdicts
                       WHERE post_id = id AND revision = map.revision LIMIT 1) AS earlier,
                   LATERAL (SELECT ruling::text FROM verdicts
                       WHERE post_id = id AND revision = map.revision + 1 LIMIT 1) AS later
                   WHERE posts.id = ANY(%(ids)s) AND map.post_id = ANY(%(ids)s)
                       AND (later.ruling IS NULL OR later.ruling = earlier.ruling)
                       AND (decision <> 'alert' OR map.revision + 1 < posts.revision
                           AND NOT EXISTS (SELECT FROM alerts
                               WHERE post_id = posts.id AND map.revision = ANY(revisions)))))
               RETURNING post_id, revision)
           UPDATE verdicts SET ocr_text = '', match = match::jsonb - '{text,note,source}'::text[]
           FROM trimmed WHERE (verdicts.post_id, verdicts.revision)
               = (trimmed.post_id, trimmed.revision) AND (ocr_text <> '' OR match IS NOT NULL)""",
        {"ids": ids},
    )


def _verdicts(cursor: Cursor) -> list[Verdict]:
    rows = dicts(cursor)
    for row in rows:
        stored = row["explanation"], row.pop("packed"), row.pop("text")
        row["explanation"] = explanations.unpack(*stored)
    return [Verdict(**row) for row in rows]


def latest(cursor: Cursor, ids: Collection[str]) -> dict[str, Verdict]:
    if not ids:
        return {}
    cursor.execute(f"{_CURRENT} WHERE posts.id = ANY(%s)", (list(ids),))
    return {verdict.post_id: verdict for verdict in _verdicts(cursor)}


def history(cursor: Cursor, post_id: str, limit: int) -> list[dict[str, Any]]:
    """The last revisions, the oldest first."""
    cursor.execute(
        f"""SELECT revision, model, score, decision, {_USED}, comments_seen, decided_at
            FROM verdicts WHERE post_id = %s ORDER BY revision DESC LIMIT %s""",
        (post_id, limit),
    )
    return dicts(cursor)[::-1]


def current_page(cursor: Cursor, after: str, limit: int = PAGE) -> list[Verdict]:
    """The latest verdicts, by post id."""
    cursor.execute(f"{_CURRENT} WHERE posts.id > %s ORDER BY posts.id LIMIT %s", (after, limit))
    return _verdicts(cursor)


def current(database: Database) -> Iterator[Verdict]:
    for page in pages(database, current_page, attrgetter("post_id"), ""):
        yield from page
