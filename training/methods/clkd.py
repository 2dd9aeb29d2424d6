"""CLKD-IMRD's network (Xu et al., Findings of EMNLP 2023, section 3.2).

The teacher and its students are all this network. A student is never shown what it must do
without. Words and the 7x7 regions stay apart until the end, so that attention can choose.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

EMBEDDING = 64
WINDOWS = (1, 3, 5)
WIDTH = 96
HEADS = 8
REGION_CHANNELS = 2048
DROPOUT = 0.6
MASKED = -1e4


class Fused(NamedTuple):
    logits: Tensor
    features: Tensor
    word_weights: Tensor
    enhanced_words: Tensor
    """After the first round of co-attention."""


class TextCnn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.windows = nn.ModuleList(
            nn.Conv1d(EMBEDDING, WIDTH // len(WINDOWS), size, padding=size // 2) for size in WINDOWS
        )

    def forward(self, words: Tensor) -> Tensor:
        """(batch, words, EMBEDDING) to (batch, words, WIDTH)."""
        channels = words.transpose(1, 2)
        return torch.cat([window(channels) for window in self.windows], 1).relu().transpose(1, 2)


class Attention(nn.Module):
    """Multi-head attention with a residual path. It is self-attention when keys are queries."""

    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key_value = nn.Linear(WIDTH, 2 * WIDTH)
        self.output = nn.Linear(WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, queries: Tensor, keys: Tensor, mask: Tensor | None = None) -> Tensor:
        """(batch, queries, WIDTH), enhanced by those keys that the mask lets through."""
        visible = None if mask is None else mask[:, None, None]
        attended = functional.scaled_dot_product_attention(*self._heads(queries, keys), visible)
        enhanced: Tensor = self.norm(queries + self.output(attended.transpose(1, 2).flatten(2)))
        return enhanced

    def weights(self, queries: Tensor, keys: Tensor) -> Tensor:
        """(batch, queries, keys), the mean of the heads."""
        query, key, _ = self._heads(queries, keys)
        scores = query @ key.transpose(2, 3) / math.sqrt(WIDTH // HEADS)
        return scores.softmax(dim=3).mean(dim=1)

    def _heads(self, queries: Tensor, keys: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        query, key, value = (
            part.unflatten(2, (HEADS, -1)).transpose(1, 2)
            for part in (self.query(queries), *self.key_value(keys).chunk(2, dim=2))
        )
        return query, key, value


class Pool(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(WIDTH, 32), nn.Tanh(), nn.Linear(32, 1))

    def forward(self, items: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The weighted mean and its weights. Both are zero where there are no items."""
        weights = self.score(items)[..., 0].masked_fill(~mask, MASKED).softmax(dim=1) * mask
        return (weights[..., None] * items).sum(dim=1), weights


class ClkdImrd(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.text_cnn, self.comment_cnn = TextCnn(), TextCnn()
        self.kinds = nn.Embedding.from_pretrained(torch.zeros(3, WIDTH), freeze=False)  # type: ignore[no-untyped-call]
        self.project = nn.Linear(REGION_CHANNELS, WIDTH).requires_grad_(False)
        self.text_attention, self.image_attention = Attention(), Attention()
        self.first_round = Attention()
        self.second_round_text, self.second_round_image = Attention(), Attention()
        self.word_pool, self.comment_pool = Pool(), Pool()
        self.comment_norm = nn.LayerNorm(WIDTH)
        self.dropout = nn.Dropout(DROPOUT)
        self.head = nn.Linear(3 * WIDTH, 2)

    @torch.no_grad()
    def start_image_path(self, regions: Tensor) -> None:
        """Fix the projection to the principal axes of (samples, channels), and mute co-attention.

        A few thousand images are too few to learn a projection from: it learns them by heart.
        Muted, co-attention leaves the text as the other posts have taught it, until it earns a say.
        """
        _, spread, axes = torch.pca_lowrank(regions, q=min(WIDTH, len(regions)))
        axes = axes.T * len(regions) ** 0.5 / spread.square().mean().sqrt().clamp(min=1e-6)
        self.project.weight.zero_()[: len(axes)] = axes
        self.project.bias.copy_(-self.project.weight @ regions.mean(dim=0))
        for attention in (self.first_round, self.second_round_text):
            attention.output.weight.zero_()
        self.head.weight[:, WIDTH : 2 * WIDTH] = 0

    def read_comments(self, comments: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, comments, words, EMBEDDING) to one vector a post, and each comment's weight."""
        maps = self.comment_cnn(comments.flatten(0, 1)) * mask.flatten(0, 1)[..., None]
        vectors = self.comment_norm(maps.max(dim=1).values).reshape(len(mask), -1, WIDTH)
        pooled: tuple[Tensor, Tensor] = self.comment_pool(vectors, mask[:, :, 0])
        return pooled

    def see_images(self, regions: Tensor) -> Tensor:
        """(batch, images, 49, channels) to (batch, images * 49, WIDTH)."""
        projected = self.dropout(self.project(regions.flatten(0, 1)))
        seen: Tensor = self.image_attention(projected, projected)
        return seen.reshape(len(regions), -1, WIDTH)

    def fuse(
        self, words: Tensor, kinds: Tensor, comments: Tensor | None, regions: Tensor | None
    ) -> Fused:
        """`comments` and `regions` come from the two methods above. `kinds` is 0 on padding."""
        mask = kinds > 0
        text = self.text_cnn(words) + self.kinds(kinds)
        text = self.text_attention(text, text, mask)
        enhanced = text
        image = absent = torch.zeros_like(text[:, 0])
        if regions is not None:
            enhanced = self.first_round(text, regions)
            text = self.second_round_text(enhanced, regions)
            image = self.second_round_image(regions, enhanced, mask).mean(dim=1)
        pooled, word_weights = self.word_pool(text, mask)
        features = torch.cat([pooled, image, absent if comments is None else comments], dim=1)
        return Fused(self.head(self.dropout(features)), features, word_weights, enhanced)

    def forward(
        self,
        words: Tensor,
        kinds: Tensor,
        comments: Tensor | None = None,
        comment_mask: Tensor | None = None,
        regions: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        """A bundle's graph: the score, then the weights of words, comments and regions."""
        thread = thread_weights = seen = None
        if comments is not None and comment_mask is not None:
            thread, thread_weights = self.read_comments(comments, comment_mask)
        if regions is not None:
            seen = self.see_images(regions)
        fused = self.fuse(words, kinds, thread, seen)
        outputs = [fused.logits.softmax(dim=1)[:, 1], fused.word_weights]
        if thread_weights is not None:
            outputs.append(thread_weights)
        if regions is not None and seen is not None:
            word_to_region = self.second_round_text.weights(fused.enhanced_words, seen)
            outputs.append(
                (fused.word_weights[:, None] @ word_to_region).reshape(regions.shape[:3])
            )
        return tuple(outputs)
