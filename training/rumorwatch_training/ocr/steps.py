"""The optimizer loop of both OCR networks. Their data is endless, so it counts steps."""

import logging
import random
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from rumorwatch_training.device import (
    DEVICE,
    fast_precision,
    load_checkpoint,
    save_checkpoint,
)
from rumorwatch_workers.environment.progress import track

log = logging.getLogger(__name__)

# Of the hidden weights, and of the others. A trained network is only nudged, but for its classes.
FRESH_RATES, WARM_RATES = (3e-3, 3e-3), (6e-4, 1.5e-3)
WARM_UP_STEPS = 100
DECAY_SHARE = 0.6
CHECKPOINT_STEPS = 250


def run_steps(
    network: nn.Module,
    loss_at: Callable[[int, random.Random], Tensor],
    steps: int,
    checkpoint: Path,
    seed: int,
    is_warm: bool = False,
) -> None:
    """Train in place, from the checkpoint if there is one. Each step has its own seed."""
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.train(layer.weight.requires_grad)
    # Muon takes the hidden weights, each viewed as a matrix; AdamW takes the ends and the norms.
    hidden: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in network.named_parameters():
        is_hidden = weight.ndim > 1 and not name.startswith(("classes", "trunk.conv0"))
        if weight.requires_grad:
            (hidden if is_hidden else others).append(weight)
    matrices = [_as_matrix(weight.detach()) for weight in hidden]
    optimizers = [
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0.01, fused=True),
    ]
    done, running = 0, 0.0
    if state := load_checkpoint(checkpoint):
        network.load_state_dict(state["network"])
        for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        done = state["step"]

    for step in track(range(done + 1, steps + 1), "Training"):
        network.zero_grad()
        with fast_precision():
            loss = loss_at(step, random.Random(f"{seed} {step}"))
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 5, error_if_nonfinite=True)
        for matrix, viewed in zip(matrices, hidden, strict=True):
            assert viewed.grad is not None
            matrix.grad = _as_matrix(viewed.grad)
        limits = min(1, step / WARM_UP_STEPS, (steps + 1 - step) / (DECAY_SHARE * steps))
        for optimizer, rate in zip(optimizers, WARM_RATES if is_warm else FRESH_RATES, strict=True):
            optimizer.param_groups[0]["lr"] = rate * limits
            optimizer.step()
        running += loss.item()
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            log.info("step %d of %d: loss %.3f", step, steps, running / (step - done))
            done, running = step, 0.0
            saved = [optimizer.state_dict() for optimizer in optimizers]
            state = {"network": network.state_dict(), "optimizers": saved, "step": step}
            save_checkpoint(state, checkpoint)


def _as_matrix(weight: Tensor) -> Tensor:
    """A view: kernels are stored channels last."""
    return weight.permute(0, 2, 3, 1).flatten(1) if weight.ndim == 4 else weight
