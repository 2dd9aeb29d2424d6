"""Evidence to word ids. Training and serving both read posts through this."""

from dataclasses import dataclass
from itertools import islice

from workers.images.analysis import Line
from workers.limits import MAX_TEXT_CHARACTERS
from workers.scoring.evidence import Evidence
from workers.scoring.language import language_of
from workers.scoring.words import Vocabulary, Word

TEXT_WINDOW = 256
# Beside a message, a page of OCR text would drown it.
OCR_WINDOW = 128
MAX_COMMENT_WORDS = 24

IN_TEXT, IN_IMAGE = 1, 2


@dataclass(frozen=True)
class Reading:
    language: str | None
    message: list[Word]
    ocr: list[tuple[int, Line]]
    """For each word after the message's, the image and the line that it is from."""
    ids: list[int]
    """The message's words, then the OCR text's."""
    kinds: list[int]
    comments: dict[str, list[int]]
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


def _overlapping(places: range, size: int) -> list[range]:
    """Whole windows that overlap by at least a quarter, or the one that holds everything."""
    last = max(0, len(places) - size)
    return [places[start : start + size] for start in (*range(0, last, size * 3 // 4), last)]


def read(evidence: Evidence, vocabulary: Vocabulary) -> Reading:
    """With no message, the OCR text stands as the text."""
    lines = [(at, line) for at, analysis in evidence.analyses().items() for line in analysis.lines]
    language = language_of(evidence.text)
    message = list(vocabulary.split(evidence.text)) if language else []
    language = language or language_of("\n".join(line.text for _, line in lines))
    in_images = ((word, (at, line)) for at, line in lines for word in vocabulary.split(line.text))
    ocr = list(islice(in_images, MAX_TEXT_CHARACTERS))

    comments = {}
    for comment in evidence.comments:
        if words := list(islice(vocabulary.split(comment.text[:1000]), MAX_COMMENT_WORDS)):
            comments[comment.id] = [vocabulary.id_of(word.text) for word in words]
    return Reading(
        language=language,
        message=message,
        ocr=[place for _, place in ocr],
        ids=[vocabulary.id_of(word.text) for word in message + [word for word, _ in ocr]],
        kinds=[IN_TEXT] * len(message) + [IN_IMAGE if message else IN_TEXT] * len(ocr),
        comments=comments,
    )
