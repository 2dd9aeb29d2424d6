"""How one wording differs from another, for a person to read at a glance."""

import re
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Literal, NamedTuple

_TOKEN = re.compile(r"[A-Za-z0-9]+|.", re.DOTALL)
# Between the first difference and the last. A longer stretch is marked as changed all through.
MOST_TOKENS = 2000
CONTEXT = 24
FEW_ADDITIONS = 2


class Span(NamedTuple):
    kind: Literal["same", "added", "removed"]
    text: str


def differences(original: str, text: str) -> list[Span]:
    """Whatever was added is whole. Long stretches of the original are shortened."""
    old, new = _TOKEN.findall(original), _TOKEN.findall(text)
    start = _shared_length(old, new)
    end = _shared_length(old[start:][::-1], new[start:][::-1])
    head, tail = new[:start], new[len(new) - end :]
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    spans = [_shortened("same", head)]
    steps = [("replace", 0, len(old), 0, len(new))]
    if max(len(old), len(new)) <= MOST_TOKENS:
        steps = [*SequenceMatcher(None, old, new).get_opcodes()]
    for step, old_start, old_end, new_start, new_end in steps:
        spans.append(_shortened("same" if step == "equal" else "removed", old[old_start:old_end]))
        if step != "equal":
            spans.append(Span("added", "".join(new[new_start:new_end])))
    return [span for span in (*spans, _shortened("same", tail)) if span.text]


def readable_differences(original: str, text: str) -> list[Span]:
    """None for a text in other words, which the marks would make unreadable."""
    spans = differences(original, text)
    added = [len(span.text) for span in spans if span.kind == "added"]
    most = len(text) / (2 if len(added) <= FEW_ADDITIONS else 3)
    return spans if sum(added) < most else []


def _shared_length(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _shortened(kind: Literal["same", "removed"], tokens: list[str]) -> Span:
    if len(tokens) > 3 * CONTEXT:
        tokens = [*tokens[:CONTEXT], " … ", *tokens[-CONTEXT:]]
    return Span(kind, "".join(tokens))
