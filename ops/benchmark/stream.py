"""Through a broker, Faust and Postgres: posts, comments on stored posts, and the first verdict."""

import os
import random
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ops import servers
from ops.benchmark.timing import Figures, add_to_bank, images_in, sample_posts
from ops.made_up import events_of
from rumorwatch_streams.kafka.publish import publishing
from rumorwatch_workers.domain.events import Event
from rumorwatch_workers.environment.settings import Settings, load_settings
from rumorwatch_workers.store.database import Database, open_database

POSTS, COMMENTED_POSTS, WAITING_IMAGES, STEADY_SECONDS = 2000, 1200, 300, 10
SCORED, COMMENTED = "count(*) FILTER (WHERE revision > 0)", "sum(comments_seen)"


@dataclass
class Rig:
    database: Database
    publish: Callable[[Iterable[Event]], int]
    worker: servers.Process

    def ask(self, statement: str, *values: Any) -> list[Any]:
        with self.database.transaction() as cursor:
            cursor.execute(statement, values)
            return cursor.fetchall()

    def rate(self, records: Sequence[Any], counted: str) -> float:
        """From the first being published until the store has counted the last."""
        total = f"SELECT coalesce({counted}, 0) FROM posts"
        events = list(events_of(records))
        goal, began = self.ask(total)[0][0] + len(records), time.perf_counter()
        self.publish(events)
        servers.eventually(lambda: self.ask(total)[0][0] >= goal, 900)
        return len(records) / (time.perf_counter() - began)

    def waits(self, posts: list[Any], per_second: float) -> dict[str, Any]:
        """At a steady rate: from publishing each post to the end of its batch."""
        sent: dict[str, float] = {}
        began = time.time()
        while (elapsed := time.time() - began) < STEADY_SECONDS and posts:
            due = [
                posts.pop() for _ in range(min(len(posts), int(elapsed * per_second) - len(sent)))
            ]
            sent |= {post["id"]: time.time() for post in due}
            self.publish(events_of(due))
            time.sleep(0.02)
        statement = """SELECT post_id, extract(epoch FROM decided_at)::float
                       FROM standings WHERE post_id = ANY(%s)"""
        servers.eventually(lambda: len(self.ask(statement, list(sent))) == len(sent), 300)
        waits = [1000 * (at - sent[id_]) for id_, at in self.ask(statement, list(sent))]
        return dict(zip(("p50_ms", "p99_ms"), np.percentile(waits, [50, 99]).tolist(), strict=True))

    def memory(self) -> dict[str, Any]:
        """Resident, of the worker and its children together. What they share is counted in each."""
        statuses = []
        for file in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError):  # That process has ended.
                if re.search(rf"^P?Pid:\s+{self.worker.pid}$", status := file.read_text(), re.M):
                    statuses.append(status)
        sizes = [re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status) for status in statuses]
        peak, now = (np.array(sizes, int) // 1024).T.tolist()
        return {"mb": sum(now), "peak_mb": sum(peak), "by_process": now}

    def cpu_seconds(self) -> float:
        """The worker's."""
        fields = Path(f"/proc/{self.worker.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def send_images(self, paths: Sequence[Path]) -> None:
        self.rate([{"id": path.stem, "images": [str(path)]} for path in paths], SCORED)

    def finish_images(self) -> None:
        waiting = "SELECT FROM post_images WHERE source IS NOT NULL LIMIT 1"
        servers.eventually(lambda: not self.ask(waiting), 900)


@contextmanager
def open_rig(scratch: Path, claims: Sequence[Any] = ()) -> Iterator[Rig]:
    """A broker and one worker, with these claims in the bank."""
    with servers.tansu(scratch / "broker.log") as (address, _):
        ocr = load_settings().ocr or "msrd"
        overrides = {"home": scratch / "home", "kafka": address, "ocr": ocr}
        env, settings = servers.variables(overrides), Settings.model_validate(overrides)
        with open_database(settings) as database, publishing(settings) as publish:
            if claims:
                add_to_bank(settings.home, claims)
            command = [*servers.COMMAND, "worker"]
            with servers.running(command, scratch / "worker.log", env) as worker:
                yield Rig(database, publish, worker)


def without_thread(posts: Sequence[Any]) -> list[Any]:
    return [post | {"images": [], "comments": []} for post in posts]


def shuffled_comments(posts: Sequence[Any]) -> list[Any]:
    comments = [
        comment | {"post_id": post["id"], "id": number}
        for post in posts
        for number, comment in enumerate(post["comments"])
    ]
    return random.Random(0).sample(comments, len(comments))


def run(data: Path, scratch: Path, scale: float) -> Figures:
    steady = sample_posts(data / "socialnet_v2", 10 * POSTS)
    burst = [steady.pop() for _ in range(round(POSTS * min(1, scale)))]
    threads = sample_posts(data / "weibo19", round(COMMENTED_POSTS * scale))
    images = images_in(data / "weibo19/images")[:WAITING_IMAGES]

    with open_rig(scratch) as rig:
        rig.rate(without_thread(threads), SCORED)
        rates = {}
        for name, records, counted in (
            ("posts", burst, SCORED),
            ("comments", shuffled_comments(threads), COMMENTED),
        ):
            before, rates[name] = rig.cpu_seconds(), rig.rate(records, counted)
            cpu_ms = 1000 * (rig.cpu_seconds() - before) / len(records)
            yield {name: len(records), "per_second": rates[name], "worker_cpu_ms": cpu_ms}
        servers.eventually(lambda: not rig.ask("SELECT FROM outbox LIMIT 1"), 300)
        yield {"images_backed_up": False} | rig.waits(steady, rates["posts"] / 2)
        rig.send_images(images)
        yield {"images_backed_up": True} | rig.waits(steady, rates["posts"] / 2)
