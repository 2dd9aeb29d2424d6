"""An entry of the bank: a debunked post, or one on the allow list."""

import re
from typing import NamedTuple, Self

from workers.limits import MAX_TEXT_CHARACTERS
from workers.matching.shingles import hash_of, shingles_of
from workers.scoring.evidence import Evidence
from workers.scoring.words import folded

# A rumor is found by these many of its shingles, or by one in eight of a long one's.
LEAST_KEYS, SHINGLES_PER_KEY = 24, 8

_IDLE_SPACE = re.compile(r"(?<![!-~]) | (?![!-~])")


def exact_key(text: str) -> int:
    """Blind to letter case, script forms and spacing. A name, link or sign counts."""
    return hash_of(_IDLE_SPACE.sub("", " ".join(folded(text).split())))


class Entry(NamedTuple):
    id: str
    is_allowed: bool
    text: str
    ocr_text: str
    digests: list[str]
    likenesses: bytes
    note: str | None
    source: str | None

    @classmethod
    def of(cls, post: Evidence, is_allowed: bool, note: str | None, source: str | None) -> Self:
        images = post.analyses().values()
        digests = [image.digest for image in images]
        likenesses = b"".join(image.likeness or b"" for image in images)
        ocr_text = post.ocr_text()[:MAX_TEXT_CHARACTERS]
        return cls(post.post_id, is_allowed, post.text, ocr_text, digests, likenesses, note, source)

    def lookup_keys(self) -> set[int]:
        """What a post is looked up by."""
        if self.is_allowed:
            return {exact_key(self.text)}
        texts = (shingles_of(text).hashes for text in (self.text, self.ocr_text))
        samples = (own[: max(LEAST_KEYS, len(own) // SHINGLES_PER_KEY)] for own in texts)
        return {key for sample in samples for key in sample.tolist()}

    def can_be_found(self) -> bool:
        if self.is_allowed:
            return bool(self.text.strip() or self.digests)
        return bool(self.likenesses or self.lookup_keys())

    def allows(self, post: Evidence) -> bool:
        """Not with a picture added, since the lie may be in that."""
        digests = {image.digest for image in post.analyses().values()}
        is_same = exact_key(post.text) == exact_key(self.text) and digests <= set(self.digests)
        return self.is_allowed and is_same and bool(digests or self.text.strip())
