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
    return f"strpos(replace(searchable, chr(10), ''), %({parameter})s) > 0"


def in_text(parameter: str, word: str) -> str:
    """SQL for a row of `posts`. It folds only what the word, which is folded, could tell apart."""
    text = 'lower(text COLLATE "C")' if re.search("[a-z]", word) else "text"
    text = f"replace({text}, chr(10), '')"
    for wide, narrow in zip(_WIDE, _NARROW, strict=True):
        if narrow in word:
            text = f"replace({text}, '{wide}', '{narrow}')"
    if re.search(r"\W", word):
        text = f"replace(replace({text}, '\u200b', ''), '\ufe0f', '')"
    return f"strpos({text}, %({parameter})s) > 0"
