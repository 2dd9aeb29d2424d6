"""Distils the fine-tuned encoder into the smaller one that is served."""

import random
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from rumorwatch_training.data.batches import Batch, Batching, Example, batches
from rumorwatch_training.default.encoder import LAST, Encoder, whole_logits
from rumorwatch_training.fitting.epochs import Schedule, fit
from rumorwatch_workers.inference.classifier.words import PADDING

KEPT_LAYERS = (0, 1, 3, 5)
KEPT_UNITS = 0.25
"""The share of each feed-forward block."""
SCHEDULE = Schedule(
    3, 6e-4, Batching(24, word_dropout=0), warm_up_steps=100, last_rate=0, is_averaged=False
)
# Beside the squared error of a piece's logit. At 1, a post's logit ends midway between the two.
TEACHER_SAY = 1.0
# Retraining and the head that finds denials read the states, so those must carry over too.
STATE_SAY = 30.0


def distilled(
    encoder: Encoder,
    draw: Callable[[random.Random], Sequence[Example]],
    dev: Sequence[Example],
    schedule: Schedule,
    checkpoint: Path,
) -> Encoder:
    """`draw` gives an epoch's rows. Their labels are not used."""
    student = _pruned(encoder, dev)

    @torch.no_grad()
    def dev_loss(_: nn.Module) -> float:
        losses = [_loss(encoder, student, batch) for batch in batches(dev, schedule.batching)]
        return float(torch.stack(losses).mean())

    fit(student, (), partial(_loss, encoder, student), dev_loss, schedule, checkpoint, draw)
    return student


def _loss(encoder: Encoder, student: Encoder, batch: Batch) -> Tensor:
    """The encoder reads a claim apart from its padding, so the student learns to part them."""
    is_piece = batch.ids > LAST
    with torch.no_grad():
        differ = batch.kinds[:, :, None] != batch.kinds[:, None, :]
        wanted = encoder.states(batch, apart=differ & is_piece[:, None, :])
        wanted_logits = encoder.piece_logits(wanted)
    states = student.states(batch)
    logits = student.piece_logits(states)
    errors = (logits - wanted_logits) ** 2 + STATE_SAY * ((states - wanted) ** 2).mean(dim=2)
    assert batch.teacher_logits is not None
    is_taught = ~batch.teacher_logits.isnan()
    gaps = (whole_logits(logits, batch) - batch.teacher_logits.nan_to_num()) * is_taught
    return errors[is_piece].mean() + TEACHER_SAY * (gaps**2).mean()


@torch.no_grad()
def _pruned(encoder: Encoder, rows: Sequence[Example]) -> Encoder:
    """It keeps the feed-forward units that do most for these rows."""
    student = deepcopy(encoder)
    layers = [student.model.encoder.layer[at] for at in KEPT_LAYERS]
    activity: dict[nn.Module, Tensor] = {}

    def note(block: nn.Module, _: object, output: Tensor) -> None:
        squares = (output[batch.ids != PADDING].float() ** 2).sum(dim=0)
        activity[block] = activity.get(block, 0) + squares

    hooks = [layer.intermediate.register_forward_hook(note) for layer in layers]
    for batch in batches(rows[::4], SCHEDULE.batching):
        student.states(batch)
    for layer, hook in zip(layers, hooks, strict=True):
        hook.remove()
        inner, outer = layer.intermediate.dense, layer.output.dense
        effect = activity[layer.intermediate] * (outer.weight**2).sum(dim=0)
        kept = effect.topk(round(KEPT_UNITS * len(effect))).indices
        inner.weight, inner.bias = nn.Parameter(inner.weight[kept]), nn.Parameter(inner.bias[kept])
        outer.weight = nn.Parameter(outer.weight[:, kept].contiguous())
    student.model.encoder.layer = nn.ModuleList(layers).requires_grad_(True)
    return student
