"""The figures of docs/bank.md: copies found, ordinary posts matched, and the time of a lookup.

python -m ops.measure_bank DATA
"""

import io
import json
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import opencc
import typer
from PIL import Image

from training.datasets import read_data_sets
from training.image_cache import evidence_of
from training.splits import distinct
from workers.images import likeness
from workers.images.decode import decode
from workers.matching.entry import Entry
from workers.matching.lookup import Finding
from workers.moderation import add_entries
from workers.pipeline import Pipeline, open_pipeline
from workers.scoring.card import EVERYTHING
from workers.scoring.evidence import Evidence
from workers.scoring.words import letters
from workers.settings import load_settings
from workers.store import deployment

SETS = ("ced", "ma_weibo", "weibo20", "socialnet_v2", "twitter15", "twitter16")
ENTRIES, COPIES, BATCH = 100_000, 500, 250
# Twenty Chinese characters or sixty letters. What is left of a shorter one says nothing.
CLAIM_BYTES = 60
dice = random.Random(0)


def _cut(text: str) -> str:
    start = dice.randint(0, len(text) * 2 // 5)
    return text[start : start + len(text) * 3 // 5]


def _mistyped(text: str) -> str:
    return "".join("的" if dice.random() < 0.05 else letter for letter in text)


REWORDINGS: dict[str, Callable[[str], str]] = {
    "prefix and suffix": lambda text: (
        f"【转】朋友发来的，不知真假：{text} 大家怎么看？ @某人 http://t.cn/x"
    ),
    "cut to 60%": _cut,
    "spacing and zero-width": lambda text: "".join(
        c + dice.choice(["", "", " ", "\u200b"]) for c in text
    ),
    "traditional": opencc.OpenCC("s2t").convert,
    "one character in 20 changed": _mistyped,
}


def main(data: Path) -> None:
    settings = load_settings()
    posts = distinct(read_data_sets([data / name for name in SETS]))
    rumors = [Evidence(item.post.id, item.post.text) for item in posts if item.is_rumor]
    ordinary = [
        Evidence(item.post.id, item.post.text) for item in posts if item.label == "non-rumor"
    ]
    pictured = read_data_sets([data / "weibo19"])
    seen = [
        _rehashed(replace(post, comments=[]), item.post.images[0], 1, None)
        for item, post in zip(
            pictured, evidence_of(pictured, settings, "resnet50", EVERYTHING), strict=True
        )
    ]
    known = [(item, post) for item, post in zip(pictured, seen, strict=True) if item.is_rumor]
    # To fill the bank: the sets' comments on rumors, a few joined into each entry.
    remarks = [comment.text for item in posts if item.is_rumor for comment in item.comments]
    filler = [
        Evidence(f"filler {n}", "".join(dice.sample(remarks, 4)))
        for n in range(ENTRIES - len(rumors))
    ]
    entries = {
        post.post_id: Entry.of(post, False, None, None)
        for post in (*filler, *rumors, *(p for _, p in known))
    }

    with (
        tempfile.TemporaryDirectory() as home,
        open_pipeline(
            settings.model_copy(update={"home": Path(home), "database_url": None})
        ) as pipeline,
    ):
        began, listed = time.perf_counter(), list(entries.values())
        for start in range(0, len(listed), 5000):
            add_entries(pipeline, "owner", listed[start : start + 5000], 0)
        print(
            json.dumps(
                {"entries": len(listed), "seconds_to_add": round(time.perf_counter() - began)}
            )
        )
        _report(pipeline, "ordinary texts", ordinary)
        _report(
            pipeline,
            "ordinary posts with images",
            [p for i, p in zip(pictured, seen, strict=True) if not i.is_rumor],
        )
        claims = [post for post in rumors if len(letters(post.text).encode()) >= CLAIM_BYTES]
        print(json.dumps({"rumors": len(rumors), "long_enough_to_reword": len(claims)}))
        for name, reword in REWORDINGS.items():
            _report(
                pipeline,
                name,
                [replace(p, text=reword(p.text)) for p in dice.sample(claims, COPIES)],
            )
        _report(
            pipeline,
            "all five at once",
            [
                replace(post, text=_all_rewordings(post.text))
                for post in dice.sample(claims, COPIES)
            ],
        )
        copies = [
            _rehashed(replace(post, text=""), item.post.images[0], 0.5, 40) for item, post in known
        ]
        _report(pipeline, "images at half size and JPEG quality 40", copies)


def _all_rewordings(text: str) -> str:
    for name in (
        "cut to 60%",
        "one character in 20 changed",
        "traditional",
        "prefix and suffix",
        "spacing and zero-width",
    ):
        text = REWORDINGS[name](text)
    return text


def _rehashed(post: Evidence, path: str, scale: float, quality: int | None) -> Evidence:
    """With a quality, its image is a worse copy in which no text was read."""
    pixels = decode(Path(path).read_bytes())
    changes: dict[str, object] = {}
    if quality:
        image, file = Image.fromarray(pixels), io.BytesIO()
        image.resize((round(image.width * scale), round(image.height * scale))).save(
            file, "JPEG", quality=quality
        )
        pixels, changes = decode(file.getvalue()), {"lines": []}
    own = {"likeness": likeness.perceptual_hash(likeness.shrunk(pixels))}
    return replace(
        post, images=[i.model_copy(update=own | changes) for i in post.analyses().values()]
    )


def _report(pipeline: Pipeline, name: str, posts: Sequence[Evidence]) -> None:
    findings: list[Finding] = []
    began = time.perf_counter()
    for start in range(0, len(posts), BATCH):
        with pipeline.database.transaction() as cursor:
            findings += pipeline.judge.find(
                cursor, deployment.current(cursor), posts[start : start + BATCH]
            )
    took = time.perf_counter() - began
    matches = [finding.match for finding in findings]
    alerting = [bool(own and own.by != "image" and not own.debunks) for own in matches]
    shares = {"matched": np.mean([*map(bool, matches)]), "alerting": np.mean(alerting)}
    figures = {own: round(float(share), 4) for own, share in shares.items()}
    print(
        json.dumps(
            {"case": name, "posts": len(posts), "ms_a_post": round(1000 * took / len(posts), 2)}
            | figures
        ),
        flush=True,
    )


if __name__ == "__main__":
    typer.run(main)
