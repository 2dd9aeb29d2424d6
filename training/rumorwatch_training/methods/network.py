"""What the training loop and the exporter need of a method's network."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from rumorwatch_training.data.batches import Batch

Outputs = dict[str, Tensor]
"""`logits` and `features`; when explained, also the weights that a `Prediction` has."""


class Inputs(NamedTuple):
    words: Tensor
    """(batch, words, width)."""
    kinds: Tensor
    """(batch, words). 0 on padding."""
    comments: Tensor | None = None
    """(batch, comments, words, width)."""
    comment_mask: Tensor | None = None
    regions: Tensor | None = None
    """(batch, images, 49, channels)."""

    def wordless(self) -> "Inputs":
        """With one blank word in place of each post's own."""
        return self._replace(words=0 * self.words[:, :1], kinds=self.kinds[:, :1])


class Shape(NamedTuple):
    """What the data decides of a network."""

    width: int
    channels: int
    classes: int
    ablation: str | None = None


class Network(nn.Module):
    steps_without_words = 0.0
    """The share of training steps on posts with comments in which their own words are hidden.

    A network that has learnt its posts by heart would learn nothing more from their comments.
    """
    trains_in_bfloat16 = False
    """Where the processor has it. The weights stay in float32."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape

    def init_from_data(self, regions: Tensor) -> None:
        """Before training, with (samples, 49, channels) from the training images."""

    def forward(self, inputs: Inputs) -> Outputs:
        raise NotImplementedError

    def explained(self, inputs: Inputs) -> Outputs:
        """For one post. Attention is there already, unless the method says otherwise."""
        return self.forward(inputs)

    def loss(self, inputs: Inputs, batch: Batch) -> Tensor:
        return functional.cross_entropy(self(inputs)["logits"], batch.labels)

    def wordless_loss(self, inputs: Inputs, batch: Batch) -> Tensor:
        """The method's whole loss, with the posts judged without their words."""
        return self.loss(inputs.wordless(), batch)

    def training_loss(self, inputs: Inputs, batch: Batch) -> Tensor:
        if inputs.comments is not None and torch.rand(()) < self.steps_without_words:
            return self.wordless_loss(inputs, batch)
        return self.loss(inputs, batch)
