"""The classifiers' training loop: seeded, resumable, and stopped early on the dev split."""

import logging
import random
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from rumorwatch_training.data.batches import Batch, Batching, Example, batches
from rumorwatch_training.device import load_checkpoint, save_checkpoint, without_denormals
from rumorwatch_workers.environment.progress import track

log = logging.getLogger(__name__)


class Schedule(NamedTuple):
    epochs: int
    learning_rate: float
    batching: Batching = Batching()
    patience: int = 3
    weight_decay: float = 0.0
    warm_up_steps: int = 1
    vector_rate: float | None = None
    """For word vectors, each of which is seldom seen. None: the learning rate."""
    seed: int = 0
    last_rate: float = 1.0
    """The share of the learning rate that is left at the end, after falling evenly."""
    is_averaged: bool = True
    """Otherwise an epoch ends with its last step's weights."""


@without_denormals()
def fit(
    model: nn.Module,
    examples: Sequence[Example],
    loss_of: Callable[[Batch], Tensor],
    dev_loss_of: Callable[[nn.Module], float],
    schedule: Schedule,
    checkpoint: Path,
    draw: Callable[[random.Random], Sequence[Example]] | None = None,
) -> None:
    """Leave the model with the weights of its best epoch, averaged over that epoch's steps.

    With `draw`, each epoch goes through what it gives, in place of the examples.
    """
    named = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    trainable, vectors = list(named.values()), [named.pop("vectors")] if "vectors" in named else []
    rates = schedule.learning_rate, schedule.vector_rate or schedule.learning_rate
    groups = [{"params": list(named.values())}, {"params": vectors}]
    optimizer = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
    state = load_checkpoint(checkpoint) or {"dev_losses": []}
    losses: list[float] = state["dev_losses"]
    if losses:
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])

    while len(losses) < schedule.epochs and not _has_stalled(losses, schedule.patience):
        rng = random.Random(f"{schedule.seed} {len(losses)}")
        torch.manual_seed(rng.getrandbits(32))
        average = AveragedModel(model.train())
        title = f"{checkpoint.stem}, epoch {len(losses) + 1}"
        drawn = draw(rng) if draw else examples
        count = -(-len(drawn) // schedule.batching.size)
        for step, batch in enumerate(track(batches(drawn, schedule.batching, rng), title, count)):
            done = len(losses) * count + step
            warmth = min(1, (done + 1) / schedule.warm_up_steps)
            warmth *= 1 - (1 - schedule.last_rate) * min(1, done / (schedule.epochs * count))
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = warmth * rate
            optimizer.zero_grad()
            loss_of(batch).backward(inputs=trainable)  # type: ignore[no-untyped-call]
            optimizer.step()
            if schedule.is_averaged and step % (1 + count // 12) == 0:
                average.update_parameters(model)
        ended = average.module if schedule.is_averaged else model
        losses.append(dev_loss_of(ended.eval()))
        log.info("%s: dev loss %.4f", title, losses[-1])
        if losses[-1] == min(losses):
            state["best"] = deepcopy(ended.state_dict())
        state |= {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
        save_checkpoint(state, checkpoint)
    model.load_state_dict(state["best"])
    model.eval()


def _has_stalled(losses: list[float], patience: int) -> bool:
    return bool(losses) and len(losses) - 1 - losses.index(min(losses)) >= patience
