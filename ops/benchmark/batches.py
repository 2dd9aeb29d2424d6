"""What live batches cost the store: bytes on disk, and time under the lock that workers share."""

import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from prometheus_client import REGISTRY

from ops.benchmark.stream import without_thread
from ops.benchmark.timing import Figures, add_to_bank, sample_posts, vacuum
from ops.made_up import events_of
from rumorwatch_workers.application import Application, open_application
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.store.database import SCHEMA, Database

POSTS, COMMENTED_POSTS, COMMENTS_EACH, CLAIMS, BATCH = 8000, 1000, 10, 1000, 250
# These do not grow with history: anchors are bounded in number, and messages are delivered.
APART = "story_anchors", "outbox"


def run(data: Path, scratch: Path, scale: float) -> Figures:
    posts = sample_posts(data / "weibo_2026", round(POSTS * scale))
    threads = [
        post for post in sample_posts(data / "weibo19", POSTS) if post["comments"][COMMENTS_EACH:]
    ][: round(COMMENTED_POSTS * scale)]
    # Each comment comes in a batch of its own post's, so each one causes a revision.
    rounds = [
        [post["comments"][place] | {"post_id": post["id"]} for post in threads]
        for place in range(COMMENTS_EACH)
    ]
    home, claims = scratch / "home", sample_posts(data / "claims_en", CLAIMS, "claims")
    with open_application(Settings(home=home)) as application:
        add_to_bank(home, claims)
        # These go first, so that no table's first pages are counted.
        measure(application, [without_thread(threads)])
        yield {"records": "posts"} | measure(application, [posts])
        yield {"records": "early comments"} | measure(application, rounds)


def measure(application: Application, rounds: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """Dead rows are vacuumed after each batch, so that their space is used again."""
    before, locked_before = table_bytes(application.database), locked_seconds()
    took, decisions = 0.0, Counter[str]()
    for records in rounds:
        for start in range(0, len(records), BATCH):
            events, began = list(events_of(records[start : start + BATCH])), time.perf_counter()
            decisions.update(verdict.decision for verdict in application.ingest.take_events(events))
            took += time.perf_counter() - began
            application.story_grouping.catch_up()
            vacuum(application.database)
    count, locked = sum(map(len, rounds)), locked_seconds() - locked_before
    grown = table_bytes(application.database) - before
    apart = {f"{table}_bytes_each": grown.pop(table, 0) // count for table in APART}
    return apart | {
        "count": count,
        "decisions": decisions,
        "bytes_each": grown.total() // count,
        "by_table": {table: size // count for table, size in grown.most_common()},
        "ms_each": 1000 * took / count,
        "locked_ms_each": 1000 * locked / count,
        "locked_share": locked / took,
    }


def table_bytes(database: Database) -> Counter[str]:
    """With their indexes and free space."""
    with database.transaction() as cursor:
        cursor.execute(
            "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables "
            "WHERE schemaname = %s",
            (SCHEMA,),
        )
        return Counter(dict(cursor.fetchall()))


def locked_seconds() -> float:
    return REGISTRY.get_sample_value("rumorwatch_stage_seconds_sum", {"stage": "locked"}) or 0
