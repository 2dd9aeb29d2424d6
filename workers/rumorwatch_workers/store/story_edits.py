"""Moderators' splits and merges, as the log has them."""

from typing import NamedTuple

from rumorwatch_workers.store.database import Cursor

# The condition on a row of `acts`.
STANDS = """action IN ('split', 'merge') AND NOT EXISTS (
    SELECT FROM acts AS later WHERE later.who = acts.who AND later.id > acts.id
        AND later.action = 'undo' AND later.details->'act' = to_jsonb(acts.id))"""


class Move(NamedTuple):
    """Some posts went from one story to another."""

    act: int
    source: int
    target: int
    entry: str | None
    """The claim that the source of a merge had as its title."""
    post_ids: list[str]


def moves(cursor: Cursor, act: int) -> list[Move]:
    """None once it is undone. A merge of several stories has a line in the log for each."""
    cursor.execute(
        f"""SELECT id, (details->'story')::bigint, (details->'into')::bigint, details->>'entry',
                ARRAY(SELECT post_id FROM act_posts WHERE act = id ORDER BY 1)
            FROM acts WHERE (who, at) = (SELECT who, at FROM acts WHERE id = %s) AND {STANDS}
            ORDER BY id""",
        (act,),
    )
    return [Move(*row) for row in cursor]


def hand_back_entry(cursor: Cursor, move: Move) -> None:
    """The target keeps its title unless it took that from the source."""
    cursor.execute(
        """UPDATE stories SET entry = CASE WHEN id = %(source)s THEN %(entry)s END
           WHERE id = %(source)s OR (id = %(target)s AND entry = %(entry)s)""",
        move._asdict(),
    )
