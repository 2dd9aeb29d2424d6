"""What both drills share: their processes, and the check of what came out."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

from ops import servers
from rumorwatch.api import Rumorwatch
from rumorwatch_streams.retry import retry
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.store import verdicts
from rumorwatch_workers.store.database import Database, open_database

COMPARED = attrgetter("score", "decision", "used", "ocr_text", "comments_seen")
NOT_IN_A_STORY = """SELECT FROM standings FULL JOIN story_posts USING (post_id, cluster)
                    LEFT JOIN story_clusters USING (cluster)
                    WHERE num_nulls(decision, posted_at, story) > 0"""
PATIENCE_SECONDS = 120  # Without any verdict coming right.

Records = list[dict[str, Any]]


class Stage:
    """The processes of one drill. Each is started here, and ended by its id."""

    def __init__(self, exits: ExitStack, home: Path | None, **settings: Any) -> None:
        self._exits, self.logs = exits, Path(exits.enter_context(tempfile.TemporaryDirectory()))
        overrides: dict[str, Any] = {
            "home": home or self.logs / "home",
            "ocr": "msrd",
            "alerts_per_minute": 10**6,
        }
        self.settings = Settings(**overrides | settings)
        self._env = servers.variables(overrides | settings)
        self.database = exits.enter_context(open_database(self.settings))

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        command, log = [*servers.COMMAND, *arguments], self.logs / "rumorwatch.log"
        return self._exits.enter_context(servers.running(command, log, self._env))

    def kill_postgres(self) -> None:
        """Whoever needs it next starts it again."""
        with suppress(FileNotFoundError, ProcessLookupError):
            listing = (self.settings.home / "postgres/data/postmaster.pid").read_text()
            os.kill(int(listing.split()[0]), signal.SIGQUIT)  # No checkpoint: it must recover.

    def rows(self, statement: str) -> list[Any]:
        def ask(database: Database) -> list[Any]:
            with database.transaction() as cursor:
                cursor.execute(statement)
                return cursor.fetchall()

        return retry(ask, self.database)

    def check(self, expected: dict[str, Any], alerts: Callable[[], list[Any]]) -> dict[str, int]:
        """Wait for the undisturbed run's verdicts, then look at what the alert topic says."""

        def differing() -> set[str]:
            stored = retry(lambda: list(verdicts.current(self.database)))
            final = {verdict.post_id: COMPARED(verdict) for verdict in stored}
            return {
                id_ for id_ in final.keys() | expected.keys() if final.get(id_) != expected.get(id_)
            }

        deadline, fewest = 0.0, len(expected) + 1
        while (wrong := differing()) or self.rows("SELECT FROM outbox WHERE topic <> 'alerts'"):
            if len(wrong) < fewest or not deadline:
                deadline, fewest = time.monotonic() + PATIENCE_SECONDS, len(wrong)
            if time.monotonic() > deadline:
                raise SystemExit(f"{len(wrong)} verdicts differ, such as {sorted(wrong)[:5]}")
            time.sleep(3)
        servers.eventually(lambda: not self.rows(NOT_IN_A_STORY), PATIENCE_SECONDS)
        messages = [message for message in alerts() if message["state"] != "summary"]
        states = {message["post_id"]: message["state"] for message in messages}
        standing = self.rows("SELECT post_id, cluster, decision FROM standings")
        covered = {
            cluster for id_, cluster, _ in standing if states.get(id_, "retracted") != "retracted"
        }
        if bare := [
            id_
            for id_, cluster, decision in standing
            if decision == "alert" and cluster not in covered
        ]:
            raise SystemExit(f"no open alert covers {bare[:5]}")
        if len({(message["post_id"], message["alert_id"]) for message in messages}) != len(states):
            raise SystemExit("a post has had two alert ids")
        return {
            "verdicts": len(expected),
            "alerting posts": sum(decision == "alert" for *_, decision in standing),
            "alert messages": len(messages),
            "dead letters": len(self.rows("SELECT FROM dead_letters")),
        }


def undisturbed(records: Records, settings: Settings) -> dict[str, Any]:
    with Rumorwatch(settings=settings) as watch:
        return {verdict.post_id: COMPARED(verdict) for verdict in watch.score(records)}


def parts_of(records: Records, count: int) -> list[Records]:
    size = -(-len(records) // count)
    return [records[start : start + size] for start in range(0, len(records), size)]
