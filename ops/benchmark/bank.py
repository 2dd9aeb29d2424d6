"""With 14,000 known rumors: matching and stories through each interface, beside BERT-base."""

import resource
from pathlib import Path

from ops.benchmark import peers
from ops.benchmark.timing import (
    Figures,
    command_seconds,
    post_in_parts,
    seconds,
    serving,
    written,
)
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.readers.rows import rows_of
from rumorwatch_workers.store.database import open_database

PEER_BATCH, PEER_BATCHES, FEW_POSTS = 16, 10, 1000
FIELDS = "id", "text", "lang", "created_at"


def run(data: Path, scratch: Path, scale: float) -> Figures:
    claims, posts, others = (
        [{field: row.get(field) for field in FIELDS} for _, row in rows_of(data / name)]
        for name in (
            "claims_en/claims.jsonl.gz",
            "weibo_2026/posts.jsonl.gz",
            "socialnet_v2/posts.jsonl.gz",
        )
    )
    claims, posts = claims[: round(len(claims) * scale)], posts[: round(len(posts) * scale)]
    peer = _bert_per_second([post["text"] for post in posts], scale)
    yield {"bert_base_in_sorted_batches_per_second": peer}

    def rate(interface: str, count: int, took: float) -> dict[str, object]:
        speed = {"per_second": count / took, "times_bert": count / took / peer}
        return {"interface": interface, "count": count} | speed

    home = scratch / "home"
    env = {"RUMORWATCH_HOME": str(home)}
    few = round(FEW_POSTS * min(1, scale))
    searched, scored, sent = (others[at : at + few] for at in range(0, 3 * few, few))
    with open_database(Settings(home=home)):
        for command, records in (
            ("bank add", claims),
            ("backfill", posts),
            ("bank search", searched),
        ):
            path, before = written(scratch / "records.jsonl", records), _children_cpu_seconds()
            took = command_seconds(*command.split(), path, env=env, may_reject=True)
            cpu_ms = 1000 * (_children_cpu_seconds() - before) / len(records)
            yield rate(command, len(records), took) | {"cpu_ms_without_postgres": cpu_ms}
        yield {"interface": "stories", "seconds": command_seconds("stories", env=env)}

        with serving("up", home) as client:
            post_in_parts(client, "/api/score", posts[:1])  # It loads the bank.
            for route, records in ("/api/score", scored), ("/api/events", sent):
                yield rate(route, few, post_in_parts(client, route, records))
            took = seconds(lambda: client.get("/api/stories").raise_for_status())
            yield {"interface": "/api/stories", "seconds": took}


def _bert_per_second(texts: list[str], scale: float) -> float:
    """All are sorted by length and cut into batches, of which an even sample is timed."""
    encode, lengths = peers.bert_base(), peers.bert_lengths(texts)
    ordered = [text for _, text in sorted(zip(lengths, texts, strict=True))]
    step = len(ordered) // max(2, round(PEER_BATCHES * min(1, scale)))
    batches = [ordered[at : at + PEER_BATCH] for at in range(step // 2, len(ordered), step)]
    encode("warm up")
    return sum(map(len, batches)) / seconds(lambda: [*map(encode, batches)])


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
