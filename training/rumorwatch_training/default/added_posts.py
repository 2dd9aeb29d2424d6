"""Training posts of the kinds that research sets lack.

Without them a model learns tone and topic: that an urgent notice, an angry opinion or a debunking
is a rumor, and that a calm lie is not. A language model wrote and labelled the files in `written`.
"""

import random
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from rumorwatch_training.data.labels import LabelledPost, labelled_texts
from rumorwatch_workers.domain.text import content
from rumorwatch_workers.inference.classifier.language import language_of

WRITTEN = Path(__file__).with_name("written")
CHATTER_SHARE = 0.03
# Of the rumors, how many are also shown quoted in a denial, and in a frame that vouches for them.
DENIED_SHARE, ENDORSED_SHARE = 0.07, 0.03
# One written pair in this many is for dev, and another for measuring.
HELD_OUT = 10
# Research sets label many appeals as rumors, for being out of date, so the few written ones count
# for more. The chain letters keep their urgent tone from becoming a sign of an ordinary post.
WEIGHTS = {"model-written appeals": 2.0, "model-written chain_letters": 2.0, "chatter": 0.3}
CLAIM_BYTES = range(24, 150)

_CLAIM = re.compile(r"[^。!?.;#【】\[\]\n]+")


def added_posts(posts: Sequence[LabelledPost], seed: int) -> list[LabelledPost]:
    """To train on, beside these posts."""
    rng, pairs = random.Random(seed), written_pairs("train")
    rumors = [item.post.text for item in (*posts, *pairs) if item.is_rumor]
    denied, endorsed = (
        _framed(rng.sample(rumors, int(share * len(rumors))), _lines(frames), rng)
        for share, frames in ((DENIED_SHARE, "denials"), (ENDORSED_SHARE, "endorsements"))
    )
    files = {"ordinary": "non-rumor", "appeals": "non-rumor", "chain_letters": "rumor"}
    return [
        *pairs,
        *(
            item
            for name, label in files.items()
            for item in labelled_texts(f"model-written {name}", _lines(name), label)
        ),
        *labelled_texts("chatter", _chatter(posts, rng), "non-rumor"),
        *labelled_texts("rumors in model-written denials", denied, "non-rumor"),
        *labelled_texts("rumors in model-written endorsements", endorsed, "rumor"),
    ]


def written_pairs(part: str) -> list[LabelledPost]:
    """False posts, and true ones that are like them in tone and topic."""
    pairs = [
        line.split(" | ")
        for line in _lines("pairs")
        if {0: "dev", 1: "test"}.get(zlib.crc32(line.encode()) % HELD_OUT, "train") == part
    ]
    return [
        item
        for texts, label in zip(zip(*pairs, strict=True), ("rumor", "non-rumor"), strict=True)
        for item in labelled_texts("model-written pairs", texts, label)
    ]


def denied_and_spread(rumors: Sequence[str], rng: random.Random) -> tuple[list[str], list[str]]:
    """The rumors in frames that deny them, and in frames that do not.

    A linear model needs more kinds of frame than the encoder does.
    """
    denied, spread = (
        _framed(rumors, _lines(name) + _lines(f"more_{name}"), rng)
        for name in ("denials", "endorsements")
    )
    return denied, spread


def written_ordinary() -> list[str]:
    return [item.post.text for item in written_pairs("dev") if not item.is_rumor]


def _lines(name: str) -> list[str]:
    return (WRITTEN / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def _chatter(posts: Sequence[LabelledPost], rng: random.Random) -> list[str]:
    """Comments on ordinary posts. Of each three the longest, since posts are longer."""
    remarks = [c.text for item in posts if not item.is_rumor for c in item.comments if c.text]
    count = int(CHATTER_SHARE * len(posts)) if remarks else 0
    return sorted({max(rng.choices(remarks, k=3), key=len) for _ in range(count)})


def _framed(rumors: Sequence[str], frames: Sequence[str], rng: random.Random) -> list[str]:
    """Each rumor's longest sentence that is short enough to quote, in a frame of its language."""
    framed = []
    for rumor in rumors:
        sentences = (" ".join(found.split()) for found in _CLAIM.findall(content(rumor)))
        if quotable := [text for text in sentences if len(text.encode()) in CLAIM_BYTES]:
            claim = max(quotable, key=len)
            is_english = language_of(claim) == "en"
            fitting = [frame for frame in frames if frame.isascii() == is_english]
            framed.append(rng.choice(fitting).format(claim))
    return framed
