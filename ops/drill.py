"""Runs a made-up feed through real processes while it breaks them, and checks that nothing is lost.

    python -m ops.drill cluster --events 50000
    python -m ops.drill machine --events 5000 --small-disk /mnt/small

It starts its own Postgres, broker and Triton on loopback, and needs the `test` extra.
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import httpx
import typer
from kafka import KafkaProducer

from ops import servers
from ops.made_up import events_of, made_up_feed
from rumorwatch.api import Rumorwatch
from streams.broker import tail, topic_name
from streams.publish import publishing
from streams.retry import until_done
from workers.errors import ServiceDownError
from workers.settings import Settings
from workers.store.database import Database, open_database
from workers.store.outbox import Topic

app = typer.Typer(help=__doc__, pretty_exceptions_enable=False)

UNCOVERED = """SELECT post_id FROM standings WHERE decision = 'alert' AND may_alert
               AND cluster NOT IN (SELECT cluster FROM alerts
                   WHERE state IN ('open', 'reopened'))"""
FINAL = """SELECT id, score, decision, used, ocr_text, posts.comments_seen
           FROM posts JOIN verdicts ON (post_id, verdicts.revision) = (id, posts.revision)"""
BAD_MESSAGES = (b"\xff\xfe", b'{"text": "no id"}', b"[" * 5000)
PATIENCE_SECONDS = 120  # Without any verdict coming right.

Records = list[dict[str, Any]]


class Stage:
    """The processes of one drill. Each is started here, and ended by its id."""

    def __init__(self, exits: ExitStack, home: Path | None, **settings: Any) -> None:
        self._exits, self.logs = exits, Path(exits.enter_context(tempfile.TemporaryDirectory()))
        own: dict[str, Any] = {
            "home": home or self.logs / "home",
            "ocr": "msrd",
            "alerts_per_minute": 10**6,
        }
        self.settings = Settings(**own | settings)
        self._env = {
            f"RUMORWATCH_{name}".upper(): str(value) for name, value in (own | settings).items()
        }
        self.database = exits.enter_context(open_database(self.settings))

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        command, log = (
            [sys.executable, "-m", "rumorwatch", *arguments],
            self.logs / "rumorwatch.log",
        )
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

        return until_done(ask, self.database)

    def check(self, expected: dict[str, Any], alerts: Callable[[], list[Any]]) -> dict[str, int]:
        """Wait for the undisturbed run's verdicts, then look at what the alert topic says."""

        def differing() -> set[str]:
            final = {id_: own for id_, *own in self.rows(FINAL)}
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
        messages = [message for message in alerts() if message["state"] != "summary"]
        states = {message["post_id"]: message["state"] for message in messages}
        standing = self.rows("SELECT post_id, cluster, decision FROM standings")
        covered = {
            cluster for id_, cluster, _ in standing if states.get(id_, "retracted") != "retracted"
        }
        if bare := [
            id_ for id_, own, decision in standing if decision == "alert" and own not in covered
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


def _undisturbed(records: Records, settings: Settings) -> dict[str, Any]:
    with Rumorwatch(settings=settings) as watch:
        return {
            own.post_id: [own.score, own.decision, own.used, own.ocr_text, own.comments_seen]
            for own in watch.score(records)
        }


def _parts(records: Records, count: int) -> list[Records]:
    size = -(-len(records) // count)
    return [records[start : start + size] for start in range(0, len(records), size)]


@app.command()
def cluster(
    events: int = 50_000,
    seed: int = 0,
    rounds: Annotated[int, typer.Option(help="Of all the faults, in a random order.")] = 2,
    pause: Annotated[float, typer.Option(help="Seconds between faults.")] = 10,
) -> None:
    """Four fifths of the events come in one burst, and the rest between the faults."""
    dice, records = random.Random(seed), made_up_feed(events, seed)
    with ExitStack() as exits:
        logs = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        front = servers.free_port()
        behind, broker = exits.enter_context(servers.tansu(logs / "broker.log", advertised=front))
        address, reset = f"127.0.0.1:{front}", exits.enter_context(servers.proxy(front, behind))
        port, triton = servers.free_port(), exits.enter_context(ExitStack())

        def restart_triton() -> None:
            triton.close()
            triton.enter_context(
                servers.triton(logs / "triton.log", {"RUMORWATCH_OCR": "msrd"}, port)
            )

        restart_triton()
        stage = Stage(exits, None, kafka=address, triton=f"127.0.0.1:{port}", partitions=4)
        expected = _undisturbed(records, stage.settings)
        send = exits.enter_context(publishing(stage.settings))
        workers = [stage.start("worker") for _ in range(2)]

        def kill_worker() -> None:
            workers.pop(dice.randrange(len(workers))).kill()
            workers.append(stage.start("worker"))

        def add_and_remove_worker() -> None:
            workers.append(stage.start("worker"))
            time.sleep(2 * pause)
            workers.pop(0).terminate()

        def reset_connections() -> None:
            reset()

        def freeze_broker() -> None:
            broker.send_signal(signal.SIGSTOP)
            time.sleep(1.5 * pause)
            broker.send_signal(signal.SIGCONT)

        kinds = [
            kill_worker,
            add_and_remove_worker,
            freeze_broker,
            reset_connections,
            stage.kill_postgres,
            restart_triton,
        ]
        faults = [fault for _ in range(rounds) for fault in dice.sample(kinds, len(kinds))]
        burst = len(records) * 4 // 5
        _send_bad_messages(stage.settings)
        send(events_of(records[:burst]))
        servers.eventually(lambda: stage.rows("SELECT FROM verdicts LIMIT 1"), 300)
        for fault, part in zip(faults, _parts(records[burst:], len(faults)), strict=True):
            until_done(send, events_of(part))
            typer.echo(
                f"{fault.__name__}, at {len(stage.rows('SELECT FROM standings'))} posts", err=True
            )
            fault()
            time.sleep(pause)

        def alerts() -> list[Any]:
            servers.eventually(lambda: not stage.rows("SELECT FROM outbox"), 300)
            return [json.loads(message) for message in tail(stage.settings, Topic.ALERTS, 5)]

        result = stage.check(expected, alerts)
        if result["dead letters"] != len(BAD_MESSAGES) or any(own.poll() for own in workers):
            raise SystemExit(f"an outage made dead letters, or ended a worker: {result}")
    print(json.dumps({"events": len(records), "faults": len(faults)} | result))


def _send_bad_messages(settings: Settings) -> None:
    """And a tombstone. Each of these stalls Faust as it comes."""
    with closing(
        KafkaProducer(bootstrap_servers=settings.kafka, enable_idempotence=False)
    ) as producer:
        for value in (*BAD_MESSAGES, None):
            producer.send(topic_name(settings, Topic.POSTS), value, b"nobody").get(30)


@app.command()
def machine(
    events: int = 5000,
    seed: int = 0,
    small_disk: Annotated[
        Path | None, typer.Option(help="An empty file system of about 300 MB, which it fills.")
    ] = None,
) -> None:
    """Send events to `up` by HTTP. What it has not confirmed is sent again, and nothing else."""
    records, port = made_up_feed(events, seed), servers.free_port()
    with ExitStack() as exits:
        home = small_disk and Path(exits.enter_context(tempfile.TemporaryDirectory(dir=small_disk)))
        stage = Stage(exits, home)
        expected = _undisturbed(records, stage.settings)
        processes = [stage.start("up", f"--port={port}")]
        token = stage.settings.home / "api-token"
        servers.eventually(lambda: token.exists() and token.read_text())
        client = httpx.Client(
            headers={"Authorization": f"Bearer {token.read_text()}"}, trust_env=False
        )

        def post(part: Records, seconds: float = 120) -> None:
            if processes[-1].poll() is not None:
                raise SystemExit("a fault ended `up`")
            try:
                client.post(
                    f"http://127.0.0.1:{port}/api/events", json=part, timeout=seconds
                ).raise_for_status()
            except httpx.HTTPError as error:
                raise ServiceDownError("The events were not confirmed") from error

        def kill_up(part: Records) -> None:
            with suppress(ServiceDownError):
                post(part, 0.2)
            processes[-1].kill()
            processes[-1].wait()
            processes.append(stage.start("up", f"--port={port}"))

        def fill_disk(part: Records) -> None:
            with _full(stage.settings.home), suppress(ServiceDownError):
                post(part)
                raise SystemExit("the disk was not full")

        faults = [kill_up, lambda _: stage.kill_postgres(), *[fill_disk] * bool(small_disk)]
        first, *parts = _parts(records, len(faults) + 1)
        until_done(post, first)
        for fault, part in zip(faults, parts, strict=True):
            fault(part)
            until_done(post, part)
        statement = "SELECT payload::json FROM outbox WHERE topic = 'alerts' ORDER BY id"
        result = stage.check(expected, lambda: [message for (message,) in stage.rows(statement)])
    print(json.dumps({"events": len(records), "faults": len(faults)} | result))


@contextmanager
def _full(folder: Path) -> Iterator[None]:
    with tempfile.TemporaryFile(dir=folder, buffering=0) as ballast:
        with suppress(OSError):
            while ballast.write(bytes(2**16)):
                pass
        yield


if __name__ == "__main__":
    app()
