"""Which of several records with one id is the current version of that post or comment."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import Generic, NamedTuple, Protocol, TypeVar

DELETED = "deleted"
CLOCK_SKEW = timedelta(minutes=5)


def sortable(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


NEVER = datetime.min.replace(tzinfo=UTC).isoformat(timespec="microseconds")


def short_hash(fields: bytes) -> str:
    return hashlib.sha256(fields).hexdigest()[:20]


NO_MEDIA = short_hash(b'{"images":[]}'), short_hash(b"{}")
"""The `media` of a post that has none, and of a comment."""


def receipt(moment: datetime, position: int) -> str:
    """When a record came. `position`, such as an offset, orders those of one moment."""
    return f"{sortable(moment)}/{position:019}"


class Version(NamedTuple):
    edited: str
    content: str
    """A hash of all but the images and videos, which a file and a topic name in different ways."""
    media: str
    received: str = ""
    undated: str = ""
    """The content that the post had before its edits began to carry `edited_at`."""

    @classmethod
    def parse(cls, text: str) -> "Version":
        return cls(*text.split(" "))

    def __str__(self) -> str:
        return " ".join(self).rstrip()

    def rank(self) -> tuple[str, ...]:
        return self.edited, self.received, self.content, self.media


class Versioned(Protocol):
    @property
    def version(self) -> str: ...

    @property
    def received(self) -> str: ...


Record = TypeVar("Record", bound=Versioned)


class Winner(NamedTuple, Generic[Record]):
    record: Record
    version: str
    """To be stored with it."""


def latest(sent: Iterable[Record], stored: str = "") -> Winner[Record] | None:
    """None if the stored version beats all that were sent. Their order plays no part.

    A deletion beats everything. Then the later edit wins, then the later receipt, then the
    greater hash.
    """
    winner = None
    hashed = ((record.received, record.version, record) for record in sent)
    for received, spelt, record in sorted(hashed, key=itemgetter(0, 1)):
        if stored == DELETED:
            break
        if version := DELETED if spelt == DELETED else _following(stored, spelt, received):
            winner, stored = Winner(record, version), version
    return winner


def _following(stored: str, sent: str, received: str) -> str | None:
    """The version to store once this one has come. None if it loses."""
    if not stored and sent.startswith(NEVER):  # Nearly every record.
        return f"{sent} {received}".rstrip()
    now = datetime.now(UTC)
    old = Version.parse(stored) if stored else Version(NEVER, "", "")
    if old.edited > sortable(now + CLOCK_SKEW):  # Earlier releases believed any date.
        old = old._replace(edited=NEVER)
    undated = old.content if old.edited == NEVER else old.undated
    new = Version.parse(sent)._replace(received=received)
    came = datetime.fromisoformat(received.partition("/")[0]) if received else now

    if new.edited > sortable(came + CLOCK_SKEW):
        # An edit whose date cannot be true is placed by its receipt. Without one, it goes after
        # the original and before every other edit.
        by_receipt = new._replace(edited=old.edited)
        new = by_receipt if new.received else new._replace(edited=NEVER, received=f"0/{new.edited}")
    elif new.edited == NEVER and new.received and undated not in ("", new.content):
        new = new._replace(edited=old.edited)  # Not the original come late, so an edit.

    if new[:3] == old[:3]:
        return str(old._replace(received=max(old.received, new.received)))
    if new.rank() < old.rank():
        return None
    return str(new._replace(undated="" if new.edited == NEVER else undated))
