"""What the training loop and the exporter need of a method's network."""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from training.batches import Batch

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

    def without_words(self) -> "Inputs":
        """A network that has learnt its posts by heart would learn nothing from their comments."""
        return self._replace(words=0 * self.words[:, :1], kinds=self.kinds[:, :1])


class Shape(NamedTuple):
    """What the data decides of a network."""

    width: int
    channels: int
    classes: int
    ablation: str | None = None


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape

    def look_at(self, regions: Tensor) -> None:
        """Before training, with (samples, 49, channels) from the training images."""

    def forward(self, inputs: Inputs) -> Outputs:
        raise NotImplementedError

    def explained(self, inputs: Inputs) -> Outputs:
        """For one post. Attention is there already, unless the method says otherwise."""
        return self.forward(inputs)

    def loss(self, inputs: Inputs, batch: Batch) -> Tensor:
        return functional.cross_entropy(self(inputs)["logits"], batch.labels)
