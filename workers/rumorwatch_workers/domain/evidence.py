"""All that is known of one post, cut down to what a classifier sees."""

import hashlib
import heapq
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

from rumorwatch_workers.domain.events import Comment, Post
from rumorwatch_workers.domain.image_analysis import ImageAnalysis, ImageOutcome, joined_text
from rumorwatch_workers.domain.model_card import Modalities
from rumorwatch_workers.domain.post_parts import Passage, Wording

EARLIEST_COMMENTS = 16
SAMPLED_COMMENTS = 48
UNDATED = datetime.max.replace(tzinfo=UTC)

PENDING = "not analysed yet"


class RankedComment(NamedTuple):
    id: str
    text: str
    created_at: datetime | None
    rank: int
    """A hash of the id: a fixed place in a random order."""

    @classmethod
    def of(cls, comment: Comment) -> "RankedComment":
        digest = hashlib.blake2b(comment.id.encode(), digest_size=8).digest()
        rank = int.from_bytes(digest, signed=True)
        return cls(comment.id, comment.text, comment.created_at, rank)


def sample_comments(comments: Iterable[RankedComment]) -> list[RankedComment]:
    """The earliest few, then those of lowest rank. Arrival order plays no part."""
    unique = set(comments)
    earliest = heapq.nsmallest(
        EARLIEST_COMMENTS, unique, key=lambda comment: (comment.created_at or UNDATED, comment.rank)
    )
    rest = sorted(unique.difference(earliest), key=lambda comment: comment.rank)
    return earliest + rest[: SAMPLED_COMMENTS - EARLIEST_COMMENTS]


def media_notes(left_out: int) -> tuple[str, ...]:
    note = f"{left_out} more images or videos are left out: the post has more than the limit"
    return (note,) if left_out else ()


@dataclass(frozen=True)
class Evidence:
    post_id: str
    text: str
    """All the post's words: its body, then its other parts and what it passes on."""
    images: Sequence[ImageOutcome] = ()
    comments: Sequence[RankedComment] = ()
    """The sample."""
    comments_seen: int = 0
    passages: Sequence[Passage] = ()
    """Where each part is in `text`. Empty if all of it is the body."""
    notes: Sequence[str] = ()
    """What of the post is missing here, for its verdict to say."""
    video_places: Collection[int] = ()
    """Which of `images` the post names as videos."""

    @classmethod
    def gather(
        cls, post_id: str, text: str, images: Sequence[ImageOutcome], comments: Sequence[Comment]
    ) -> "Evidence":
        sample = sample_comments(map(RankedComment.of, comments))
        return cls(post_id, text, images, sample, len(comments))

    @classmethod
    def of(
        cls, post: Post, images: Sequence[ImageOutcome], comments: Sequence[Comment] = ()
    ) -> "Evidence":
        """Of a record alone. `images` are the outcomes of `post.media`."""
        text, passages = post.wording
        plain = cls.gather(post.id, text, images, comments)
        notes, videos = media_notes(post.media_left_out), range(len(post.images), len(post.media))
        return replace(plain, passages=passages, notes=notes, video_places=tuple(videos))

    @property
    def wording(self) -> Wording:
        return Wording(self.text, self.passages)

    @property
    def is_sampled(self) -> bool:
        return self.comments_seen > len(self.comments)

    def analyses(self) -> dict[int, ImageAnalysis]:
        """By the image's place in the post."""
        return {at: item for at, item in enumerate(self.images) if isinstance(item, ImageAnalysis)}

    def name_of(self, place: int) -> str:
        """What a note calls it. One that has been analysed is known by its content."""
        item = self.images[place]
        is_video = place in self.video_places if isinstance(item, str) else bool(item.frames)
        return f"{'video' if is_video else 'image'} {place}"

    def stages(self) -> dict[Modalities, "Evidence"]:
        """What may be known of the post on the way, from the text alone to everything."""
        return {
            Modalities(bool(images), bool(comments)): replace(
                self, images=images, comments=comments
            )
            for images in ((), self.images)
            for comments in ((), self.comments)
        }

    def ocr_text(self) -> str:
        pages = (joined_text(analysis.lines) for analysis in self.analyses().values())
        return "\n".join(filter(None, pages))

    def fingerprint(self, model: str) -> str:
        """Changes when, and only when, the model would be shown something else."""
        images = [i if isinstance(i, str) else f"{i.digest} {i.models}" for i in self.images]
        comments = [(comment.id, comment.text) for comment in self.comments]
        parts = [*self.passages, *self.notes]
        shown = json.dumps([model, self.text, images, comments, self.is_sampled, *parts])
        return hashlib.sha256(shown.encode()).hexdigest()[:32]
