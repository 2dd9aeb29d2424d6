"""CLKD-IMRD's network (Xu et al., Findings of EMNLP 2023, section 3.2).

The teacher and its students are all this network. A student is never shown what it must do
without. Words and the 7x7 regions stay apart until the end, so that attention can choose.
"""

import torch
from torch import Tensor, nn

from rumorwatch_training.data.batches import Batch
from rumorwatch_training.methods.clkd_losses import adversarial_loss, supervised_loss
from rumorwatch_training.methods.layers import Attention, Convolutions, Pool
from rumorwatch_training.methods.network import Inputs, Network, Outputs, Shape

EMBEDDING = 64
WINDOWS = (1, 3, 5)
WIDTH = 96
HEADS = 8
DROPOUT = 0.6
NO_CONTRASTIVE, NO_PGD = "no-contrastive", "no-pgd"


class ClkdImrd(Network):
    steps_without_words = 0.3
    trains_in_bfloat16 = True

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.text_cnn, self.comment_cnn = (
            Convolutions(shape.width, WINDOWS, WIDTH // len(WINDOWS)) for _ in range(2)
        )
        self.kinds = nn.Embedding.from_pretrained(torch.zeros(3, WIDTH), freeze=False)  # type: ignore[no-untyped-call]
        self.project = nn.Linear(shape.channels, WIDTH).requires_grad_(False)
        self.text_attention, self.image_attention = Attention(WIDTH, HEADS), Attention(WIDTH, HEADS)
        self.first_round, self.second_round_text, self.second_round_image = (
            Attention(WIDTH, HEADS) for _ in range(3)
        )
        self.word_pool, self.comment_pool = Pool(WIDTH), Pool(WIDTH)
        self.comment_norm = nn.LayerNorm(WIDTH)
        self.dropout = nn.Dropout(DROPOUT)
        self.head = nn.Linear(3 * WIDTH, shape.classes)

    @torch.no_grad()
    def init_from_data(self, regions: Tensor) -> None:
        """Fix the projection to the regions' principal axes, and mute co-attention.

        A few thousand images are too few to learn a projection from: it learns them by heart.
        Muted, co-attention leaves the text as the other posts have taught it, until it earns a say.
        """
        regions = regions.flatten(0, 1)
        _, spread, axes = torch.pca_lowrank(regions, q=min(WIDTH, len(regions)))
        axes = axes.T * len(regions) ** 0.5 / spread.square().mean().sqrt().clamp(min=1e-6)
        self.project.weight.zero_()[: len(axes)] = axes
        self.project.bias.copy_(-self.project.weight @ regions.mean(dim=0))
        for attention in (self.first_round, self.second_round_text):
            attention.output.weight.zero_()
        self.head.weight[:, WIDTH : 2 * WIDTH] = 0

    def forward(self, inputs: Inputs) -> Outputs:
        thread, thread_weights = self._read_comments(inputs)
        outputs = self._fuse(inputs.words, inputs.kinds, thread, self._encode_images(inputs))
        return outputs if thread_weights is None else outputs | {"comment_weights": thread_weights}

    def explained(self, inputs: Inputs) -> Outputs:
        outputs = self.forward(inputs)
        if inputs.regions is not None:
            to_regions = self.second_round_text.weights(outputs["enhanced"], outputs["regions"])
            by_words = outputs["word_weights"][:, None] @ to_regions
            outputs["region_weights"] = by_words.reshape(inputs.regions.shape[:3])
        return outputs

    def loss(self, inputs: Inputs, batch: Batch) -> Tensor:
        """The teacher's."""
        thread, regions = self._read_comments(inputs)[0], self._encode_images(inputs)

        def loss_of(words: Tensor) -> Tensor:
            outputs = self._fuse(words, inputs.kinds, thread, regions)
            return supervised_loss(outputs, batch.labels, self.shape.ablation != NO_CONTRASTIVE)

        if self.shape.ablation == NO_PGD:
            return loss_of(inputs.words)
        return adversarial_loss(loss_of, inputs.words, inputs.kinds > 0)

    def _read_comments(self, inputs: Inputs) -> tuple[Tensor | None, Tensor | None]:
        """One vector a post, and each comment's weight."""
        if inputs.comments is None or (mask := inputs.comment_mask) is None:
            return None, None
        maps = self.comment_cnn(inputs.comments.flatten(0, 1)) * mask.flatten(0, 1)[..., None]
        vectors = self.comment_norm(maps.max(dim=1).values).reshape(mask.shape[0], -1, WIDTH)
        pooled: tuple[Tensor, Tensor] = self.comment_pool(vectors, mask[:, :, 0])
        return pooled

    def _encode_images(self, inputs: Inputs) -> Tensor | None:
        """(batch, images * 49, WIDTH)."""
        if inputs.regions is None:
            return None
        projected = self.dropout(self.project(inputs.regions.flatten(0, 1)))
        seen: Tensor = self.image_attention(projected, projected)
        return seen.reshape(inputs.regions.shape[0], -1, WIDTH)

    def _fuse(
        self, words: Tensor, kinds: Tensor, comments: Tensor | None, regions: Tensor | None
    ) -> Outputs:
        mask = kinds > 0
        text = self.text_cnn(words) + self.kinds(kinds)
        text = self.text_attention(text, text, mask)
        image = absent = torch.zeros_like(text[:, 0])
        outputs = {}
        if regions is not None:
            enhanced = self.first_round(text, regions)
            text = self.second_round_text(enhanced, regions)
            image = self.second_round_image(regions, enhanced, mask).mean(dim=1)
            outputs = {"enhanced": enhanced, "regions": regions}
        pooled, outputs["word_weights"] = self.word_pool(text, mask)
        features = torch.cat([pooled, image, absent if comments is None else comments], dim=1)
        return outputs | {"logits": self.head(self.dropout(features)), "features": features}
