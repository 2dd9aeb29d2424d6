"""Finds folded words in posts, of which few need a folded copy of their text.

For most, folding only lowers ASCII letters and narrows some punctuation, and SQL can do that as it
reads. The others, and those with text in their images, have a copy in `standings.searchable`.
"""

import re
import string

from rumorwatch_workers.domain.text import folded

_WIDE, _NARROW = "，：；！？（）～", ",:;!?()~"
_ROUGHLY = str.maketrans(_WIDE + string.ascii_uppercase, _NARROW + string.ascii_lowercase)
# Platforms put these after a post or an emoji, where they part no word.
_HARMLESS = re.compile(r"[\u200b\ufe0f]+(?=\W|$)|(?<=[^\w\s])\ufe0f")


def copy_of(text: str, ocr_text: str) -> str | None:
    """What `standings.searchable` holds."""
    if not ocr_text and folded(text) == _HARMLESS.sub("", text).translate(_ROUGHLY):
        return None
    return folded(f"{text}\n{ocr_text}")


def in_copy(parameter: str) -> str:
    """SQL for a row of `standings`. A phrase may wrap from one line of an image to the next."""
    return _holds("replace(searchable, chr(10), '')", f"%({parameter})s")


def in_text(parameter: str, word: str) -> str:
    """SQL for a row of `posts`. It folds only what the word, which is folded, could tell apart."""
    text = 'lower(text COLLATE "C")' if re.search("[a-z]", word) else "text"
    text = f"replace({text}, chr(10), '')"
    for wide, narrow in zip(_WIDE, _NARROW, strict=True):
        if narrow in word:
            text = f"replace({text}, '{wide}', '{narrow}')"
    if re.search(r"\W", word):
        text = f"replace(replace({text}, '\u200b', ''), '\ufe0f', '')"
    found = _holds(text, f"%({parameter})s")
    # Looking for one character that needs no folding is much quicker, and rules most posts out.
    if plain := next((at for at, letter in enumerate(word, 1) if not letter.isascii()), None):
        return f"({_holds('text', f'substr(%({parameter})s, {plain}, 1)')} AND {found})"
    return found


def _holds(text: str, word: str) -> str:
    """As an equation, which the planner expects of few rows, so that it scans on several cores."""
    return f"sign(strpos({text}, {word})) = 1"
