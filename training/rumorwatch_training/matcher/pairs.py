"""The pair decision: a small network over what a post and a claim have in common."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rumorwatch_training.export.graphs import export_graph
from rumorwatch_training.matcher.pair_examples import Pair
from rumorwatch_workers.environment.progress import track
from rumorwatch_workers.matching.claim_model import PAIR_GRAPH, ClaimModel
from rumorwatch_workers.matching.pair_features import pair_features

MEMBERS, HIDDEN = 4, 16
STEPS, BATCH, LEARNING_RATE, DECAY = 3000, 512, 0.02, 1e-4
NEAR_MISSES = ("edited", "written")
STORY_IMPORTANCE = {"edited": 0.3, "fact_checks": 2.0, "ordinary": 1.5, "notes": 1.3}
# A few hundred written claims make a quarter of all pairs.
WRITTEN_SHARE = 0.3
VETO_BELOW, VETO_GAIN = 0.4, 8


class PairNetwork(nn.Module):
    """The mean of a few networks. None can count agreement against a pair, or conflict for it."""

    def __init__(self, examples: Tensor, directions: Sequence[int]) -> None:
        super().__init__()
        self.mean = nn.Buffer(examples.mean(dim=0))
        self.spread = nn.Buffer(examples.std(dim=0) + 1e-3)
        self.directions = nn.Buffer(torch.tensor(directions, dtype=torch.float32))
        self.inner = nn.Linear(len(directions), MEMBERS * HIDDEN)
        self.outer = nn.Parameter(torch.rand(MEMBERS, HIDDEN) / 2)
        self.offsets = nn.Parameter(torch.zeros(MEMBERS))

    def members(self, features: Tensor) -> Tensor:
        hidden = self.inner((features - self.mean) / self.spread).tanh()
        return torch.as_tensor(
            (hidden.unflatten(1, self.outer.shape) * self.outer).sum(dim=2) + self.offsets
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.members(features).mean(dim=1)

    @torch.no_grad()
    def keep_directions(self) -> None:
        self.inner.weight.masked_fill_(self.inner.weight * self.directions < 0, 0)
        self.outer.clamp_(min=0)


class PairDecision(nn.Module):
    """One network finds the claim's story, and another vetoes a near miss, such as a swapped name.

    A single network that learns both becomes too strict with loose retellings.
    """

    def __init__(self, story: PairNetwork, veto: PairNetwork) -> None:
        super().__init__()
        self.story, self.veto = story, veto

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        odds, doubt = self.story(features), (VETO_BELOW - self.veto(features)).relu()
        return odds - VETO_GAIN * doubt, odds


def write_pairs(model: ClaimModel, pairs: Sequence[Pair], out: Path) -> None:
    described = [
        pair_features(model.encoder, model.represent(pair.post), [model.represent(pair.claim)])
        for pair in track(pairs, "Comparing pairs")
    ]
    features = torch.from_numpy(np.concatenate([values for values, _ in described]))
    is_same = torch.tensor([pair.is_same for pair in pairs])
    is_near_miss = ~is_same & torch.tensor([pair.source in NEAR_MISSES for pair in pairs])
    importance = torch.tensor([STORY_IMPORTANCE.get(pair.source, 1.0) for pair in pairs])
    thinned = torch.tensor([WRITTEN_SHARE if pair.source == "written" else 1 for pair in pairs])
    story, veto = (
        fitted(features, is_same.float(), thinned * chances, described[0][1])
        for chances in (importance * ~is_near_miss, is_same | is_near_miss)
    )
    inputs, outputs = {"features": features[:9]}, ["same_claim", "same_story"]
    export_graph(PairDecision(story, veto), inputs, {"features": (0,)}, outputs, out / PAIR_GRAPH)


def fitted(
    features: Tensor, targets: Tensor, chances: Tensor, directions: Sequence[int]
) -> PairNetwork:
    """The targets are probabilities. Each pair is drawn in proportion to its chance."""
    torch.manual_seed(0)
    network, labels = (
        PairNetwork(features, directions),
        targets[:, None].expand(-1, MEMBERS),
    )
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, STEPS)
    for batch in torch.multinomial(chances, STEPS * BATCH, replacement=True).view(STEPS, BATCH):
        logits = network.members(features[batch])
        loss = functional.binary_cross_entropy_with_logits(logits, labels[batch])
        size = network.inner.weight.square().sum() + network.outer.square().sum()
        optimizer.zero_grad()
        (loss + DECAY * size / MEMBERS).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
        network.keep_directions()
    return network
