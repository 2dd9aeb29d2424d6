"""The judge: a pretrained multilingual reranker, whose upper layers learn claims and stances."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from rumorwatch_training.device import fast_precision, without_denormals
from rumorwatch_training.matcher.compression import coarsen, write_piece_table, write_transformer
from rumorwatch_training.matcher.encoder import kept_embeddings
from rumorwatch_training.matcher.judge_examples import JudgeExample
from rumorwatch_training.matcher.stance_head import Reading, StanceHead, fit_stance_head
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.environment.progress import track
from rumorwatch_workers.matching.judge import GRAPH, PIECES, in_post
from rumorwatch_workers.matching.piece_table import PieceTable
from rumorwatch_workers.matching.representation import WIDTH

log = logging.getLogger(__name__)

PRETRAINED = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
FROZEN_LAYERS = 6
# The layers that a stance head reads, and its cues. The first head only steers the layers.
FIRST_HEAD, LAST_HEAD = ((8,), 96), ((3, 6, 9), 160)
BATCH, LEARNING_RATE, HEAD_LEARNING_RATE = 24, 1e-4, 1.5e-3
# Examples are laid end to end in rows of about this many pieces, so that little is padding.
ROW = 160
# The reranker is surer than it should be of this task.
FIRST_SCALE = 0.5
# XLM-RoBERTa numbers the pieces of a text from here.
FIRST_POSITION = 2
LOG_EVERY = 100


class Packed(NamedTuple):
    """Each is (rows, pieces)."""

    pieces: Array
    positions: Tensor
    owners: Tensor
    """The number of each piece's example, or -1 for padding."""
    in_post: Tensor


class JudgeNetwork(nn.Module):
    def __init__(self, pretrained: Any) -> None:
        super().__init__()
        self.embeddings = pretrained.roberta.embeddings
        self.embeddings.word_embeddings = None
        self.layers, self.same = pretrained.roberta.encoder.layer, pretrained.classifier
        self.stance = StanceHead(*FIRST_HEAD)

    def forward(self, embeddings: Tensor, in_post: Tensor) -> Tensor:
        """From one pair's pieces to its log-odds, followed by the logits of its stance."""
        last, states = self._read(embeddings[None], None, None)
        cues = (self.stance.cues(states) * in_post[:, None]).amax(dim=1)
        return torch.cat([self.odds(last[:, 0]), self.stance(last[:, 0], cues)], dim=1)[0]

    def odds(self, firsts: Tensor) -> Tensor:
        return torch.as_tensor(FIRST_SCALE * self.same(firsts[:, None]))

    def read_all(self, table: PieceTable, examples: Sequence[JudgeExample]) -> list[Reading]:
        batch = _packed([example.pieces for example in examples])
        owners, embeddings = batch.owners, torch.from_numpy(table.embeddings(batch.pieces))
        mask = (owners[:, :, None] == owners[:, None])[:, None]
        last, states = self._read(embeddings, batch.positions, mask)
        is_first = (batch.positions == FIRST_POSITION) & (owners >= 0)
        firsts = last[is_first][owners[is_first].argsort()]
        posts = states[batch.in_post][owners[batch.in_post].argsort(stable=True)]
        return [
            *map(Reading, firsts, torch.split(posts, owners[batch.in_post].bincount().tolist()))
        ]

    def _read(
        self, embeddings: Tensor, positions: Tensor | None, mask: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        states = [self.embeddings(inputs_embeds=embeddings, position_ids=positions)]
        for layer in self.layers:
            states.append(layer(states[-1], mask))
        return states[-1], torch.cat([states[at] for at in self.stance.layers], dim=-1)


def write_judge(
    examples: Sequence[JudgeExample], stances: Sequence[JudgeExample], out: Path
) -> None:
    """The layers get one pass over the examples. A new stance head then learns on their states."""
    torch.manual_seed(0)
    pretrained = AutoModelForSequenceClassification.from_pretrained(PRETRAINED)
    embeddings = kept_embeddings(pretrained, AutoTokenizer.from_pretrained(PRETRAINED), out)
    write_piece_table(embeddings, out / PIECES)
    # It stays in evaluation mode: dropout is slow on a CPU, and no example is seen twice.
    network = JudgeNetwork(pretrained).eval()
    # The upper layers learn on the lower ones as they will be shipped.
    coarsen(network.layers[:FROZEN_LAYERS])
    table = PieceTable.read(out / PIECES)
    with without_denormals():
        _fit(network, table, examples)
        coarsen(network.layers[FROZEN_LAYERS:])
        torch.manual_seed(0)
        network.stance = StanceHead(*LAST_HEAD)
        fit_stance_head(network.stance, _readings(network, table, stances), stances)
    pretrained.set_attn_implementation("eager")
    example = {"embeddings": torch.zeros(9, WIDTH), "in_post": torch.zeros(9)}
    write_transformer(network, example, ["logits"], out / GRAPH)


def _fit(network: JudgeNetwork, table: PieceTable, examples: Sequence[JudgeExample]) -> None:
    log.info("%d examples, of %d pieces", len(examples), sum(len(e.pieces) for e in examples))
    network.embeddings.requires_grad_(False)
    network.layers[:FROZEN_LAYERS].requires_grad_(False)
    groups = [
        {"params": [*network.layers[FROZEN_LAYERS:].parameters(), *network.same.parameters()]},
        {"params": [*network.stance.parameters()]},
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    order = random.Random(0).sample(examples, len(examples))
    steps = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        [LEARNING_RATE, HEAD_LEARNING_RATE],
        len(steps),
        pct_start=0.06,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    losses = []
    for batch in track(steps, "Training the judge"):
        with fast_precision():
            readings = network.read_all(table, batch)
            odds = network.odds(torch.stack([reading.first for reading in readings]))
            both = torch.stack([_pair_loss(odds, batch), network.stance.loss(readings, batch)])
        optimizer.zero_grad()
        both.sum().backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        losses.append(both.tolist())
        if len(losses) % LOG_EVERY == 0:
            log.info("Losses: same claim %.3f, stance %.3f", *np.mean(losses[-LOG_EVERY:], axis=0))


def _pair_loss(odds: Tensor, batch: Sequence[JudgeExample]) -> Tensor:
    is_same = torch.tensor([float(bool(example.is_same)) for example in batch])
    is_known = torch.tensor([float(example.is_same is not None) for example in batch])
    return functional.binary_cross_entropy_with_logits(odds[:, 0].float(), is_same, is_known)


@torch.no_grad()
def _readings(
    network: JudgeNetwork, table: PieceTable, examples: Sequence[JudgeExample]
) -> list[Reading]:
    with fast_precision():
        return [
            Reading(first.clone(), states.bfloat16())
            for start in track(range(0, len(examples), BATCH), "Reading stances")
            for first, states in network.read_all(table, examples[start : start + BATCH])
        ]


def _packed(examples: Sequence[Array]) -> Packed:
    """Each goes, longest first, into the row that is emptiest so far."""
    total = sum(map(len, examples))
    rows: list[list[int]] = [[] for _ in range(max(1, total // max(ROW, *map(len, examples))))]
    filled = np.zeros(len(rows), int)
    for number in sorted(range(len(examples)), key=lambda number: -len(examples[number])):
        row = int(filled.argmin())
        rows[row].append(number)
        filled[row] += len(examples[number])
    packed = np.zeros((len(Packed._fields), len(rows), filled.max()), np.int64)
    packed[Packed._fields.index("owners")] = -1
    for row, numbers in enumerate(rows):
        parts = [_numbered(examples[number], number) for number in numbers]
        packed[:, row, : filled[row]] = np.hstack(parts)
    positions, owners, marks = torch.from_numpy(packed[1:])
    return Packed(packed[0], positions, owners, marks.bool())


def _numbered(pieces: Array, owner: int) -> Array:
    """A row for each field of `Packed`."""
    positions = FIRST_POSITION + np.arange(len(pieces))
    return np.array([pieces, positions, np.full(len(pieces), owner), in_post(pieces)], np.int64)
