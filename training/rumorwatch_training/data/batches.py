"""Posts as padded tensors."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from rumorwatch_training.device import DEVICE
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.image_analysis import ImageAnalysis
from rumorwatch_workers.inference.classifier.bundle import padded
from rumorwatch_workers.inference.classifier.tokenization import TokenizedPost
from rumorwatch_workers.inference.classifier.words import PADDING, UNKNOWN

UNLABELLED = -100


@dataclass(frozen=True)
class Example:
    source: str
    reading: TokenizedPost
    images: list[ImageAnalysis]
    label: int
    relevance: dict[str, bool] = field(default_factory=dict)
    """By comment id, where the set tells."""
    states: Array | None = None
    """Of the first window, from a text encoder."""
    teacher_logit: float = math.nan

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
    teacher_logits: Tensor | None = None


def batches(
    examples: Sequence[Example], how: Batching, rng: random.Random | None = None
) -> Iterator[Batch]:
    """Posts of like length together, and those with an image apart from those without.

    With `rng`, for training: shuffled, and with parts hidden.
    """
    shows_image = [
        bool(e.images) and not (rng and rng.random() < how.image_dropout) for e in examples
    ]
    lengths = [len(e.window[0]) * (rng.lognormvariate(0, 0.15) if rng else 1) for e in examples]
    groups: list[list[int]] = []
    for has_image in (False, True):
        members = [at for at in range(len(examples)) if shows_image[at] == has_image]
        members.sort(key=lengths.__getitem__)
        groups += [members[at : at + how.size] for at in range(0, len(members), how.size)]
    if rng:
        rng.shuffle(groups)
    for group in groups:
        yield _collate(group, [examples[at] for at in group], shows_image[group[0]], how, rng)


def _collate(
    indices: list[int],
    examples: list[Example],
    has_image: bool,
    how: Batching,
    rng: random.Random | None,
) -> Batch:
    windows = [example.window for example in examples]
    regions = states = None
    if has_image:
        images = [example.regions for example in examples]
        if rng:
            images = [rng.choice(images) if rng.random() < how.image_swaps else i for i in images]
            blank = TokenizedPost().within([0])
            windows = [blank if rng.random() < how.text_dropout else window for window in windows]
        regions = torch.from_numpy(np.stack(images))[:, None].to(DEVICE, torch.float32)
    if examples[0].states is not None:
        states = pad_sequence([torch.tensor(e.states) for e in examples], batch_first=True)
        states = states.to(DEVICE, torch.float32)
    ids, kinds = (torch.from_numpy(padded(rows)).to(DEVICE) for rows in zip(*windows, strict=True))
    comments, relevance = _threads(examples, how, rng)
    for words in (ids, comments):
        if rng and words is not None:
            dropped = torch.rand(words.shape, device=DEVICE) < how.word_dropout
            words[dropped & (words != PADDING)] = UNKNOWN
    if rng and states is not None:
        states *= (ids != UNKNOWN)[..., None]
    labels = torch.tensor([example.label for example in examples], device=DEVICE)
    taught = torch.tensor([example.teacher_logit for example in examples], device=DEVICE)
    return Batch(indices, ids, kinds, states, comments, relevance, regions, labels, taught)


def _threads(
    examples: list[Example], how: Batching, rng: random.Random | None
) -> tuple[Tensor | None, Tensor | None]:
    """(posts, comments, words) ids, and (posts, comments) relevance."""
    threads = [list(example.reading.comments) for example in examples]
    if rng:
        counts = [rng.choice([1, 4, *[how.comments] * 6]) for _ in threads]
        threads = [rng.sample(t, min(len(t), n)) for t, n in zip(threads, counts, strict=True)]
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
