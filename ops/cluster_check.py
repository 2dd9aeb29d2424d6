"""Runs a labelled data set through Kafka, Faust, Triton and Postgres, and compares with `score`.

Set RUMORWATCH_KAFKA and RUMORWATCH_TRITON, an unused RUMORWATCH_TOPIC_PREFIX and an empty store.
Posts go first. Their comments follow, shuffled, once every post has a verdict.
"""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

import typer

from rumorwatch.api import Rumorwatch
from streams.publish import publishing
from training.datasets import read_data_sets
from workers.records import threads_of
from workers.scoring.evidence import PENDING
from workers.settings import load_settings
from workers.store import verdicts
from workers.store.database import Database, open_database
from workers.verdict import Verdict


def main(data: Path, minutes: float = 60) -> None:
    settings, items = load_settings(), read_data_sets([data])
    posts = [item.post for item in items]
    comments = [comment for item in items for comment in item.comments]
    random.Random(0).shuffle(comments)
    threads = threads_of([*posts, *comments])
    counted = sum(len(thread.comments) for thread in threads.values())

    began = time.monotonic()
    with open_database(settings) as database, publishing(settings) as send:
        worker = subprocess.Popen([sys.executable, "-m", "rumorwatch", "worker"])
        try:
            send(posts)
            _await(database, len(posts), None, began + 60 * minutes)
            send(comments)
            streamed = _await(database, len(posts), counted, began + 60 * minutes)
        finally:
            worker.terminate()
            worker.wait()
    with Rumorwatch(settings=settings.model_copy(update={"triton": None})) as watch:
        direct = list(watch.score_threads(threads))

    pairs = [(verdict, streamed[verdict.post_id]) for verdict in direct]
    test = [item for item in items if item.part == "test"]
    right = sum(((streamed[i.post.id].score or 0) >= 0.5) == i.is_rumor for i in test)
    report = {
        "posts": len(posts),
        "comments": counted,
        "largest_score_gap": max(abs((a.score or 0) - (b.score or 0)) for a, b in pairs),
        "different_decisions": sum(a.decision != b.decision for a, b in pairs),
        "test_posts": len(test),
        "test_accuracy": round(right / max(1, len(test)), 4),
    }
    print(json.dumps(report))


def _await(
    database: Database, posts: int, comments: int | None, deadline: float
) -> dict[str, Verdict]:
    """Until every post has a verdict and, if comments are given, all its evidence."""
    while time.monotonic() < deadline:
        current = list(verdicts.current(database))
        is_final = sum(verdict.comments_seen for verdict in current) == comments and not any(
            note.endswith(PENDING) for verdict in current for note in verdict.notes
        )
        if len(current) == posts and (comments is None or is_final):
            return {verdict.post_id: verdict for verdict in current}
        time.sleep(10)
    raise TimeoutError("the pipeline did not finish in time")


if __name__ == "__main__":
    typer.run(main)
