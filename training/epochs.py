"""The classifiers' training loop: seeded, resumable, and stopped early on the dev split."""

import logging
import random
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from training.batches import BATCH_SIZE, Batch, Example, batches
from training.device import load_checkpoint, save_checkpoint
from workers.progress import track

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    seed: int
    patience: int = 2


def fit(
    model: nn.Module,
    examples: Sequence[Example],
    loss_of: Callable[[Batch], Tensor],
    dev_loss_of: Callable[[nn.Module], float],
    schedule: Schedule,
    checkpoint: Path,
) -> None:
    """Leave the model with the weights of its best epoch, each averaged over that epoch's steps."""
    torch.set_flush_denormal(True)  # Saturated attention is full of them, and they are slow.
    trainable = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.Adam(trainable, schedule.learning_rate, fused=True)
    state = load_checkpoint(checkpoint) or {"dev_losses": []}
    losses: list[float] = state["dev_losses"]
    if losses:
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])

    while len(losses) < schedule.epochs and not _has_stalled(losses, schedule.patience):
        dice = random.Random(f"{schedule.seed} {len(losses)}")
        torch.manual_seed(dice.getrandbits(32))
        average = AveragedModel(model.train())
        title = f"{checkpoint.stem}, epoch {len(losses) + 1}"
        steps = track(batches(examples, dice), title, -(-len(examples) // BATCH_SIZE))
        for step, batch in enumerate(steps):
            optimizer.zero_grad()
            loss_of(batch).backward(inputs=trainable)  # type: ignore[no-untyped-call]
            optimizer.step()
            if step % 8 == 0 or len(examples) < 50 * BATCH_SIZE:
                average.update_parameters(model)
        losses.append(dev_loss_of(average.module.eval()))
        log.info("%s: dev loss %.4f", title, losses[-1])
        if losses[-1] == min(losses):
            state["best"] = deepcopy(average.module.state_dict())
        state |= {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
        save_checkpoint(state, checkpoint)
    model.load_state_dict(state["best"])
    model.eval()


def _has_stalled(losses: list[float], patience: int) -> bool:
    return bool(losses) and len(losses) - 1 - losses.index(min(losses)) >= patience
