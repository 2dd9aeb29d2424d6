"""Text to words, each with its place in the text as it was sent."""

import html
import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import opencc

PADDING, UNKNOWN = 0, 1
NUMBER = "0"

# Names and links tell who posted and where a data set came from, not what is claimed.
_NOT_CONTENT = re.compile(
    r"https?://[!-~]*"
    r"|(?<![a-z0-9.-])[a-z0-9.-]{1,80}\.(?:com|cn|net|org)(?![a-z])(?:/[!-~]*)?"
    r"|(?:(?<![a-z])rt ?|回复|//)?@[\w-]{1,30}(?![\w-]):?"
    r"|(?<![a-z])(?:link|url)(?![a-z])"
    r"|</?(?:a|b|br|div|em|i|img|p|span|strong)"
    r"(?: [a-z-]{1,20}=[\"'][^<>\"']{0,500}[\"']){0,9} ?/?>"
    r"|转发微博|网页链接"
)
_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d{1,6}|#x[0-9a-f]{1,5});")
_NOT_LETTERS = re.compile(r"[\W_]+")
_HAN = "\u3400-\u9fff"
_PIECES = re.compile(rf"([{_HAN}]+)|(\d+(?:[.,:]\d+)*)|[^\W\d_{_HAN}]+(?:'[a-z]{{1,2}}\b)?|\S")


class Word(NamedTuple):
    text: str
    start: int
    end: int
    id: int


class Lexicon(Protocol):
    def split(self, text: str) -> Iterator[Word]: ...

    def __len__(self) -> int: ...

    def __hash__(self) -> int: ...


class _Folding(dict[int, str]):
    """For str.translate: lower case, plain and simplified forms, one for one; invisibles go."""

    _simplify = opencc.OpenCC("t2s").convert

    def __missing__(self, code: int) -> str:
        character = chr(code)
        folded = unicodedata.normalize("NFKC", character).lower().replace("’", "'")
        folded = self._simplify(folded) if "\u3400" <= folded <= "\u9fff" else folded
        is_invisible = unicodedata.category(character) == "Cf" or character in "\ufe0f\ufffd"
        self[code] = "" if is_invisible else folded if len(folded) == 1 else character
        return self[code]


_FOLDING = _Folding()


def folded(text: str) -> str:
    return text.translate(_FOLDING)


def content(text: str) -> str:
    """The folded text, with names, links and markup blanked out."""
    text = _NOT_CONTENT.sub(lambda found: " " * len(found[0]), folded(text))
    return _ENTITY.sub(lambda found: html.unescape(found[0]).ljust(len(found[0])), text)


def letters(text: str) -> str:
    """The content without spacing or punctuation."""
    return _NOT_LETTERS.sub("", content(text))


def places_in(text: str, plain: str) -> Sequence[int]:
    """Where in the text each character of its content is."""
    if len(plain) == len(text):
        return range(len(text))
    return [at for at, character in enumerate(text) if _FOLDING[ord(character)]]


def split_words(
    text: str, cut_chinese: Callable[[str], Sequence[str]], ids: Mapping[str, int]
) -> Iterator[Word]:
    plain = content(text)
    places = places_in(text, plain)
    for piece in _PIECES.finditer(plain):
        start = piece.start()
        for word in cut_chinese(piece[0]) if piece[1] else [piece[0]]:
            end, word = start + len(word), NUMBER if piece[2] else word
            yield Word(word, places[start], places[end - 1] + 1, ids.get(word, UNKNOWN))
            start = end


def chinese_cutter(dictionary: io.BufferedIOBase | None = None) -> Callable[[str], Sequence[str]]:
    """jieba, from lines of `word count` or its own, without its cache in the shared /tmp."""
    with warnings.catch_warnings(action="ignore"):  # It has invalid escapes and uses pkg_resources.
        import jieba

    cutter = jieba.Tokenizer()
    cutter.FREQ, cutter.total = cutter.gen_pfdict(dictionary or cutter.get_dict_file())
    cutter.initialized = True
    return lru_cache(maxsize=50_000)(lambda run: cutter.lcut(run, HMM=False))


class Vocabulary:
    """A model's words. They are jieba's dictionary too, so a new word falls into known parts."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self.counts = counts
        self._ids = {word: index for index, word in enumerate(counts, start=UNKNOWN + 1)}
        self._cut = chinese_cutter(io.BytesIO(self.to_bytes()))

    @classmethod
    def from_bytes(cls, listing: bytes) -> "Vocabulary":
        entries = (line.split(" ") for line in listing.decode().split("\n"))
        return cls({word: int(count) for word, count in entries})

    def to_bytes(self) -> bytes:
        return "\n".join(f"{word} {count}" for word, count in self.counts.items()).encode()

    def __len__(self) -> int:
        return len(self._ids) + UNKNOWN + 1

    def split(self, text: str) -> Iterator[Word]:
        return split_words(text, self._cut, self._ids)
