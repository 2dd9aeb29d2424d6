"""Takes deleted words out of what stays of a post: its earlier revisions and unsent messages.

The words are those of a deleted comment, or of a deleted post that it passed on.
"""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from rumorwatch_workers.domain.post_parts import QUOTED
from rumorwatch_workers.domain.topics import INPUT_TOPICS, Topic
from rumorwatch_workers.store import explanations
from rumorwatch_workers.store.database import Cursor, write_rows
from rumorwatch_workers.store.dead_letters import without_comments


class Erasure(NamedTuple):
    comments: Collection[str] = ()
    passed_on: bool = False


def from_revisions(cursor: Cursor, erasures: Mapping[str, Erasure]) -> None:
    """By post id, under the posts' locks, once the revisions without those words are written."""
    if not erasures:
        return
    cursor.execute(
        """UPDATE verdicts SET ocr_text = '' FROM posts WHERE id = ANY(%s::text[])
               AND post_id = id AND verdicts.revision < posts.revision AND ocr_text <> '';
           SELECT post_id, earlier.revision, explanation, packed, text
           FROM attention_maps AS earlier JOIN posts ON id = post_id
           WHERE id = ANY(%s) AND earlier.revision < posts.revision""",
        ([id_ for id_, erasure in erasures.items() if erasure.passed_on], list(erasures)),
    )
    rows = []
    for post_id, revision, plain, packed, text in cursor.fetchall():
        explanation = explanations.unpack(plain, packed, text)
        if (kept := _explanation(explanation, erasures[post_id])) != explanation:
            columns = (None, explanations.pack(kept)) if packed else (_encoded(kept), None)
            rows.append((post_id, revision, *columns))
    write_rows(
        cursor,
        """UPDATE attention_maps AS old
           SET explanation = new.explanation::json, packed = new.packed::bytea
           FROM (VALUES %s) AS new (post_id, revision, explanation, packed)
           WHERE (old.post_id, old.revision) = (new.post_id, new.revision)""",
        rows,
    )


def from_outbox(cursor: Cursor, erasures: Mapping[str, Erasure]) -> None:
    """After `Lock.CLUSTERS` if the batch takes it, since other batches alert on any post."""
    if not erasures:
        return
    cursor.execute(
        """SELECT outbox.id, topic, payload, key, revision, text
           FROM outbox JOIN posts ON posts.id = key WHERE key = ANY(%s) AND topic <> ALL(%s)""",
        (list(erasures), list(INPUT_TOPICS)),
    )
    rows = []
    for id_, topic, payload, post_id, revision, text in cursor.fetchall():
        message, erasure = json.loads(payload), erasures[post_id]
        verdict = message.get("verdict") or message
        if topic == Topic.DEAD_LETTER:
            kept = without_comments(message["record"].encode(), erasure.comments)
            message["record"] = (kept or b"").decode()
        elif "explanation" in verdict and verdict["revision"] < revision:
            verdict["explanation"] = _explanation(verdict["explanation"], erasure)
            if erasure.passed_on:
                verdict["ocr_text"] = ""
                if "text" in message:
                    message["text"] = text[: len(message["text"])]
        if message != json.loads(payload):
            rows.append((id_, _encoded(message)))
    write_rows(
        cursor,
        """UPDATE outbox SET payload = new.payload
           FROM (VALUES %s) AS new (id, payload) WHERE outbox.id = new.id""",
        rows,
    )


def _explanation(explanation: dict[str, Any], erasure: Erasure) -> dict[str, Any]:
    comments = explanation.get("comments", ())
    others = [comment for comment in comments if comment["id"] not in erasure.comments]
    kept = explanation | {"comments": others}
    if erasure.passed_on:
        parts = [item for item in explanation.get("parts", ()) if item["part"] != QUOTED]
        kept |= {"parts": parts, "ocr_lines": []}
    return kept


def _encoded(fields: dict[str, Any]) -> str:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
