"""Labelled posts: a file, or a folder with `posts.*` and, optionally, splits.json."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from workers.errors import SetupError
from workers.readers.files import Reader, Rejections
from workers.readers.options import ReadOptions
from workers.records import Comment, Event, Id, Post, describe, threads_of

DEFAULT_SPLIT = "official"
# A rumor that proved true is nothing to moderate.
IS_RUMOR = {"rumor": True, "false": True, "unverified": True, "non-rumor": False, "true": False}
_SPLITS = TypeAdapter(dict[str, dict[Literal["train", "dev", "test"], list[Id]]])


@dataclass(frozen=True)
class LabelledPost:
    source: str
    post: Post
    """Its image paths are absolute."""
    comments: list[Comment]
    is_rumor: bool
    part: str
    """`train`, `dev` or `test`."""


def read_data_sets(
    paths: Sequence[Path], split: str | None, reader: Reader | None = None
) -> list[LabelledPost]:
    """A set that does not have the split is all training data. By default a bad record raises."""
    reader = reader or Reader(ReadOptions(), Rejections(_refuse))
    if split is not None and not any(_parts(path, split) for path in paths):
        raise SetupError(f"no splits.json among the data has a split named '{split}'")
    return [post for path in paths for post in _read(path, split or DEFAULT_SPLIT, reader)]


def _refuse(message: str) -> None:
    raise SetupError(message)


def _read(path: Path, split: str, reader: Reader) -> list[LabelledPost]:
    events: list[Event] = []
    labels: dict[str, str] = {}
    for file in reader.files(sorted(path.glob("posts.*")) or [path]):
        for line, own, label in reader.rows(file):
            name = str(label).strip().lower()
            posts = [event.id for event in own if isinstance(event, Post)]
            if posts and name not in IS_RUMOR:
                reader.rejections.add(
                    f"{file}:{line}", f"label must be one of {', '.join(IS_RUMOR)}"
                )
            else:
                events += own
                labels |= dict.fromkeys(posts, name)
    if labels and set(labels.values()) <= {"true", "false"}:
        raise SetupError(
            f"{path}: labels true and false could mean either; use rumor and non-rumor"
        )
    parts, source = _parts(path, split), path.resolve().name
    return [
        LabelledPost(
            source,
            thread.post,
            thread.live_comments(),
            IS_RUMOR[labels[id_]],
            parts.get(id_, "train"),
        )
        for id_, thread in threads_of(events).items()
        if isinstance(thread.post, Post) and (id_ in parts or not parts)
    ]


def _parts(folder: Path, split: str) -> dict[str, str]:
    path = folder / "splits.json"
    try:
        splits = _SPLITS.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError as error:
        raise SetupError(f"{path}: {describe(error)}") from error
    return {id_: part for part, ids in splits.get(split, {}).items() for id_ in ids}
