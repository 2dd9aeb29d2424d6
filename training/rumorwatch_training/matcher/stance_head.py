"""The judge's stance head: the strongest signs of doubt, denial or insistence in a post."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from rumorwatch_training.device import fast_precision
from rumorwatch_training.matcher.judge_examples import JudgeExample
from rumorwatch_workers.environment.progress import track
from rumorwatch_workers.matching.judge import Stance
from rumorwatch_workers.matching.representation import WIDTH

EPOCHS, BATCH, LEARNING_RATE, DECAY = 4, 48, 2e-3, 0.1


class Reading(NamedTuple):
    """What the judge's layers make of one pair."""

    first: Tensor
    """The last layer's state of the first mark."""
    post: Tensor
    """(the post's pieces, layers × width). The last layer's say little about their own word."""


class StanceHead(nn.Module):
    def __init__(self, layers: Sequence[int], cues: int) -> None:
        super().__init__()
        self.layers = layers
        self.cues = nn.Sequential(nn.Linear(len(layers) * WIDTH, cues), nn.ReLU())
        self.weigh = nn.Sequential(
            nn.Linear(WIDTH + cues, 64), nn.ReLU(), nn.Linear(64, len(Stance._fields))
        )

    def forward(self, firsts: Tensor, strongest_cues: Tensor) -> Tensor:
        return torch.as_tensor(self.weigh(torch.cat([firsts, strongest_cues], dim=1)))

    def loss(self, readings: Sequence[Reading], batch: Sequence[JudgeExample]) -> Tensor:
        """An example without a stance adds nothing."""
        firsts, posts = zip(*readings, strict=True)
        cues = self.cues(torch.cat(posts).to(firsts[0].dtype)).split([*map(len, posts)])
        strongest = pad_sequence([*cues], batch_first=True).amax(dim=1)
        logits = self(torch.stack(firsts), functional.dropout(strongest, 0.2, self.training))
        labels = torch.tensor([Stance._fields.index(one.stance or "spreads") for one in batch])
        losses = functional.cross_entropy(
            logits.float(), labels, reduction="none", label_smoothing=0.01
        )
        return (
            losses * torch.tensor([one.stance_weight * bool(one.stance) for one in batch])
        ).mean()


def fit_stance_head(
    head: StanceHead, readings: Sequence[Reading], examples: Sequence[JudgeExample]
) -> None:
    rng, count = random.Random(0), len(examples)
    steps = [
        order[start : start + BATCH]
        for order in (rng.sample(range(count), count) for _ in range(EPOCHS))
        for start in range(0, count, BATCH)
    ]
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, len(steps))
    for batch in track(steps, "Training the stance head"):
        with fast_precision():
            loss = head.loss([readings[at] for at in batch], [examples[at] for at in batch])
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
