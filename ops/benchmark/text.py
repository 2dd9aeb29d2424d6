"""Text posts through each interface that needs no broker, beside BERT-base a post at a time."""

from pathlib import Path

from ops.benchmark import peers
from ops.benchmark.timing import (
    Figures,
    command_seconds,
    post_in_parts,
    sample_posts,
    seconds,
    serving,
    written,
)
from rumorwatch.api import Rumorwatch

POSTS, PEER_POSTS = 4000, 100


def run(data: Path, scratch: Path, scale: float) -> Figures:
    posts = sample_posts(data / "socialnet_v2", round(POSTS * scale))
    one, many = written(scratch / "one.jsonl", posts[:1]), written(scratch / "many.jsonl", posts)
    bert = peers.bert_base()
    bert("warm up")
    peer = len(posts[:PEER_POSTS]) / seconds(lambda: [bert(p["text"]) for p in posts[:PEER_POSTS]])
    yield {"posts": len(posts), "bert_base_per_second": peer}

    def rate(interface: str, took: float) -> dict[str, object]:
        per_second = len(posts) / took
        return {"interface": interface, "per_second": per_second, "times_bert": per_second / peer}

    for name, arguments in {"--help": ["--help"], "score, one post": ["score", str(one)]}.items():
        yield {"cold": name, "seconds": min(command_seconds(*arguments) for _ in range(3))}
    yield rate("score", command_seconds("score", many))
    with Rumorwatch() as watch:
        yield rate("python", seconds(lambda: watch.score(posts)))

    env = {"RUMORWATCH_HOME": str(scratch / "home")}
    command_seconds("export", env=env)  # It makes the store.
    yield rate("backfill", command_seconds("backfill", many, env=env))
    yield rate("export", command_seconds("export", env=env))
    command_seconds("calibrate", env=env)
    yield rate("rescore", command_seconds("rescore", env=env))

    with serving("up", scratch / "up") as client:
        yield rate("http", post_in_parts(client, "/api/events", posts))
