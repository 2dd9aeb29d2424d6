"""Evidence to word ids. Training and serving both read posts through this."""

from dataclasses import dataclass
from itertools import islice

from workers.images.analysis import Line
from workers.scoring.evidence import Evidence
from workers.scoring.language import language_of
from workers.scoring.words import Vocabulary, Word

MAX_TEXT_WORDS = 2048
# Beside a message, a page of OCR text would drown it.
MAX_OCR_WORDS = 128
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
    notes: list[str]


def read(evidence: Evidence, vocabulary: Vocabulary) -> Reading:
    """With no message, the OCR text stands as the text."""
    notes = []
    lines = [(at, line) for at, analysis in evidence.analyses().items() for line in analysis.lines]
    language = language_of(evidence.text)
    message = list(islice(vocabulary.split(evidence.text), MAX_TEXT_WORDS + 1)) if language else []
    if len(message) > MAX_TEXT_WORDS:
        message.pop()
        notes.append(f"only the first {MAX_TEXT_WORDS} words of the text were scored")

    room = MAX_OCR_WORDS if message else MAX_TEXT_WORDS
    language = language or language_of("\n".join(line.text for _, line in lines))
    in_images = ((word, (at, line)) for at, line in lines for word in vocabulary.split(line.text))
    ocr = list(islice(in_images, room + 1))
    if len(ocr) > room:
        ocr.pop()
        notes.append(f"only the first {room} words of the images' text were scored")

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
        notes=notes,
    )
