"""Through a broker, Faust and Postgres: posts, comments on stored posts, and the first verdict."""

import random
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ops import servers
from ops.benchmark.timing import COMMAND, Figures, sample_posts
from streams.publish import publishing
from workers.records import Event, parse_record
from workers.settings import Settings
from workers.store.database import open_database

POSTS, COMMENTED_POSTS, STEADY_SECONDS = 4000, 600, 15


def run(data: Path, scratch: Path, scale: float) -> Figures:
    posts = sample_posts(data / "socialnet_v2", round(2 * POSTS * scale))
    burst, steady = posts[: len(posts) // 2], posts[len(posts) // 2 :]
    threads = sample_posts(data / "weibo19", round(COMMENTED_POSTS * scale))
    comments = [own | {"post_id": post["id"]} for post in threads for own in post["comments"]]
    random.Random(0).shuffle(comments)

    with servers.tansu(scratch / "broker.log") as (address, _):
        settings = Settings(home=scratch / "home", kafka=address, ocr="msrd")
        env = {
            "RUMORWATCH_HOME": str(settings.home),
            "RUMORWATCH_KAFKA": address,
            "RUMORWATCH_OCR": "msrd",
        }
        with (
            open_database(settings) as database,
            publishing(settings) as publish,
            servers.running([*COMMAND, "worker"], scratch / "worker.log", env) as worker,
        ):

            def ask(statement: str, *values: Any) -> list[Any]:
                with database.transaction() as cursor:
                    cursor.execute(statement, values)
                    return cursor.fetchall()

            def send(records: Sequence[Any]) -> None:
                publish(
                    own
                    for record in records
                    for own in parse_record(record)
                    if isinstance(own, Event)
                )

            def per_second(records: Sequence[Any], counted: str) -> float:
                total = f"SELECT coalesce({counted}, 0) FROM posts"
                goal, began = ask(total)[0][0] + len(records), time.perf_counter()
                send(records)
                servers.eventually(lambda: ask(total)[0][0] >= goal, 900)
                return len(records) / (time.perf_counter() - began)

            def memory() -> dict[str, int]:
                status = Path(f"/proc/{worker.pid}/status").read_text()
                return {"peak_mb": int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) // 1024}

            scored = "count(*) FILTER (WHERE revision > 0)"
            per_second([post | {"images": [], "comments": []} for post in threads], scored)
            yield {"after": f"{len(threads)} posts"} | memory()
            full_rate = per_second(burst, scored)
            yield {"posts": len(burst), "per_second": full_rate} | memory()
            yield {
                "comments": len(comments),
                "per_second": per_second(comments, "sum(comments_seen)"),
            } | memory()

            for is_backed_up in (False, True):
                if is_backed_up:
                    files = sorted((data / "weibo19/images").iterdir())[:300]
                    pictured = [
                        {"id": f"i{n}", "images": [str(own)]} for n, own in enumerate(files)
                    ]
                    per_second(pictured, scored)
                sent, began = {}, time.time()
                while (elapsed := time.time() - began) < STEADY_SECONDS and steady:
                    due = [
                        steady.pop()
                        for _ in range(min(len(steady), int(elapsed * full_rate / 2) - len(sent)))
                    ]
                    sent |= {post["id"]: time.time() for post in due}
                    send(due)
                    time.sleep(0.02)
                # A standing is stamped as its batch ends.
                statement = """SELECT post_id, extract(epoch FROM decided_at)::float
                    FROM standings WHERE post_id = ANY(%s)"""
                servers.eventually(
                    lambda s=statement, own=sent: len(ask(s, list(own))) == len(own), 300
                )  # type: ignore[misc]
                waits = [1000 * (at - sent[id_]) for id_, at in ask(statement, list(sent))]
                middle, worst = np.percentile(waits, [50, 99]).tolist()
                yield {
                    "images_backed_up": is_backed_up,
                    "p50_ms": middle,
                    "p99_ms": worst,
                } | memory()
