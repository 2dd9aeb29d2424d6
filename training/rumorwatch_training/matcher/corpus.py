"""The research sets that the matcher is trained and measured on."""

import gzip
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Record = dict[str, Any]
Half = Literal["train", "dev", "test"]

CHINESE_SETS = ("ordinary_zh", "ltcr", "socialnet_v2", "weibo20", "ced")
ENGLISH_SETS = ("ordinary_en", "community_notes", "constraint21", "pheme5", "twitter15")


def half_of(id_: str, event: str | None = None) -> Half:
    """A quarter of the untested half is for choosing settings. Events are too few to spare any."""
    number = zlib.crc32((event or id_).encode())
    return "test" if number % 2 else "train" if event or number % 8 else "dev"


def by_event(posts: Iterable[Record]) -> list[list[Record]]:
    events = defaultdict(list)
    for post in posts:
        events[post["event"]].append(post)
    return list(events.values())


@dataclass(frozen=True)
class Corpus:
    """Half of each set that is measured on. It is split by event, or else by id."""

    folder: Path
    half: Half

    def whole(self, name: str, file: str = "posts") -> list[Record]:
        with gzip.open(self.folder / name / f"{file}.jsonl.gz", "rt", encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    def records(self, name: str, file: str = "posts") -> list[Record]:
        return [
            record
            for record in self.whole(name, file)
            if half_of(record["id"], record.get("event")) == self.half
        ]

    def texts(self, name: str, label: str | None = None) -> list[str]:
        """Of a set whose posts are not grouped by claim."""
        return [
            post["text"]
            for post in self.whole(name)
            if half_of(post["id"]) == self.half and label in (None, post.get("label"))
        ]
