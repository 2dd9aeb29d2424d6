"""Posts as the encoder is trained on them: marked sentences, some with padding run into them."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from rumorwatch_training.data.batches import Example
from rumorwatch_training.default.encoder import FIRST, LAST
from rumorwatch_training.default.text_features import message_of
from rumorwatch_training.default.weighting import drawn
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.inference.classifier.tokenization import IN_TEXT, TokenizedPost

MAX_TRAINING_PIECES = 96
PADDED_SHARE = 0.3
PADDING_PIECES = (3, 20)
IN_PADDING = 0


def drawn_rows(examples: Sequence[Example], weights: Array, rng: random.Random) -> list[Example]:
    """An epoch's rows."""
    return encoder_rows(drawn(examples, weights, rng), rng)


def encoder_rows(examples: Sequence[Example], rng: random.Random | None = None) -> list[Example]:
    """With `rng`, words of ordinary posts are run into some posts' first or last sentence.

    That teaches the encoder to keep a claim's logits when no punctuation parts it from padding.
    """
    padding, rows = padding_for(examples, rng) if rng else None, []
    for example in examples:
        message = message_of(example.reading, MAX_TRAINING_PIECES)
        sentences = [[(id_, IN_TEXT) for id_ in ids] for ids in message]
        language = example.reading.language
        if rng and padding and rng.random() < PADDED_SHARE:
            before, after = rng.choice([(True, False), (False, True), (True, True)])
            sentences[0] = [(id_, IN_PADDING) for id_ in padding(language)] * before + sentences[0]
            sentences[-1] += [(id_, IN_PADDING) for id_ in padding(language)] * after
        marked = [
            piece for pieces in sentences for piece in ((FIRST, IN_TEXT), *pieces, (LAST, IN_TEXT))
        ]
        ids, kinds = map(list, zip(*marked, strict=True))
        rows.append(replace(example, reading=TokenizedPost(ids=ids, kinds=kinds), images=[]))
    return rows


def padding_for(
    examples: Sequence[Example], rng: random.Random
) -> Callable[[str | None], list[int]]:
    """It gives the first few pieces of some ordinary post in a language, if there is one."""
    bland: dict[str | None, list[list[int]]] = defaultdict(list)
    for example in examples:
        if not example.label:
            bland[example.reading.language].append(example.reading.ids)
    return lambda language: rng.choice(bland[language] or [[]])[: rng.randint(*PADDING_PIECES)]
