"""Posts as padded tensors."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from training.device import DEVICE
from workers.images.analysis import ImageAnalysis
from workers.network import Array
from workers.scoring.bundle import padded
from workers.scoring.reading import Reading
from workers.scoring.words import PADDING, UNKNOWN

UNLABELLED = -100


@dataclass(frozen=True)
class Example:
    source: str
    reading: Reading
    images: list[ImageAnalysis]
    label: int
    relevance: dict[str, bool] = field(default_factory=dict)
    """By comment id, where the set tells."""
    states: Array | None = None
    """Of the first window, from a text encoder."""

    @cached_property
    def window(self) -> tuple[list[int], list[int]]:
        """Ids and kinds. In training, a long post is seen through its first window."""
        return self.reading.within(self.reading.windows()[0])

    @cached_property
    def regions(self) -> Array:
        return self.images[0].regions()


class Batching(NamedTuple):
    """How training batches are made, and what is hidden so that nothing is learnt by heart."""

    size: int = 32
    comments: int = 16
    word_dropout: float = 0.15
    image_swaps: float = 0.0
    image_dropout: float = 0.0
    text_dropout: float = 0.0


class Batch(NamedTuple):
    indices: list[int]
    ids: Tensor
    kinds: Tensor
    states: Tensor | None
    comments: Tensor | None
    relevance: Tensor | None
    regions: Tensor | None
    labels: Tensor


def batches(
    examples: Sequence[Example], how: Batching, dice: random.Random | None = None
) -> Iterator[Batch]:
    """Posts of like length together, and those with an image apart from those without.

    With dice, for training: shuffled, and with parts hidden.
    """
    sees = [bool(e.images) and not (dice and dice.random() < how.image_dropout) for e in examples]
    lengths = [len(e.window[0]) * (dice.lognormvariate(0, 0.15) if dice else 1) for e in examples]
    groups: list[list[int]] = []
    for has_image in (False, True):
        members = [at for at in range(len(examples)) if sees[at] == has_image]
        members.sort(key=lengths.__getitem__)
        groups += [members[at : at + how.size] for at in range(0, len(members), how.size)]
    if dice:
        dice.shuffle(groups)
    for group in groups:
        yield _collate(group, [examples[at] for at in group], sees[group[0]], how, dice)


def _collate(
    indices: list[int],
    examples: list[Example],
    has_image: bool,
    how: Batching,
    dice: random.Random | None,
) -> Batch:
    windows = [example.window for example in examples]
    regions = states = None
    if has_image:
        images = [example.regions for example in examples]
        if dice:
            images = [dice.choice(images) if dice.random() < how.image_swaps else i for i in images]
            blank = Reading().within([0])
            windows = [blank if dice.random() < how.text_dropout else own for own in windows]
        regions = torch.from_numpy(np.stack(images))[:, None].to(DEVICE, torch.float32)
    if examples[0].states is not None:
        states = pad_sequence([torch.tensor(e.states) for e in examples], batch_first=True)
        states = states.to(DEVICE, torch.float32)
    ids, kinds = (torch.from_numpy(padded(rows)).to(DEVICE) for rows in zip(*windows, strict=True))
    comments, relevance = _threads(examples, how, dice)
    for words in (ids, comments):
        if dice and words is not None:
            dropped = torch.rand(words.shape, device=DEVICE) < how.word_dropout
            words[dropped & (words != PADDING)] = UNKNOWN
    if dice and states is not None:
        states *= (ids != UNKNOWN)[..., None]
    labels = torch.tensor([example.label for example in examples], device=DEVICE)
    return Batch(indices, ids, kinds, states, comments, relevance, regions, labels)


def _threads(
    examples: list[Example], how: Batching, dice: random.Random | None
) -> tuple[Tensor | None, Tensor | None]:
    """(posts, comments, words) ids, and (posts, comments) relevance."""
    threads = [list(example.reading.comments) for example in examples]
    if dice:
        counts = [dice.choice([1, 4, *[how.comments] * 6]) for _ in threads]
        threads = [dice.sample(t, min(len(t), n)) for t, n in zip(threads, counts, strict=True)]
    if not (most := max(map(len, threads))):
        return None, None
    slots = [
        (example, id_)
        for example, thread in zip(examples, threads, strict=True)
        for id_ in thread + [""] * (most - len(thread))
    ]
    words = padded([example.reading.comments.get(id_, ()) for example, id_ in slots])
    relevance = [int(example.relevance.get(id_, UNLABELLED)) for example, id_ in slots]
    return (
        torch.from_numpy(words).reshape(len(threads), most, -1).to(DEVICE),
        torch.tensor(relevance, device=DEVICE).reshape(len(threads), most),
    )
