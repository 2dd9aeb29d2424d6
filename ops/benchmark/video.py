"""Posts with a 30-second 720p clip through each interface, beside posts with an image."""

import base64
import random
from pathlib import Path
from typing import Any

from ops import servers
from ops.benchmark.timing import (
    Figures,
    command_seconds,
    post_in_parts,
    sample_images,
    sample_posts,
    seconds,
    serving,
    written,
)
from ops.measure_video import made_clip
from rumorwatch_workers.environment.settings import load_settings

CLIPS, IMAGES = 6, 30


def run(data: Path, scratch: Path, scale: float) -> Figures:
    images = sample_images(data, max(8, round(IMAGES * scale)))
    clip, clips = made_clip(images, random.Random(0)), []
    for number in range(max(2, round(CLIPS * scale))):
        # Empty boxes at its end make each another file, which must be analysed afresh.
        clips.append(scratch / f"{number}.mp4")
        clips[-1].write_bytes(clip + b"\0\0\0\x08free" * number)
    texts = iter(sample_posts(data / "weibo_2026", len(images) + len(clips)))
    ocr = load_settings().ocr or "msrd"
    for field, files in ("images", images), ("videos", clips):
        posts = [next(texts) | {field: [str(file)]} for file in files]
        for interface, took in _seconds_each(field, posts, scratch / field, ocr).items():
            yield {"interface": interface, "with": field, "ocr": ocr, "ms": 1000 * took}


def _seconds_each(
    field: str, posts: list[dict[str, Any]], folder: Path, ocr: str
) -> dict[str, float]:
    """A command's start is timed on the first post alone, and left out."""
    folder.mkdir()
    one, many = written(folder / "one.jsonl", posts[:1]), written(folder / "many.jsonl", posts)
    took = dict.fromkeys(["score", "backfill"], 0.0)
    for file, sign in (one, -1), (many, 1):
        env = {"RUMORWATCH_OCR": ocr, "RUMORWATCH_HOME": str(folder / file.stem)}
        command_seconds("export", env=env)  # It makes the store.
        for command in took:
            took[command] += sign * command_seconds(command, file, env=env)

    first, *rest = (post | {field: [_inline(Path(post[field][0]))]} for post in posts)
    with serving("up", folder / "up", {"RUMORWATCH_OCR": ocr}) as client:

        def is_analysed(post: dict[str, Any]) -> bool:
            return bool(
                client.get("/api/verdict", params={"post_id": post["id"]}).json()["revision"] > 1
            )

        def send(records: list[dict[str, Any]]) -> None:
            post_in_parts(client, "/api/events", records, 1)
            servers.eventually(lambda: all(map(is_analysed, reversed(records))), 300)

        send([first])
        took["/api/events"] = seconds(lambda: send(rest))
    return {interface: total / len(rest) for interface, total in took.items()}


def _inline(file: Path) -> str:
    return f"data:application/octet-stream;base64,{base64.b64encode(file.read_bytes()).decode()}"
