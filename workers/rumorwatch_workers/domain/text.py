"""Text in the plain forms that scoring, matching and search compare."""

import hashlib
import html
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

import opencc

# Names and links tell who posted and where a data set came from, not what is claimed.
_NOT_CONTENT = re.compile(
    r"https?://[!-~]*"
    r"|(?<![a-z0-9.-])[a-z0-9.-]{1,80}\.(?:com|cn|net|org)(?![a-z])(?:/[!-~]*)?"
    r"|(?:(?<![a-z])rt ?|回复|//|(?<![a-z]))@[\w-]{1,30}(?![\w-]):?"
    r"|(?<![a-z])(?:link|url)(?![a-z])"
    r"|</?(?:a|b|br|div|em|i|img|p|span|strong)"
    r"(?: [a-z-]{1,20}=[\"'][^<>\"']{0,500}[\"']){0,9} ?/?>"
    r"|转发微博|网页链接"
)
_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d{1,6}|#x[0-9a-f]{1,5});")
_NOT_LETTERS = re.compile(r"[\W_]+")

# Phonetic letters, Greek, Cyrillic, Armenian and Cherokee.
_FOREIGN = "\u0250-\u02af\u0370-\u058f\u13a0-\u13ff\u1d00-\u1d2b"
_FOREIGN_LETTER = re.compile(f"[{_FOREIGN}]")
_WORD = re.compile(f"[A-Za-z{_FOREIGN}]+")
_LATIN_LETTER = re.compile("[A-Za-z]")
# A third of real Russian or Greek is letters that look like no Latin one.
LEAST_LOOK_ALIKES = 0.9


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


@cache
def _latin_look_alike(letter: str) -> str:
    from confusable_homoglyphs.confusables import confusables_data

    forms = (
        twin["c"] for form in (letter, letter.upper()) for twin in confusables_data.get(form, ())
    )
    latin = next(filter(_LATIN_LETTER.fullmatch, forms), letter)
    return "I" if latin == "l" and letter.isupper() else latin


def latinized(text: str) -> str:
    """With Latin letters for those that only stand in for them. Real Russian stays as it is."""
    foreign = _FOREIGN_LETTER.findall(text)
    if not foreign or not _LATIN_LETTER.search(text):
        return text
    look_alikes = sum(_latin_look_alike(letter).isascii() for letter in foreign)
    is_disguise = look_alikes >= LEAST_LOOK_ALIKES * len(foreign)

    def restore(word: re.Match[str]) -> str:
        if word[0].isascii() or not (is_disguise or _LATIN_LETTER.search(word[0])):
            return word[0]
        return "".join(part if part.isascii() else _latin_look_alike(part) for part in word[0])

    return _WORD.sub(restore, text)


@lru_cache(maxsize=16)  # Each step that reads a post asks for it.
def content(text: str) -> str:
    """The folded text, with look-alikes undone, and names, links and markup blanked out."""
    text = _NOT_CONTENT.sub(lambda found: " " * len(found[0]), folded(latinized(text)))
    return _ENTITY.sub(lambda found: html.unescape(found[0]).ljust(len(found[0])), text)


def letters(text: str) -> str:
    """The content without spacing or punctuation."""
    return _NOT_LETTERS.sub("", content(text))


def places_in(text: str, plain: str) -> Sequence[int]:
    """Where in the text each character of its content is."""
    if len(plain) == len(text):
        return range(len(text))
    return [at for at, character in enumerate(text) if _FOLDING[ord(character)]]


def hash_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
