"""Evidence to word ids. Training and serving both read posts through this."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from workers.images.analysis import Line
from workers.limits import MAX_TEXT_CHARACTERS
from workers.scoring.evidence import Evidence
from workers.scoring.language import language_of
from workers.scoring.words import UNKNOWN, Lexicon, Word
from workers.verdict import Modality

TEXT_WINDOW = 256
# Beside a message, a page of OCR text would drown it.
OCR_WINDOW = 128
MAX_COMMENT_WORDS = 24
COMMENT_CHARACTERS = 400
REMEMBERED_COMMENTS = 100_000

IN_TEXT, IN_IMAGE = 1, 2


@dataclass(frozen=True)
class Reading:
    """By default, of a post without words. One unknown word then stands for its text."""

    language: str | None = None
    message: list[Word] = field(default_factory=list)
    ocr: list[tuple[int, Line]] = field(default_factory=list)
    """For each word after the message's, the image and the line that it is from."""
    ids: list[int] = field(default_factory=lambda: [UNKNOWN])
    """The message's words, then the OCR text's."""
    kinds: list[int] = field(default_factory=lambda: [IN_TEXT])
    comments: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """By comment id. Comments without words are left out."""

    def windows(self) -> list[list[int]]:
        """Places in `ids`. Between them they hold every word, so padding cannot hide a claim."""
        end_of_text = len(self.message) or len(self.ids)
        first_text, *later_text = _overlapping(range(end_of_text), TEXT_WINDOW)
        first_ocr, *later_ocr = _overlapping(range(end_of_text, len(self.ids)), OCR_WINDOW)
        return [
            *([*text, *first_ocr] for text in (first_text, *later_text)),
            *([*first_text, *ocr] for ocr in later_ocr),
        ]

    def within(self, window: list[int]) -> tuple[list[int], list[int]]:
        """The window's ids and kinds."""
        return [self.ids[at] for at in window], [self.kinds[at] for at in window]


def _overlapping(places: range, size: int) -> list[range]:
    """Whole windows that overlap by at least a quarter, or the one that holds everything."""
    last = max(0, len(places) - size)
    return [places[start : start + size] for start in (*range(0, last, size * 3 // 4), last)]


def read(evidence: Evidence, lexicon: Lexicon, uses: Collection[Modality]) -> Reading:
    """With no message, the OCR text stands as the text, also for a model that uses no OCR."""
    lines = [(at, line) for at, analysis in evidence.analyses().items() for line in analysis.lines]
    language = language_of(evidence.text)
    message = list(lexicon.split(evidence.text)) if language and "text" in uses else []
    language = language or language_of("\n".join(line.text for _, line in lines))
    if "ocr" not in uses and (message or "text" not in uses):
        lines = []
    in_images = ((word, (at, line)) for at, line in lines for word in lexicon.split(line.text))
    ocr = list(islice(in_images, MAX_TEXT_CHARACTERS))
    comments = {
        comment.id: ids
        for comment in (evidence.comments if "comments" in uses else ())
        if (ids := _comment_ids(comment.text[:COMMENT_CHARACTERS], lexicon))
    }
    if not message and not ocr:
        return Reading(language, comments=comments)
    return Reading(
        language=language,
        message=message,
        ocr=[place for _, place in ocr],
        ids=[word.id for word in message + [word for word, _ in ocr]],
        kinds=[IN_TEXT] * len(message) + [IN_IMAGE if message else IN_TEXT] * len(ocr),
        comments=comments,
    )


def comment_words(text: str, lexicon: Lexicon) -> list[Word]:
    return list(islice(lexicon.split(text[:COMMENT_CHARACTERS]), MAX_COMMENT_WORDS))


@lru_cache(REMEMBERED_COMMENTS)
def _comment_ids(text: str, lexicon: Lexicon) -> tuple[int, ...]:
    return tuple(word.id for word in comment_words(text, lexicon))
