"""CMT-G&A (Wang, Guo and Yu, section 3): rumors, learnt beside the relevance of comments.

The paper judges a post with one comment. Here each such pair gives a vector, and attention pools
a post's pairs.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rumorwatch_training.data.batches import UNLABELLED, Batch
from rumorwatch_training.methods.layers import Attention, Pool, masked_mean
from rumorwatch_training.methods.network import Inputs, Network, Outputs, Shape
from rumorwatch_workers.inference.classifier.tokenization import TEXT_WINDOW

EMBEDDING = 64
HEADS = 2
DROPOUT = 0.5
RELEVANCE_SHARE = 0.4
RELEVANCE_WORDS = 60  # The paper reads no more of any post.
ALONE_SHARE = 0.2
S_TASK, CMT, CMT_G, CMT_A = "s-task", "cmt", "cmt-g", "cmt-a"


class TransformerLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = Attention(width, HEADS)
        self.feed = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, items: Tensor, mask: Tensor) -> Tensor:
        attended = self.attention(items, items, mask)
        encoded: Tensor = self.norm(attended + self.feed(attended))
        return encoded


class Screening(nn.Module):
    """The gate unit plus the attention unit (equations 11 to 15). Ablations lack one or both."""

    def __init__(self, width: int, ablation: str | None) -> None:
        super().__init__()
        self.gate = nn.Linear(width, width) if ablation in (None, CMT_G) else None
        self.attention = TransformerLayer(width) if ablation in (None, CMT_A) else None

    def forward(self, shared: Tensor, mask: Tensor) -> Tensor:
        parts = []
        if self.gate is not None:
            parts.append((self.gate(shared).sigmoid() * shared).tanh())
        if self.attention is not None:
            parts.append(self.attention(shared, mask))
        return torch.stack(parts).sum(dim=0) if parts else shared


class CmtGa(Network):
    steps_without_words = 0.75
    trains_in_bfloat16 = True
    positions: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        width = shape.width
        angles = torch.arange(TEXT_WINDOW)[:, None] / 1e4 ** torch.linspace(0, 1, width // 2)
        self.register_buffer("positions", 0.1 * torch.cat([angles.sin(), angles.cos()], dim=1))
        self.post_encoder, self.comment_encoder = TransformerLayer(width), TransformerLayer(width)
        self.cross_attention = Attention(width, HEADS)
        self.word_pool, self.comment_pool = Pool(width), Pool(width)
        self.dropout = nn.Dropout(DROPOUT)
        self.head = nn.Linear(width, shape.classes)
        self.screening = Screening(width, shape.ablation)
        self.relevance_head = nn.Linear(2 * width, 2)

    def forward(self, inputs: Inputs) -> Outputs:
        return self._judge(inputs, *self._encode(inputs))

    def explained(self, inputs: Inputs) -> Outputs:
        post, comments = self._encode(inputs)
        outputs = self._judge(inputs, post, comments)
        if comments is not None and inputs.comment_mask is not None:
            queries = post.expand(comments.shape[1], -1, -1)
            attention = self.cross_attention.weights(queries, comments[0], inputs.comment_mask[0])
            outputs["comment_word_weights"] = (outputs["word_weights"] @ attention).transpose(0, 1)
        return outputs

    def loss(self, inputs: Inputs, batch: Batch) -> Tensor:
        post, comments = self._encode(inputs)
        rumor = self._rumor_loss(inputs, post, comments, batch)
        if comments is None:
            return rumor
        # So that the graph for posts that have no comments yet is a trained one too.
        rumor = torch.lerp(rumor, self._rumor_loss(inputs, post, None, batch), ALONE_SHARE)
        return self._joint_loss(rumor, inputs, post, comments, batch)

    def wordless_loss(self, inputs: Inputs, batch: Batch) -> Tensor:
        """Only the rumor head goes without the words: relevance to a blank cannot be learnt."""
        post, comments = self._encode(inputs)
        blank = inputs.wordless()
        rumor = self._rumor_loss(blank, self._encode_post(blank), comments, batch)
        return self._joint_loss(rumor, inputs, post, comments, batch)

    def _rumor_loss(
        self, inputs: Inputs, post: Tensor, comments: Tensor | None, batch: Batch
    ) -> Tensor:
        return functional.cross_entropy(self._judge(inputs, post, comments)["logits"], batch.labels)

    def _joint_loss(
        self, rumor: Tensor, inputs: Inputs, post: Tensor, comments: Tensor | None, batch: Batch
    ) -> Tensor:
        if comments is None or inputs.comment_mask is None or batch.relevance is None:
            return rumor
        opening = post[:, :RELEVANCE_WORDS], inputs.kinds[:, :RELEVANCE_WORDS] > 0
        relevance = self._relevance_loss(*opening, comments, inputs.comment_mask, batch.relevance)
        return torch.lerp(rumor, relevance, RELEVANCE_SHARE)

    def _encode_post(self, inputs: Inputs) -> Tensor:
        post: Tensor = self.post_encoder(self._placed(inputs.words), inputs.kinds > 0)
        return post

    def _encode(self, inputs: Inputs) -> tuple[Tensor, Tensor | None]:
        """(batch, words, width), and (batch, comments, words, width)."""
        post = self._encode_post(inputs)
        if inputs.comments is None or inputs.comment_mask is None:
            return post, None
        words, mask = inputs.comments.flatten(0, 1), inputs.comment_mask.flatten(0, 1)
        return post, self.comment_encoder(self._placed(words), mask).reshape(inputs.comments.shape)

    def _placed(self, words: Tensor) -> Tensor:
        return words + self.positions[torch.arange(words.shape[1], device=words.device)]

    def _judge(self, inputs: Inputs, post: Tensor, comments: Tensor | None) -> Outputs:
        """The rumor head reads the shared features unscreened."""
        features, word_weights = self.word_pool(post, inputs.kinds > 0)
        outputs = {"word_weights": word_weights}
        if comments is not None and inputs.comment_mask is not None:
            shared = self._shared(post, comments, inputs.comment_mask)
            pairs = (word_weights[:, None, None] @ shared)[:, :, 0]
            present = inputs.comment_mask[:, :, 0]
            pooled, outputs["comment_weights"] = self.comment_pool(pairs, present)
            features = torch.where(present[:, :1], pooled, features)
        return outputs | {"logits": self.head(self.dropout(features)), "features": features}

    def _shared(self, post: Tensor, comments: Tensor, mask: Tensor) -> Tensor:
        """(batch, comments, post's words, width): the post, as it attends to each comment."""
        queries = post[:, None].expand(-1, comments.shape[1], -1, -1)
        flat = (part.flatten(0, 1) for part in (queries, comments, mask))
        shared: Tensor = self.cross_attention(*flat).reshape(queries.shape)
        return shared

    def _relevance_loss(
        self, post: Tensor, mask: Tensor, comments: Tensor, comment_mask: Tensor, given: Tensor
    ) -> Tensor:
        """Over every comment. One without a label is relevant, but half go to another post."""
        is_present = comment_mask[:, :, 0]
        comments, comment_mask, given = (
            part[is_present] for part in (comments, comment_mask, given)
        )
        swapped = (given == UNLABELLED) & (torch.rand(len(given), device=given.device) < 0.5)
        swapped &= len(post) > 1
        labels = torch.where(given == UNLABELLED, ~swapped, given)
        owners = (is_present.nonzero()[:, 0] + swapped) % len(post)

        shared = self.cross_attention(post.index_select(0, owners), comments, comment_mask)
        screened = masked_mean(self.screening(shared, mask[owners]), mask[owners])
        features = torch.cat([screened, masked_mean(comments, comment_mask)], dim=1)
        return functional.cross_entropy(self.relevance_head(features), labels)
