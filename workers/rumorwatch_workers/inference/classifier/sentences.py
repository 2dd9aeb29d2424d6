"""Cuts a text into sentences, which the default model encodes one at a time.

Where a sentence ends depends only on the few characters around that place. So whatever is written
before or after a claim, the claim's sentences are encoded as they would be alone.
"""

import re
from array import array
from collections.abc import Iterator
from itertools import pairwise

from rumorwatch_workers.domain.text import content, places_in
from rumorwatch_workers.inference.classifier.pieces import Piece, Pieces
from rumorwatch_workers.inference.classifier.tokenization import Tokens
from rumorwatch_workers.inference.classifier.words import UNKNOWN

MAX_SENTENCE_PIECES = 96
# A gap between two shorter runs of text is spacing, as in "自 来 水", and ends no sentence.
MIN_PHRASE_BYTES = 12

# Emoji, other scripts, and the marks of hashtags and headlines: they say nothing about a claim.
_UNREAD = re.compile(r"[^\s!\"$-~\u00c0-\u024f\u3400-\u9fff。、“”‘《》「」…—·£€]")
# Weibo spells an emoji as [泪], and a row of them would add up to a claim.
_REPEATED_EMOJI = re.compile(r"(\[[^\[\]]{1,8}\])\1+")
_STOP = re.compile(r"[。!?;…]+[”」)]*|(?<=[^\s.]{3})\.+(?=\s|$|[\u3400-\u9fff])")
_GAP = re.compile(r"\s{3,}|\s*\n\s*|(?<=[\u3400-\u9fff])\s+|\s+(?=[\u3400-\u9fff])")
_PAUSES = frozenset(",、:")


def sentences_of(text: str, lexicon: Pieces) -> Iterator[Tokens]:
    """The pieces of each sentence, with their places in the text as it was sent."""
    plain = content(text)
    places = places_in(text, plain)
    plain = _REPEATED_EMOJI.sub(lambda row: row[1].ljust(len(row[0])), _UNREAD.sub(" ", plain))
    for offset, limit in _bounds(plain):
        known = [p for p in lexicon.split_plain(plain[offset:limit]) if p[-1] != UNKNOWN]
        if any(character.isalnum() for piece in known for character in piece[0]):
            for pieces in _shortened(known):
                bounds = array("I")
                for _, start, end, _ in pieces:
                    bounds.extend((places[offset + start], places[offset + end - 1] + 1))
                yield Tokens(tuple([piece[-1] for piece in pieces]), bounds)


def _bounds(plain: str) -> Iterator[tuple[int, int]]:
    stops = [0, *(stop.end() for stop in _STOP.finditer(plain)), len(plain)]
    for start, end in pairwise(stops):
        cuts = [start, *(gap.end() for gap in _GAP.finditer(plain, start, end)), end]
        sizes = [len(plain[left:right].strip().encode()) for left, right in pairwise(cuts)]
        kept = [
            cut
            for cut, beside in zip(cuts[1:-1], pairwise(sizes), strict=True)
            if max(beside) >= MIN_PHRASE_BYTES
        ]
        yield from pairwise([start, *kept, end])


def _shortened(words: list[Piece]) -> Iterator[list[Piece]]:
    """A sentence that is too long is cut after a comma in its second half, if it has one."""
    start = 0
    while len(words) - start > MAX_SENTENCE_PIECES:
        limit = start + MAX_SENTENCE_PIECES
        second_half = range(limit, limit - MAX_SENTENCE_PIECES // 2, -1)
        end = next((at for at in second_half if words[at - 1][0] in _PAUSES), limit)
        yield words[start:end]
        start = end
    yield words[start:]
