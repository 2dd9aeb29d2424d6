"""The events that come in: posts, comments and deletions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator
from pydantic.json_schema import SkipJsonSchema

from rumorwatch_workers.domain.errors import BadRecordError
from rumorwatch_workers.domain.fields import Detail, ImageReference, Text, Time
from rumorwatch_workers.domain.fields import Id as Id
from rumorwatch_workers.domain.fields import storable as storable
from rumorwatch_workers.domain.limits import (
    MAX_IMAGES_PER_POST,
    MAX_TEXT_CHARACTERS,
)
from rumorwatch_workers.domain.post_parts import (
    BODY,
    QUOTED,
    Label,
    Labels,
    Link,
    Wording,
    Words,
    listed,
)
from rumorwatch_workers.domain.versions import DELETED as DELETED
from rumorwatch_workers.domain.versions import NEVER, latest, short_hash, sortable

MAX_NESTING = 5
MAX_PASSAGES = 100
MAX_VIDEOS_PER_POST = 4

WORDED_FIELDS = (BODY, "title", "poll", "alt_texts", "links", QUOTED)


def _optional(default: Any, **constraints: Any) -> Any:
    """A field that is left out of messages and hashes while it is empty."""
    return Field(default=default, exclude_if=lambda value: not value, **constraints)


class Record(BaseModel, frozen=True, use_attribute_docstrings=True):
    id: Id
    """Text or a whole number. A record with the id of an earlier one is a new version of it."""
    received: SkipJsonSchema[str] = Field(default="", exclude=True)
    """A `versions.receipt`. A sender cannot set it, and records of history may have none."""

    @model_validator(mode="before")
    @classmethod
    def _without_empty_fields(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {
            name: value
            for name, value in fields.items()
            if value not in (None, "") and name != "received"
        }

    def received_at(self, receipt: str) -> Self:
        """An earlier receipt stays, such as that of the broker."""
        return self if self.received else self.model_copy(update={"received": receipt})


class Editable(Record, frozen=True):
    text: Text = ""
    """The body."""
    created_at: Time | None = None
    """An ISO time, a date such as `20260501`, or epoch seconds or milliseconds. UTC by default."""
    edited_at: Time | None = None
    """Of two versions the later wins. Without it, a changed record is an edit as of its arrival."""

    @property
    def edited(self) -> str:
        return sortable(self.edited_at) if self.edited_at else NEVER

    @property
    def version(self) -> str:
        """The first three fields of a `versions.Version`."""
        media, dump = {"images", "videos"}, self.__pydantic_serializer__.to_json
        rest = dump(self, exclude={*media, "source", "author_id"})
        return f"{self.edited} {short_hash(rest)} {short_hash(dump(self, include=media))}"


class Post(Editable, frozen=True):
    images: list[ImageReference] = Field(default=[], max_length=MAX_IMAGES_PER_POST)
    """Each is an http(s) URL, a data: URI or a path."""
    author: Detail = None
    """The name to show."""
    url: Detail = None
    """Its address on its platform."""
    lang: Detail = None
    """Its language, as the platform gives it. It plays no part in scoring."""
    source: Detail = None
    """Where it came from, for the console's filter. It is no part of its version."""
    author_id: Detail = _optional(None)
    """The account's id, which stays when its name changes."""
    title: Label = _optional("")
    """Its title or headline."""
    quoted: Words = _optional("")
    """The words of the post that it passes on, for as long as that post itself is not known."""
    repost_of: Id | None = _optional(None)
    """The id of the post that it reposts or quotes. It is judged with that post."""
    links: Annotated[list[Link], BeforeValidator(listed)] = _optional([], max_length=MAX_PASSAGES)
    """URLs, or link cards with `url`, `title` and `description`."""
    alt_texts: Labels = _optional([], max_length=MAX_PASSAGES)
    """The descriptions of its images and videos."""
    poll: Labels = _optional([], max_length=MAX_PASSAGES)
    """The options of its poll."""
    videos: list[ImageReference] = _optional([], max_length=MAX_VIDEOS_PER_POST)
    """Named as images are."""
    media_left_out: int = _optional(0, ge=0, lt=2**31)
    """How many more images and videos it has than a record may name."""

    @model_validator(mode="before")
    @classmethod
    def _within_limits(cls, fields: Any) -> Any:
        """Videos past the limit cost a post only a note, and so do the images that it passes on."""
        if not isinstance(fields, dict):
            return fields
        is_repost = isinstance(fields.get("quoted"), dict)
        fields = _opened(fields, MAX_NESTING) if is_repost else dict(fields)
        left_out = 0
        for name, limit in ("videos", MAX_VIDEOS_PER_POST), ("images", MAX_IMAGES_PER_POST):
            if name in fields and (is_repost or name == "videos"):
                references = listed(fields[name])
                fields[name] = references[:limit]
                left_out += len(references[limit:])
        return fields | ({"media_left_out": left_out} if left_out else {})

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        words = self.wording.text
        if not (words or self.media or self.repost_of):
            raise ValueError("a post needs text or an image, a video or `repost_of`")
        if len(words) > MAX_TEXT_CHARACTERS:
            raise ValueError(f"its parts have over {MAX_TEXT_CHARACTERS:,} characters in all")
        return self

    @property
    def media(self) -> list[str]:
        """All that is to be analysed. A verdict numbers them in this order."""
        return [*self.images, *self.videos]

    @property
    def wording(self) -> Wording:
        """All its words, as they are scored, matched and searched."""
        return Wording.of(
            [
                (BODY, self.text),
                ("title", self.title),
                *(("poll", option) for option in self.poll),
                *(("alt_texts", text) for text in self.alt_texts),
                *(("links", str(link)) for link in self.links),
                (QUOTED, self.quoted),
            ]
        )


def _opened(fields: dict[str, Any], depth: int) -> dict[str, Any]:
    """`quoted` may be a whole record, whose id, words and media then become the repost's."""
    if not isinstance(quoted := fields.get("quoted"), dict):
        return fields
    if not depth:
        raise ValueError(f"quoted: posts are nested more than {MAX_NESTING} deep")
    original = _opened(quoted, depth - 1)
    parts = {name: original.get(name) for name in WORDED_FIELDS}
    try:
        words = Post.model_validate(parts | {"id": "-", "repost_of": "-"}).wording.text
    except ValidationError as error:
        raise ValueError(f"quoted: {describe(error)}") from error
    media = {
        name: [*listed(fields.get(name)), *listed(original.get(name))]
        for name in ("images", "videos")
    }
    repost_of = fields.get("repost_of") or original.get("id") or None
    return fields | media | {"quoted": words, "repost_of": repost_of}


class Comment(Editable, frozen=True):
    post_id: Id
    """The post that it is under, which need not have come yet."""


class PostDeletion(Record, frozen=True):
    deleted: bool = True
    """Must be true. Nothing that is sent later under this id is stored."""
    version: ClassVar[str] = DELETED


class CommentDeletion(Record, frozen=True):
    post_id: Id
    """The post that it was under."""
    deleted: bool = True
    """Must be true. Nothing that is sent later under this id is stored."""
    version: ClassVar[str] = DELETED


Event = Post | Comment | PostDeletion | CommentDeletion
Sent = TypeVar("Sent", bound=Event)


class _Kind(Record, frozen=True):
    post_id: Id | None = None
    deleted: bool = False
    comments: list[Any] = []


def post_id_of(event: Event) -> str:
    return event.post_id if isinstance(event, Comment | CommentDeletion) else event.id


@dataclass
class Thread:
    """One post and its comments, among some events."""

    post_versions: list[Post | PostDeletion] = field(default_factory=list)
    comment_versions: dict[str, list[Comment | CommentDeletion]] = field(default_factory=dict)

    @cached_property
    def post(self) -> Post | PostDeletion | None:
        """The winning version."""
        return _winner(self.post_versions) if self.post_versions else None

    @cached_property
    def comments(self) -> dict[str, Comment | CommentDeletion]:
        """The winning version of each."""
        return {id_: _winner(versions) for id_, versions in self.comment_versions.items()}

    def live_comments(self) -> list[Comment]:
        return [comment for comment in self.comments.values() if isinstance(comment, Comment)]


def _winner(versions: list[Sent]) -> Sent:
    winner = latest(versions) if len(versions) > 1 else None
    return winner.record if winner else versions[0]


def threads_of(events: Iterable[Event]) -> dict[str, Thread]:
    """By post id. The winners are the same for any order and any repetition of the events."""
    threads: dict[str, Thread] = defaultdict(Thread)
    for event in events:
        thread = threads[post_id_of(event)]
        if isinstance(event, Post | PostDeletion):
            thread.post_versions.append(event)
        else:
            thread.comment_versions.setdefault(event.id, []).append(event)
    return dict(threads)


def parse_record(fields: Any) -> list[Event | BadRecordError]:
    """A record's own event, then one for each comment nested in it.

    Whatever is invalid is returned as an error, so a bad comment does not cost its post.
    """
    if isinstance(fields, BadRecordError):
        return [fields]
    if not isinstance(fields, dict):
        return [BadRecordError("a record must be a JSON object")]
    try:
        kind = _Kind.model_validate(fields)
        if kind.post_id is not None:
            return [(CommentDeletion if kind.deleted else Comment).model_validate(fields)]
        events: list[Event | BadRecordError] = [
            (PostDeletion if kind.deleted else Post).model_validate(fields)
        ]
    except ValidationError as error:
        return [BadRecordError(describe(error))]
    for position, nested in enumerate(kind.comments, start=1):
        (event,) = parse_record(
            nested | {"post_id": kind.id} if isinstance(nested, dict) else nested
        )
        if isinstance(event, BadRecordError):
            event = BadRecordError(f"comment {position}: {event}")
        events.append(event)
    return events


def describe(error: ValidationError) -> str:
    """The fields at fault and why, without their values."""
    causes = []
    for fault in error.errors()[:3]:
        name = ".".join(map(str, fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ")
        causes.append(f"{name}: {cause}" if name else cause)
    return "; ".join(causes)
