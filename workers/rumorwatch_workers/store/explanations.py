"""How explanations are stored: as deflated JSON, with each list of words turned into columns.

The columns' numbers follow the JSON as characters, since UTF-8 is a code that is short for small
numbers. The words of the body are spans of `posts.text`, and are not stored until that is edited.
"""

import json
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from pydantic_core import to_json

Fields = dict[str, Any]

# The first byte. That of a zlib stream, as release 0.3.0 stored, is neither.
WHOLE, NEEDS_TEXT = 1, 2
# Weights have four decimal places, and are shorter as whole numbers.
_SCALE = 10_000
# Spans overlap a little where one character makes several pieces.
_OVERLAP, _LARGEST = 8, 0xD7FF
# Stored explanations cannot be read without this very dictionary.
_COMMON = (
    b'"images":[{"image":0,"grid":[[0.0,"ocr_lines":[{"image":0,"quad":[["text":"","weight":0.0'
    b'"parts":[{"part":"quoted","index":0,"words":["'
    b'"comments":[{"id":"","weight":0.0,"words":["",1]},{"id":"{"words":[null,'
)
_WINDOW_BITS, _MEMORY_LEVEL = -12, 4  # A bare stream, and little to clear for each.


def pack(explanation: Fields, text: str = "") -> bytes:
    """`text` is the post's. Without it, the result stands alone."""
    numbers: list[int] = []
    fields = _with_words(explanation, partial(_columns, numbers))
    body = explanation.get("words")
    needs_text = text and body and all(text[w["start"] : w["end"]] == w["text"] for w in body)
    if needs_text:
        fields["words"][0] = None
    content = b"\0".join([to_json(fields), "".join(map(chr, numbers)).encode()])
    deflater = zlib.compressobj(wbits=_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=_COMMON)
    kind = NEEDS_TEXT if needs_text else WHOLE
    return bytes([kind]) + deflater.compress(content) + deflater.flush()


def unpack(plain: Fields | None, packed: bytes | memoryview | None, text: str) -> Fields:
    """From the columns `explanation` and `packed` of an attention map, which has one of them."""
    if packed is None:
        return plain or {}
    packed = bytes(packed)
    if packed[0] in (WHOLE, NEEDS_TEXT):
        content = zlib.decompressobj(_WINDOW_BITS, _COMMON).decompress(packed[1:])
    else:
        content = zlib.decompress(packed)
    fields, _, numbers = content.partition(b"\0")
    return _with_words(json.loads(fields), partial(_words, map(ord, numbers.decode()), text))


def _with_words(fields: Fields, convert: Callable[[list[Any]], list[Any]]) -> Fields:
    """The same, with its words and those of its parts and comments converted, in that order."""
    converted = dict(fields)
    if "words" in fields:
        converted["words"] = convert(fields["words"])
    for name in "parts", "comments":
        if name in fields:
            converted[name] = [_with_words(item, convert) for item in fields[name]]
    return converted


def _columns(numbers: list[int], words: list[Fields]) -> list[Any]:
    """The words' texts end to end, and their count. Their spans and weights join `numbers`.

    If they do not fit there, four lists take the place of the count.
    """
    texts, ends = [word["text"] for word in words], [0, *(word["end"] for word in words)]
    gaps = [word["start"] - end for word, end in zip(words, ends, strict=False)]
    lengths = [word["end"] - word["start"] for word in words]
    weights = [float(word["weight"]) for word in words]
    scaled = [round(weight * _SCALE) for weight in weights]
    coded = [*(gap + _OVERLAP for gap in gaps), *lengths, *scaled]
    is_exact = lengths == [*map(len, texts)] and weights == [value / _SCALE for value in scaled]
    if is_exact and min(coded, default=0) >= 0 and max(coded, default=0) <= _LARGEST:
        numbers += coded
        return ["".join(texts), len(words)]
    cut_off = [length - len(text) for length, text in zip(lengths, texts, strict=True)]
    return ["".join(texts), gaps, lengths, cut_off, weights]


def _words(numbers: Iterator[int], post_text: str, stored: list[Any]) -> list[Fields]:
    texts, *columns = stored
    if len(columns) == 1:
        gaps, lengths, scaled = ([*islice(numbers, columns[0])] for _ in range(3))
        columns = [[gap - _OVERLAP for gap in gaps], lengths, [0] * len(gaps), scaled]
    words, end, offset = [], 0, 0
    for gap, length, cut_off, weight in zip(*columns, strict=True):
        start, end = end + gap, end + gap + length
        text = post_text[start:end] if texts is None else texts[offset : offset + length - cut_off]
        offset += len(text)
        unscaled = weight / _SCALE if isinstance(weight, int) else weight
        words.append({"start": start, "end": end, "text": text, "weight": unscaled})
    return words
