"""Evidence to sentences of word pieces. The default model's training and serving both use it."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.image_analysis import Line
from rumorwatch_workers.domain.limits import MAX_TEXT_CHARACTERS
from rumorwatch_workers.inference.classifier.language import is_passage, language_of
from rumorwatch_workers.inference.classifier.pieces import Pieces
from rumorwatch_workers.inference.classifier.sentences import sentences_of
from rumorwatch_workers.inference.classifier.tokenization import (
    IN_IMAGE,
    IN_TEXT,
    REMEMBERED_CHARACTERS,
    REMEMBERED_MESSAGES,
    TokenizedPost,
    Tokens,
    tokenize_comments,
)

Readable = tuple[str | None, list[Tokens]]
"""A text's language, and those of its sentences that the model can read."""


def read_sentences(
    evidence: Evidence, lexicon: Pieces, languages: tuple[str, ...]
) -> TokenizedPost:
    """The message and each image are read by themselves, so none can hide another."""
    is_short = len(evidence.text) <= REMEMBERED_CHARACTERS
    language, sentences = (_remembered if is_short else _readable)(
        evidence.text, lexicon, languages
    )
    message = [span for sentence in sentences for span in sentence.spans()]
    ocr: list[tuple[int, Line]] = []
    for place, analysis in evidence.analyses().items():
        texts = _unwrapped(analysis.lines)
        page = "".join(texts)[: max(0, MAX_TEXT_CHARACTERS - len(ocr))]
        page_language, page_sentences = _readable(page, lexicon, languages)
        if not language or (page_sentences and not sentences):
            language = page_language
        ends = list(accumulate(map(len, texts)))
        ocr += [
            (place, analysis.lines[bisect_right(ends, start)])
            for sentence in page_sentences
            for start, _ in sentence.spans()
        ]
        sentences = [*sentences, *page_sentences]
    if not sentences:
        return TokenizedPost(None if language in languages else language)
    return TokenizedPost(
        language=language,
        message=message,
        ocr=ocr,
        ids=[id_ for sentence in sentences for id_ in sentence.ids],
        kinds=[IN_TEXT] * len(message) + [IN_IMAGE] * len(ocr),
        comments=tokenize_comments(evidence.comments, lexicon),
        sentence_starts=[0, *accumulate(len(sentence.ids) for sentence in sentences[:-1])],
    )


def _unwrapped(lines: Sequence[Line]) -> list[str]:
    """A sentence runs on from line to line. Only Latin words need a space between them."""
    return [line.text + " " * line.text[-1:].isascii() for line in lines]


def _readable(text: str, lexicon: Pieces, languages: tuple[str, ...]) -> Readable:
    """A text in another language is read too if it has a passage in one of these."""
    language = language_of(text)
    sentences = list(sentences_of(text, lexicon)) if language else []
    if language in languages:
        return language, sentences
    texts = [text[sentence.bounds[0] : sentence.bounds[-1]] for sentence in sentences]
    known = {
        part: found for part in dict.fromkeys(texts) if (found := language_of(part)) in languages
    }
    if passage := next(filter(is_passage, known), None):
        pairs = zip(sentences, texts, strict=True)
        return known[passage], [sentence for sentence, part in pairs if part in known]
    return language, []


_remembered = lru_cache(REMEMBERED_MESSAGES)(_readable)
