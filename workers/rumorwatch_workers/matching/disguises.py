"""Undoes the spellings that are meant to slip past a filter and still be read by people."""

import json
import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path

from rumorwatch_workers.domain.text import content

HAN = "\u3400-\u9fff"

_LEET = str.maketrans("@$!013457", "asioieast")
_INSIDE_WORD = re.compile(r"(?<=[a-z])(?:[@$013457]{1,3}|(?<![a-z]{4})!)(?=[a-z])")
_AT_WORD_EDGE = re.compile(
    r"(?<![\d.,])[$013457]{1,2}(?=[a-z])|(?<=[a-z])[@$013457]{1,2}(?![\d.]\d|\d)"
)
# Inside a word, and not in an e-mail address.
_AT_FOR_A = re.compile(r"[A-Za-z][013]?(?<!\bRT)@[a-z0-9@]{0,30}+(?!\.?\w)")
_AT_IN_LOWER_CASE = re.compile(r"@(?=[a-z0-9@]{0,30}+(?![\w:]))")
# A date has at most three such gaps in a row.
_DIGITS_BETWEEN = re.compile(rf"(?:[a-z]\d){{4,}}+|(?:[{HAN}]\d(?!\d)){{4,}}+")
_SPELLED_OUT = re.compile(r"(?<![a-z'])[a-z](?:[ .*_-][a-z](?![a-z])){3,}+")
_GAP_IN_CHINESE = re.compile(rf"(?<=[{HAN}])[*_/|·~.-](?=[{HAN}])|(?<=[{HAN}]) (?=[{HAN}](?: |$))")


@lru_cache(maxsize=256)
def undisguised(text: str) -> str:
    """The content as it would be spelled plainly: `v@cc1ne` becomes `vaccine`."""
    if _AT_FOR_A.search(text):  # Then one at the start of a word begins no name either.
        text = _AT_IN_LOWER_CASE.sub("a", text)
    plain = " ".join(content(text).split())
    plain = _DIGITS_BETWEEN.sub(_without_digits, plain)
    plain = _SPELLED_OUT.sub(lambda found: found[0][::2], plain)
    plain = _INSIDE_WORD.sub(_as_letters, plain)
    return _GAP_IN_CHINESE.sub("", plain)


def _without_digits(found: re.Match[str]) -> str:
    """Unless they all stand for letters, as in `p0l1c3m3n`."""
    return found[0] if found[0].translate(_LEET).isalpha() and found[0].isascii() else found[0][::2]


def _as_letters(found: re.Match[str]) -> str:
    return found[0].translate(_LEET)


@cache
def _pinyin() -> dict[str, str]:
    """By code point. Importing pypinyin would also load 45 MB of phrases."""
    return dict(json.loads(_packaged("pypinyin", "pinyin_dict.json").read_bytes()))


def _packaged(package: str, name: str) -> Path:
    return Path(str(distribution(package).locate_file(f"{package}/{name}")))


class _Sounds(dict[int, str]):
    """For str.translate: pinyin without tones, letters without accents, and nothing else."""

    def __missing__(self, code: int) -> str:
        spelled = unicodedata.normalize("NFKD", _pinyin().get(str(code), chr(code)).split(",")[0])
        self[code] = "".join(filter(str.isalpha, spelled)).replace("l", "i")  # A 1 may be either.
        return self[code]


_SOUNDS = _Sounds()


def with_edges_spelled(plain: str) -> str:
    """`th3` as `the`. That also spoils `5g`, so it is only for comparing two texts."""
    return _AT_WORD_EDGE.sub(_as_letters, plain)


def sounds(plain: str) -> str:
    """Of an undisguised text. It is the same for its homophones, its pinyin and its spacing."""
    return with_edges_spelled(plain).translate(_SOUNDS)


def swaps_a_word(plain: str, original: str) -> bool:
    """Whether a homophone is no disguise but another common word, as 陕西 is beside 山西."""
    pairs, original_pairs = (
        set(re.findall(rf"(?=([{HAN}]{{2}}))", text)) for text in (plain, original)
    )
    if not (new := pairs - original_pairs):
        return False
    lost = {
        (sounds(pair), half) for pair in original_pairs - pairs if _is_common(pair) for half in pair
    }
    return any(_is_common(pair) and (sounds(pair), half) in lost for pair in new for half in pair)


def _is_common(word: str) -> bool:
    return word in _common_words()


@cache
def _common_words() -> frozenset[str]:
    return frozenset(word for word, count, _ in chinese_dictionary() if count >= 1000)


def chinese_dictionary() -> Iterator[tuple[str, int, str]]:
    """jieba's words, each with its count and its part of speech."""
    with _packaged("jieba", "dict.txt").open(encoding="utf-8") as lines:
        for word, count, tag in map(str.split, lines):
            yield word, int(count), tag
