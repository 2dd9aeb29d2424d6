"""Verdict revisions, their attention maps, and the state of each post's alert."""

from collections.abc import Iterator, Sequence

from workers.store.database import Cursor, Database, write_rows
from workers.verdict import Alert, Verdict

_FIELDS = ("post_id", "revision", "model", "score", "decision", "used", "ocr_text", "notes")
PAGE = 1000


def store_revisions(cursor: Cursor, revisions: Sequence[tuple[Verdict, str]]) -> None:
    """Each verdict comes with the fingerprint of its evidence."""
    fields = (*_FIELDS, "comments_seen")
    write_rows(
        cursor,
        f"INSERT INTO verdicts ({', '.join(fields)}) VALUES %s",
        [[getattr(verdict, field) for field in fields] for verdict, _ in revisions],
    )
    write_rows(
        cursor,
        "INSERT INTO attention_maps VALUES %s",
        [(v.post_id, v.revision, v.explanation.model_dump_json()) for v, _ in revisions],
    )
    write_rows(
        cursor,
        """UPDATE posts SET revision = new.revision, fingerprint = new.fingerprint
           FROM (VALUES %s) AS new (id, revision, fingerprint) WHERE posts.id = new.id""",
        [(verdict.post_id, verdict.revision, fingerprint) for verdict, fingerprint in revisions],
    )


def store_alerts(cursor: Cursor, alerts: Sequence[Alert]) -> None:
    write_rows(
        cursor,
        """INSERT INTO alerts (post_id, id, state) VALUES %s
           ON CONFLICT (post_id) DO UPDATE SET state = excluded.state, changed_at = now()""",
        [(alert.post_id, alert.alert_id, alert.state) for alert in alerts],
    )


def ever_alerted(cursor: Cursor, ids: list[str]) -> list[str]:
    cursor.execute("SELECT post_id FROM alerts WHERE post_id = ANY(%s) ORDER BY post_id", (ids,))
    return [post_id for (post_id,) in cursor]


def current_page(database: Database, after: str = "", limit: int = PAGE) -> list[Verdict]:
    """The latest verdicts by post id, with comments counted up to now."""
    with database.transaction() as cursor:
        cursor.execute(
            f"""SELECT {", ".join(f"latest.{field}" for field in _FIELDS)},
                    posts.comments_seen, explanation
                FROM posts, LATERAL (
                    SELECT * FROM verdicts JOIN attention_maps USING (post_id, revision)
                    WHERE post_id = posts.id AND revision = posts.revision LIMIT 1) AS latest
                WHERE posts.id > %s ORDER BY posts.id LIMIT %s""",
            (after, limit),
        )
        fields = (*_FIELDS, "comments_seen", "explanation")
        return [Verdict(**dict(zip(fields, row, strict=True))) for row in cursor]


def current(database: Database) -> Iterator[Verdict]:
    after = ""
    while page := current_page(database, after):
        yield from page
        after = page[-1].post_id
