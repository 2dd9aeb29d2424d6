"""A method's network together with its word vectors, which a bundle keeps apart."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn

from rumorwatch_training.data.batches import Batch, Batching, Example, batches
from rumorwatch_training.device import DEVICE, fast_precision
from rumorwatch_training.methods.network import Inputs, Network
from rumorwatch_workers.domain.model_card import Modalities
from rumorwatch_workers.inference.classifier.words import PADDING

EVERYTHING = Modalities(image=True, comments=True)


class Learner(nn.Module):
    def __init__(self, network: Network, vectors: Tensor | None) -> None:
        """Without vectors, batches bring a text encoder's states."""
        super().__init__()
        self.network = network
        self.vectors = None if vectors is None else nn.Parameter(vectors.clone())

    def inputs(self, batch: Batch, modalities: Modalities = EVERYTHING) -> Inputs:
        words = self._embedded(batch.ids) if batch.states is None else batch.states
        regions = batch.regions if modalities.image else None
        if not modalities.comments or batch.comments is None:
            return Inputs(words, batch.kinds, regions=regions)
        comments = self._embedded(batch.comments)
        return Inputs(words, batch.kinds, comments, batch.comments != PADDING, regions)

    def _embedded(self, ids: Tensor) -> Tensor:
        assert self.vectors is not None
        return nn.functional.embedding(ids, self.vectors, padding_idx=PADDING)

    def loss(self, batch: Batch) -> Tensor:
        with self.training_precision():
            return self.network.training_loss(self.inputs(batch), batch)

    def training_precision(self) -> AbstractContextManager[object]:
        return fast_precision() if self.network.trains_in_bfloat16 else nullcontext()

    def forward(self, batch: Batch, modalities: Modalities = EVERYTHING) -> Tensor:
        logits: Tensor = self.network(self.inputs(batch, modalities))["logits"]
        return logits


@torch.no_grad()
def logits_of(
    model: nn.Module, examples: Sequence[Example], modalities: Modalities = EVERYTHING
) -> Tensor:
    parts = [(batch.indices, model(batch, modalities)) for batch in batches(examples, Batching())]
    order = torch.tensor([at for indices, _ in parts for at in indices], device=DEVICE).argsort()
    return torch.cat([logits for _, logits in parts])[order]


def dev_loss(
    model: nn.Module, dev: Sequence[Example], modalities: Modalities = EVERYTHING
) -> float:
    """The Brier score. Cross-entropy would stop training for a few confident mistakes."""
    assert isinstance(model, Learner)
    with model.training_precision():
        beliefs = logits_of(model, dev, modalities).float().softmax(dim=1)
    beliefs[range(len(dev)), [example.label for example in dev]] -= 1
    return float(beliefs.square().sum(dim=1).mean())
