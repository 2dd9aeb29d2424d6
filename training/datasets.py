"""Labelled posts: a folder with posts.jsonl (or .gz) and, optionally, splits.json."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from workers.errors import BadRecordError, SetupError
from workers.images.references import absolute
from workers.jsonl import read_records
from workers.records import Comment, Id, Post, describe, parse_record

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


def read_data_sets(folders: Sequence[Path], split: str | None) -> list[LabelledPost]:
    """A set that does not have the split is all training data."""
    if split is not None and not any(_parts(folder, split) for folder in folders):
        raise SetupError(f"no splits.json among the data has a split named '{split}'")
    return [post for folder in folders for post in read_data_set(folder, split or DEFAULT_SPLIT)]


def read_data_set(folder: Path, split: str) -> list[LabelledPost]:
    path = next(
        (p for p in (folder / "posts.jsonl", folder / "posts.jsonl.gz") if p.exists()), None
    )
    if path is None:
        raise SetupError(f"{folder} holds neither posts.jsonl nor posts.jsonl.gz")
    parts = _parts(folder, split)
    posts = []
    for number, fields in read_records(path):
        events = parse_record(fields)
        fault = next((event for event in events if isinstance(event, BadRecordError)), None)
        post = events[0]
        if fault or not isinstance(post, Post):
            raise SetupError(f"{path}:{number}: {fault or 'not a post'}")
        label = str(fields.get("label")).strip().lower()
        if label not in IS_RUMOR:
            raise SetupError(f"{path}:{number}: label must be one of {', '.join(IS_RUMOR)}")
        if part := parts.get(post.id) if parts else "train":
            images = [absolute(image, folder.resolve()) for image in post.images]
            comments = [event for event in events if isinstance(event, Comment)]
            post = post.model_copy(update={"images": images})
            posts.append(LabelledPost(folder.resolve().name, post, comments, IS_RUMOR[label], part))
    return posts


def _parts(folder: Path, split: str) -> dict[str, str]:
    path = folder / "splits.json"
    try:
        splits = _SPLITS.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError as error:
        raise SetupError(f"{path}: {describe(error)}") from error
    return {id_: part for part, ids in splits.get(split, {}).items() for id_ in ids}
