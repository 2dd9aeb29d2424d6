"""What verdicts and undelivered messages quote of the bank's entries."""

from collections.abc import Collection

from rumorwatch_workers.store.database import Cursor

_BLANK = """'{"text": "", "note": null, "source": null, "rating": null}'"""
# Of a match in jsonb: its entry is gone, or now says something else.
_IS_STALE = """{0} ->> 'id' = ANY(%(ids)s::text[]) AND NOT EXISTS (
    SELECT FROM bank WHERE bank.id = {0} ->> 'id'
    AND starts_with(coalesce(nullif(bank.text, ''), bank.ocr_text), {0} ->> 'text'))"""


def erase(cursor: Cursor, ids: Collection[str]) -> None:
    """After these entries were removed or replaced. Their ids stay."""
    cursor.execute(
        f"""UPDATE verdicts SET match = match::jsonb || {_BLANK}
            WHERE match IS NOT NULL AND {_IS_STALE.format("match")} RETURNING post_id""",
        {"ids": list(ids)},
    )
    post_ids = list({post_id for (post_id,) in cursor})
    for path in ("'{match}'", "'{verdict,match}'"):
        match = f"(payload::jsonb #> {path})"
        cursor.execute(
            f"""UPDATE outbox SET payload = jsonb_set(payload::jsonb, {path}, {match} || {_BLANK})
                WHERE key = ANY(%(post_ids)s::text[])
                AND CASE WHEN strpos(payload, '"match"') > 0 THEN {_IS_STALE.format(match)} END""",
            {"ids": list(ids), "post_ids": post_ids},
        )
