"""What synthetic images say: real sentences, dictionary words, rare characters and figures."""

import html
import itertools
import random
import re
import string
from collections import Counter
from collections.abc import Iterable

import jieba
import numpy as np
import opencc

from rumorwatch_workers.domain.arrays import Array

PUNCTUATION = "，。、；：？！“”‘’（）《》【】「」『』…—·～￥℃°×√●★→①②③④⑤£€"
TRADITIONAL_SHARE = 0.2
# OpenCC's conversions to the characters of Taiwan, of Hong Kong, and to its own standard.
TRADITIONS = {"s2tw": 4, "s2hk": 1, "s2t": 1}
GB2312_COMMON = 3755
_HAN = re.compile("[\u4e00-\u9fff]")
_MARKUP = re.compile(r"https?://\S+|\[\w{1,5}\]|//@\S+|\b(link|URL)\b")
_FIGURES = (
    *("##:##", "20##-0#-1#", "20##年#月##日", "#月#日 ##:##", "￥##.#0", "###元", "#.#折", "##%"),
    *("1##########", "0##-########", "400-###-####", "###cm", "##x##mm", "###ml", "#.##kg"),
    *("$##.99", "#,###", "(##)", "#/##", "QQ:########", "AA-###", "AAA##A", "A#", "###A", "##°C"),
    *("www.aaaaaa.com", "weibo.com/u/##########", "http://aaaaa.aaaaaa.com/", "@aaaaaa", "AAAAA"),
)
_PLACEHOLDERS = {"#": string.digits, "A": string.ascii_uppercase, "a": string.ascii_lowercase}


def _double_bytes(encoding: str, leads: range, trails: Iterable[int]) -> list[str]:
    pairs = itertools.product(leads, trails)
    decoded = (bytes(pair).decode(encoding, errors="ignore") for pair in pairs)
    return [character for character in decoded if _HAN.fullmatch(character)]


def gb2312() -> list[str]:
    """Its 6,763 Chinese characters."""
    return _double_bytes("gb2312", range(0xB0, 0xF8), range(0xA1, 0xFF))


def big5() -> list[str]:
    """Its 5,401 common characters."""
    trails = [*range(0x40, 0x7F), *range(0xA1, 0xFF)]
    return _double_bytes("big5", range(0xA4, 0xC7), trails)


def plain(text: str) -> str:
    return " ".join(_MARKUP.sub(" ", html.unescape(text)).split())


class Corpus:
    def __init__(self, texts: Iterable[str]) -> None:
        sentences = sorted({sentence for sentence in map(plain, texts) if len(sentence) >= 6})
        counts = Counter("".join(sentences))
        simplified = gb2312()
        self._converters = [opencc.OpenCC(tradition).convert for tradition in TRADITIONS]
        common = " ".join(simplified[:GB2312_COMMON])
        variants = _HAN.findall("".join(convert(common) for convert in self._converters))
        self._traditional = sorted({*big5(), *variants} - {*simplified})
        han = simplified + self._traditional
        self.alphabet = "".join([*map(chr, range(32, 127)), *PUNCTUATION, *han])

        self._unknown = unknown = re.compile(f"[^{re.escape(self.alphabet)}]")
        sentences = [unknown.sub("", sentence) for sentence in sentences]
        self._chinese = [sentence for sentence in sentences if _HAN.search(sentence)]
        self._english = [s for s in sentences if s.isascii() and s.strip()] or self._chinese
        self._chinese = self._chinese or self._english
        self._han = han
        self._han_weights = list(itertools.accumulate((counts[c] + 20) ** 0.3 for c in han))
        with jieba.get_dict_file() as dictionary:
            entries = [line.decode().split() for line in dictionary]
        entries = [entry for entry in entries if not unknown.search(entry[0])]
        self._word_counts = {entry[0]: int(entry[1]) for entry in entries}
        self._words = list(self._word_counts)
        self._word_weights = list(itertools.accumulate(n**0.6 for n in self._word_counts.values()))

    def pair_counts(self) -> dict[str, Array]:
        """How often each character, and each pair, occurs in the sentences and the dictionary."""
        classes = len(self.alphabet) + 1
        class_of = np.zeros(0x10000, np.int64)
        class_of[[ord(character) for character in self.alphabet]] = range(1, classes)
        english = [text.upper() for text in self._english[::3]]
        common_words = [word for word, count in self._word_counts.items() if count >= 20]
        traditional = map(self._converters[0], [*self._chinese[::5], *common_words])
        texts = [*self._chinese, *self._english, *english, *self._words, *traditional]
        codes = class_of[np.frombuffer("\n".join(texts).encode("utf-16-le"), "<u2")]
        is_pair = (codes[:-1] > 0) & (codes[1:] > 0)
        pairs, counts = np.unique((codes[:-1] * classes + codes[1:])[is_pair], return_counts=True)
        return {
            "singles": np.bincount(codes[codes > 0], minlength=classes).astype(np.int32),
            "pairs": pairs[counts > 1].astype(np.int32),
            "counts": counts[counts > 1].clip(max=2**16 - 1).astype(np.uint16),
        }

    def sample(self, rng: random.Random, length: int = 60) -> str:
        """At least so many characters."""
        kinds = [self._sentence, self._dictionary, self._rare, self._english_text, self._figure]
        shares = [36, 29, 11, 16, 8]
        if is_traditional := rng.random() < TRADITIONAL_SHARE:
            kinds, shares = [self._sentence, self._dictionary, self._rare_traditional], [3, 4, 3]
        (kind,) = rng.choices(kinds, shares)
        text = ""
        while len(text) < length:
            text += (self._figure if rng.random() < 0.08 else kind)(rng)
        if is_traditional:
            (convert,) = rng.choices(self._converters, list(TRADITIONS.values()))
            text = self._unknown.sub("", convert(text))
        return text.lstrip()

    def _sentence(self, rng: random.Random) -> str:
        sentence = rng.choice(self._chinese)
        return sentence[rng.randrange(len(sentence)) :]

    def _dictionary(self, rng: random.Random) -> str:
        words = rng.choices(self._words, cum_weights=self._word_weights, k=rng.randint(1, 4))
        return "".join(words) + rng.choice(["", "", "", " ", " ", *"/+-:，、！", "（", "）"])

    def _rare(self, rng: random.Random) -> str:
        han = rng.choices(self._han, cum_weights=self._han_weights, k=9)
        return "".join(han) + rng.choice(PUNCTUATION + string.punctuation)

    def _rare_traditional(self, rng: random.Random) -> str:
        return "".join(rng.choices(self._traditional, k=9)) + rng.choice(PUNCTUATION)

    def _english_text(self, rng: random.Random) -> str:
        words = rng.choice(self._english).split()
        text = " ".join(words[rng.randrange(len(words)) :])
        return rng.choice([text, text, text, *[text.upper()] * 3, text.title()]) + " "

    def _figure(self, rng: random.Random) -> str:
        pattern = rng.choice(_FIGURES)
        figure = "".join(rng.choice(_PLACEHOLDERS.get(mark, mark)) for mark in pattern)
        return figure + rng.choice(["", " "])
