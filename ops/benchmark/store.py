"""With a million posts stored: the console's pages, and the rate at which more are taken."""

import random
import statistics
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from ops.benchmark.timing import (
    Figures,
    command_seconds,
    sample_posts,
    seconds,
    serving,
    vacuum,
    written,
)
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.store.database import NO_DEADLINE, Database, open_database

STORED, POSTS = 1_000_000, 2000
# Scoring a million would take hours, so the first posts' rows are copied under other ids.
_COPIES = """
CREATE TEMP TABLE copy AS SELECT post_id AS old, md5(post_id || n) AS new,
    nextval('cluster_ids') AS home, now() - random() * interval '30 days' AS at
    FROM standings, generate_series(1, %(times)s) AS n ORDER BY at;
INSERT INTO posts (id, version, text, first_seen_at, may_alert, revision, fingerprint, source)
    SELECT new, version, text, at, true, 1, fingerprint, source FROM copy JOIN posts ON id = old;
INSERT INTO verdicts
    SELECT new, revision, model, score, decision, used, ocr_text, comments_seen, notes, at
    FROM copy JOIN verdicts ON post_id = old;
INSERT INTO attention_maps (post_id, revision, packed)
    SELECT new, 1, packed FROM copy JOIN attention_maps ON post_id = old;
INSERT INTO standings
    (post_id, model, score, decision, may_alert, cluster, source, decided_at, searchable)
    SELECT new, model, score, decision, true, home, source, at, searchable
    FROM copy JOIN standings ON post_id = old;
INSERT INTO post_subjects
    SELECT new, key, kind, source, value, at, is_rumor
    FROM copy JOIN post_subjects ON post_id = old;
INSERT INTO clusters (id, signature, size, leader, gravity, key0, key1, key2, key3, key4, key5)
    SELECT home, repeat('a', 64)::bytea, 1,
        CASE WHEN decision IN ('alert', 'review') THEN new END,
        (decision = 'alert')::int + score, key, key + 1, key + 2, key + 3, key + 4, key + 5
    FROM copy JOIN standings ON post_id = old, hashtextextended(new, 0) AS key;
"""


def run(data: Path, scratch: Path, scale: float) -> Figures:
    posts = sample_posts(data / "socialnet_v2", 2 * POSTS)
    first, second = (written(scratch / f"{half}.jsonl", posts[half::2]) for half in (0, 1))
    settings = Settings(home=scratch / "home")
    env = {"RUMORWATCH_HOME": str(settings.home)}
    with open_database(settings) as database:
        empty = POSTS / command_seconds("backfill", first, env=env)
        stored = fill(database, round(STORED * scale) // POSTS - 1)
        full = POSTS / command_seconds("backfill", second, env=env)
        yield {
            "stored": stored,
            "empty_per_second": empty,
            "full_per_second": full,
            "ratio": full / empty,
        }

        pages: dict[str, Callable[[], str]] = {
            "queue": lambda: "/queue",
            "post": lambda: f"/post?id={random.choice(posts)['id']}",
            "feed": lambda: "/",
            "feed, filtered": lambda: "/?decision=review&source=0.jsonl",
            "search, common word": lambda: "/?q=中国",
            "search, no such word": lambda: "/?q=青禾市",
            "search, no such English word": lambda: "/?q=larkmoor",
        }
        yield from page_times(settings.home, pages)


def page_times(home: Path, pages: Mapping[str, Callable[[], str]]) -> Figures:
    """Each page gives the address to open, in a console of its own on this home's store."""
    with serving("console", home) as client:

        def load(path: str) -> None:
            client.get(path).raise_for_status()

        for name, path in pages.items():
            times = [seconds(partial(load, path())) for _ in range(9)]
            yield {
                "page": name,
                "median_ms": 1000 * statistics.median(times),
                "worst_ms": 1000 * max(times),
            }


def fill(database: Database, times: int) -> int:
    with database.transaction() as cursor:
        cursor.execute(f"{NO_DEADLINE}; SET LOCAL work_mem = '512MB'")
        cursor.execute(_COPIES, {"times": times})
        cursor.execute("SELECT count(*) FROM standings")
        stored: int = cursor.fetchall()[0][0]
    vacuum(database)  # Autovacuum would have done this by then.
    return stored
