"""Names and addresses, which matching ignores unless one is a remark in disguise."""

import re

from rumorwatch_workers.domain.text import content, folded
from rumorwatch_workers.matching.claim_model import shipped_model

# Each takes a pass of the judge. A post that adds more is not taken for a copy.
MOST_NAMES = 30
# Names are odd strings, of which the judge is seldom sure.
SURELY_DOUBTS = 0.7

_NAME = re.compile(r"@([\w-]{2,30})|(?<![\w./-])([A-Za-z][A-Za-z-]{3,80})\.(?:com|cn|net|org)\b")
_BETWEEN_WORDS = re.compile(r"[_-]+|(?<=[a-z])(?=[A-Z])")


def names_in(text: str) -> list[str]:
    """As words: `@ThisIsFake` gives `This Is Fake`."""
    said = content(text)
    names = (found[1] or found[2] for found in _NAME.finditer(text) if folded(found[0]) not in said)
    return [words for name in names if (words := _BETWEEN_WORDS.sub(" ", name).strip())]


def adds_a_remark(text: str, original: str) -> bool:
    """Whether a name that the original lacks denies or questions it, as `@这是假的` does."""
    added = set(names_in(text)) - set(names_in(original))
    return len(added) > MOST_NAMES or any(
        1 - shipped_model().stance([name]).spreads >= SURELY_DOUBTS for name in added
    )
