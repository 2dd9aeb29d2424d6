"""What a true copy is: the same words, give or take forwarding phrases, names and disguises."""

import re
from collections import Counter

from rumorwatch_workers.domain.text import folded
from rumorwatch_workers.matching.account_names import adds_a_remark
from rumorwatch_workers.matching.disguises import (
    sounds,
    swaps_a_word,
    undisguised,
    with_edges_spelled,
)

# Each only passes a message on. A phrase that is missing here makes a copy a retelling.
_FORWARDING = re.compile(
    r"(?:(?:请|求|快|速|大家|帮忙|紧急|赶紧|赶快|互相|相互|务必|多多|麻烦|朋友圈|微信群?|群里)*+"
    r"(?:转发|扩散|转告|转载|转起|转帖|转自|分享|周知|转|通知|提醒|注意|突发)"
    r"(?:一下|出去|给?(?:家人|朋友|大家|身边的人|更多人)|朋友圈|微信群?)*+[吧啊]?)++"
    r"|(?:(?:please|pls|plz|urgent|breaking(?: news)?|fwd?|rt|via|retweet|repost|forward(?:ed)?"
    r"|share|spread the word|pass (?:it|this) on|copy and paste)"
    r"(?: (?:and|this|widely|now|(?:with|to) everyone|message|many times|as received))*+ ?)++"
)
_PHRASE = re.compile(r"\w+(?: \w+)*")
# Signs that question or contradict. Other signs are ornament, or a disguise.
_SIGN = re.compile("[?❓❔⁉🤔❌❎✖✗✘×≠🚫🙅👎🤥🤡🙄]")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_WORDING = re.compile(rf"[^\W_]+|(?<=\d)\.(?=\d)|{_SIGN.pattern}")
# What stands in for a letter, or is strewn between characters.
DISGUISE_DIGITS = 2
# A shorter message is a caption, and its pictures tell it from others like it.
TELLING_BYTES = 60


def wording(text: str) -> str:
    """A key that most copies share: its letters, numbers and question marks."""
    return re.sub(r"\?+", "?", "".join(_WORDING.findall(message_of(text))))


def message_of(text: str) -> str:
    """The undisguised text, without the phrases that only pass it on."""
    return _PHRASE.sub(
        lambda phrase: "" if _FORWARDING.fullmatch(phrase[0]) else phrase[0], undisguised(text)
    )


def is_copy(text: str, original: str) -> bool:
    """Whether the text says what the original says and nothing else.

    An added sentence, question or denial makes it no copy, and so does a cut. Texts with no
    words, such as a bare link, are copies only if they are equal. Pictures are not compared.
    """
    said, first_said = message_of(text), message_of(original)
    if not (first_sounds := sounds(first_said)):
        return folded(text).split() == folded(original).split()
    # Spacing can break up a forwarding phrase that the original has, so both forms are tried.
    if sounds(said) != first_sounds:
        said, first_said = undisguised(text), undisguised(original)
    return (
        sounds(said) == sounds(first_said)
        and set(_SIGN.findall(said)) == set(_SIGN.findall(first_said))
        and _keeps_numbers(said, first_said)
        and _adds_no_number(said, first_said)
        and not swaps_a_word(said, first_said)
        and not adds_a_remark(text, original)
    )


def quotes(text: str, original: str) -> bool:
    """Whether the text holds all of the original, perhaps disguised, whatever else it says."""
    said, first_said = undisguised(text), message_of(original)
    return (
        bool(first_sounds := sounds(first_said))
        and first_sounds in sounds(said)
        and _keeps_numbers(said, first_said)
        and not swaps_a_word(said, first_said)
    )


def _numbers(plain: str) -> list[str]:
    return _NUMBER.findall(re.sub(r"(?<=[\d.])[ ,](?=[\d.])", "", with_edges_spelled(plain)))


def _keeps_numbers(said: str, first_said: str) -> bool:
    """In their order."""
    remaining = iter(_numbers(said))
    return all(number in remaining for number in _numbers(first_said))


def _adds_no_number(said: str, first_said: str) -> bool:
    added = Counter(_numbers(said)) - Counter(_numbers(first_said))
    return all(len(number) <= DISGUISE_DIGITS for number in added)
