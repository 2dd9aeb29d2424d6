"""How far each unfinished backfill has come."""

from workers.store.database import Database


def lines_done(database: Database, file: str) -> int:
    with database.transaction() as cursor:
        cursor.execute("SELECT coalesce(max(line), 0) FROM backfills WHERE file = %s", (file,))
        return int(cursor.fetchall()[0][0])


def advance(database: Database, file: str, line: int) -> None:
    with database.transaction() as cursor:
        cursor.execute(
            "INSERT INTO backfills VALUES (%s, %s) ON CONFLICT (file) DO UPDATE SET line = %s",
            (file, line, line),
        )


def finish(database: Database, files: list[str]) -> None:
    with database.transaction() as cursor:
        cursor.execute("DELETE FROM backfills WHERE file = ANY(%s)", (files,))
