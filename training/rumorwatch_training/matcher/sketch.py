"""The cheap stand-ins: a vector estimated from a bag of pieces, and pair odds estimated from it."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from rumorwatch_training.device import fast_precision
from rumorwatch_training.export.graphs import export_graph
from rumorwatch_training.matcher.pair_examples import Pair
from rumorwatch_training.matcher.pairs import PairNetwork, fitted
from rumorwatch_workers.environment.progress import track
from rumorwatch_workers.matching.claim_model import ROUGH_GRAPH, SKETCH, ClaimModel
from rumorwatch_workers.matching.encoder import Encoder
from rumorwatch_workers.matching.pair_features import pair_features
from rumorwatch_workers.matching.representation import WIDTH

log = logging.getLogger(__name__)

HIDDEN = 384
EPOCHS, BATCH, LEARNING_RATE, PIECE_LEARNING_RATE = 6, 256, 4e-3, 2e-2
# It must also be nearer to its own passage's vector than to the others of its batch.
CONTRAST, TEMPERATURE = 0.1, 0.05
# Softened odds make it attend to the unlikely pairs, among which the gate decides.
SOFTENING = 2


class SketchNetwork(nn.Module):
    """A deep averaging network (Iyyer et al., 2015) over the encoder's own embeddings."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.rows = torch.from_numpy(encoder.table.rows.astype(np.float32))
        rarity = encoder.importance(np.arange(len(self.rows))) ** 0.5 + 0.05
        self.log_weights = nn.Parameter(torch.from_numpy(np.log(encoder.table.scales * rarity)))
        self.direct = nn.Linear(WIDTH, WIDTH, bias=False)
        self.inner, self.outer = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, WIDTH, bias=False)

    def forward(self, passages: Sequence[Tensor]) -> Tensor:
        pieces, starts = torch.cat([*passages]), torch.tensor([0, *map(len, passages[:-1])])
        weights = self.log_weights[pieces].exp()
        bags = functional.embedding_bag(
            pieces, self.rows, starts.cumsum(0), mode="sum", per_sample_weights=weights
        )
        bags = functional.normalize(bags)
        with fast_precision():
            vectors = self.direct(bags) + self.outer(self.inner(bags).relu())
        return functional.normalize(vectors.float())


class RoughOdds(nn.Module):
    def __init__(self, network: PairNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor) -> Tensor:
        return torch.as_tensor(SOFTENING * self.network(features))


def write_sketch(model: ClaimModel, pairs: Sequence[Pair], out: Path) -> None:
    torch.manual_seed(0)
    texts = dict.fromkeys(text for pair in pairs for text in (pair.post, pair.claim))
    encoded = [*map(model.represent, texts)]
    pieces = [torch.from_numpy(passage.pieces.astype(np.int64)) for passage in encoded]
    targets = functional.normalize(torch.from_numpy(np.array([p.vector for p in encoded])).float())

    network = SketchNetwork(model.encoder)
    layers = [weight for name, weight in network.named_parameters() if name != "log_weights"]
    optimizer = torch.optim.AdamW(layers, fused=True)
    optimizer.add_param_group({"params": [network.log_weights], "weight_decay": 0})
    orders = (torch.randperm(len(pieces)) for _ in range(EPOCHS))
    steps = [batch for order in orders for batch in torch.split(order, BATCH)]
    rates = [LEARNING_RATE, PIECE_LEARNING_RATE]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rates, len(steps), pct_start=0.1)
    for batch in track(steps, "Training the sketch"):
        cosines = network([pieces[at] for at in batch.tolist()]) @ targets[batch].T
        contrast = functional.cross_entropy(cosines / TEMPERATURE, torch.arange(len(batch)))
        optimizer.zero_grad()
        (CONTRAST * contrast - cosines.diag().mean()).backward()
        optimizer.step()
        schedule.step()
    log.info(
        "The last sketches' mean cosine with their vectors: %.3f", cosines.detach().diag().mean()
    )

    tables = {name: getattr(network, name).weight for name in ("direct", "inner", "outer")}
    tables |= {"inner_bias": network.inner.bias, "weights": network.log_weights.exp()}
    save_file({name: table.detach().half() for name, table in tables.items()}, out / SKETCH)


def write_rough_odds(model: ClaimModel, pairs: Sequence[Pair], out: Path) -> None:
    features, odds = [], []
    for pair in track(pairs[::2], "Comparing sketches"):
        claims = [model.represent(pair.claim)]
        values, directions = pair_features(model.encoder, model.sketch(pair.post), claims)
        features.append(values)
        odds.append(model.same_story(model.represent(pair.post), claims))
    examples, targets = (torch.from_numpy(np.concatenate(parts)) for parts in (features, odds))
    network = fitted(examples, (targets / SOFTENING).sigmoid(), torch.ones(len(odds)), directions)
    inputs = {"features": examples[:9]}
    export_graph(RoughOdds(network), inputs, {"features": (0,)}, ["same_story"], out / ROUGH_GRAPH)
