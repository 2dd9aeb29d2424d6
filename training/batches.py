"""Posts as padded tensors."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from training.device import DEVICE
from workers.images.analysis import ImageAnalysis
from workers.scoring.reading import Reading
from workers.scoring.words import PADDING, UNKNOWN

BATCH_SIZE = 64
TRAINING_COMMENTS = 16
WORD_DROPOUT = 0.15
IMAGE_SWAPS = 0.25


@dataclass(frozen=True)
class Example:
    source: str
    reading: Reading
    images: list[ImageAnalysis]
    is_rumor: bool


class Batch(NamedTuple):
    indices: list[int]
    words: Tensor
    kinds: Tensor
    comments: Tensor | None
    regions: Tensor | None
    labels: Tensor


def batches(examples: Sequence[Example], dice: random.Random | None = None) -> Iterator[Batch]:
    """Posts of like length together, and those with an image apart from those without.

    A long post is seen through its first window. With dice, for training: shuffled, with words
    dropped, some images swapped, and a few of each post's comments.
    """
    groups: list[list[int]] = []
    for has_image in (False, True):
        members = [at for at, example in enumerate(examples) if bool(example.images) == has_image]
        members.sort(
            key=lambda at: len(examples[at].reading.ids) + (dice.gauss(0, 12) if dice else 0)
        )
        groups += [members[at : at + BATCH_SIZE] for at in range(0, len(members), BATCH_SIZE)]
    if dice:
        dice.shuffle(groups)
    for group in groups:
        yield _collate(group, [examples[at] for at in group], dice)


def _collate(indices: list[int], examples: list[Example], dice: random.Random | None) -> Batch:
    threads = [list(example.reading.comments.values()) for example in examples]
    images = [example.images[0] for example in examples if example.images]
    if dice:
        counts = [dice.choice([1, 4, *[TRAINING_COMMENTS] * 6]) for _ in threads]
        images = [dice.choice(images) if dice.random() < IMAGE_SWAPS else own for own in images]
        threads = [dice.sample(t, min(len(t), n)) for t, n in zip(threads, counts, strict=True)]
    windows = [(example.reading, example.reading.windows()[0]) for example in examples]
    words = _padded([[reading.ids[at] for at in window] for reading, window in windows])
    comments = None
    if most := max(map(len, threads)):
        rows = [row for thread in threads for row in thread + [[]] * (most - len(thread))]
        comments = _padded(rows).reshape(len(threads), most, -1)
    if dice:
        for ids in [words] if comments is None else [words, comments]:
            ids[(torch.rand(ids.shape, device=DEVICE) < WORD_DROPOUT) & (ids != PADDING)] = UNKNOWN
    regions = None
    if images:
        regions = torch.from_numpy(np.stack([image.regions() for image in images]))[:, None]
        regions = regions.to(DEVICE, torch.float32)
    kinds = _padded([[reading.kinds[at] for at in window] for reading, window in windows])
    labels = torch.tensor([int(example.is_rumor) for example in examples], device=DEVICE)
    return Batch(indices, words, kinds, comments, regions, labels)


def _padded(rows: Sequence[Sequence[int]]) -> Tensor:
    table = np.full((len(rows), max(map(len, rows))), PADDING)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return torch.from_numpy(table).to(DEVICE)
