"""Layers that several methods share."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

MASKED = -1e4


class Convolutions(nn.Module):
    """Windows of several widths over words, side by side. Each word keeps its place."""

    def __init__(self, width: int, windows: tuple[int, ...], filters: int) -> None:
        super().__init__()
        self.windows = nn.ModuleList(
            nn.Conv1d(width, filters, size, padding=size // 2) for size in windows
        )

    def forward(self, words: Tensor) -> Tensor:
        """(batch, words, width) to (batch, words, windows * filters)."""
        channels = words.transpose(1, 2)
        maps = [window(channels).narrow(2, 0, words.shape[1]) for window in self.windows]
        return torch.cat(maps, 1).relu().transpose(1, 2)


class Lstm(nn.Module):
    """One layer, one way. The exporter's own translation fixes the length of every second one."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.cell = nn.LSTM(width, units, batch_first=True)

    def forward(self, items: Tensor) -> Tensor:
        """(batch, items, width) to (batch, items, units)."""
        if not torch.onnx.is_in_onnx_export():
            states: Tensor = self.cell(items)[0]
            return states
        units = self.cell.hidden_size
        # torch's gates are input, forget, cell, output. ONNX's are input, output, forget, cell.
        given, recurrent, *biases = (
            torch.cat([weight.chunk(4)[gate] for gate in (0, 3, 1, 2)])[None]
            for weight in self.cell.parameters()
        )
        states = torch.onnx.ops.symbolic(
            "LSTM",
            (items.transpose(0, 1), given, recurrent, torch.cat(biases, dim=1)),
            {"hidden_size": units},
            dtype=items.dtype,
            shape=(items.shape[1], 1, items.shape[0], units),
        )
        return states[:, 0].transpose(0, 1)


class Attention(nn.Module):
    """Multi-head attention with a residual path. It is self-attention when keys are queries."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, queries: Tensor, keys: Tensor, mask: Tensor | None = None) -> Tensor:
        """(batch, queries, width), enhanced by those keys that the mask lets through."""
        weights, values = self._heads(queries, keys, mask)
        attended = (weights @ values).transpose(1, 2).flatten(2)
        enhanced: Tensor = self.norm(queries + self.output(attended))
        return enhanced

    def weights(self, queries: Tensor, keys: Tensor, mask: Tensor | None = None) -> Tensor:
        """(batch, queries, keys), the mean of the heads."""
        return self._heads(queries, keys, mask)[0].mean(dim=1)

    def _heads(self, queries: Tensor, keys: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """Each head's weights and values. On a CPU, torch's fused kernel is slow in bfloat16."""
        query, key, value = (
            part.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in (self.query(queries), *self.key_value(keys).chunk(2, dim=2))
        )
        scores = query / math.sqrt(query.shape[3]) @ key.transpose(2, 3)
        if mask is not None:
            scores = scores + (MASKED * ~mask[:, None, None]).to(scores.dtype)
        return scores.softmax(dim=3), value


class Pool(nn.Module):
    """Additive attention."""

    def __init__(self, width: int, hidden: int = 32) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, hidden), nn.Tanh(), nn.Linear(hidden, 1))

    def forward(self, items: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The weighted mean and its weights. Both are zero where there are no items."""
        weights = self.score(items)[..., 0].masked_fill(~mask, MASKED).softmax(dim=1) * mask
        return (weights[..., None] * items).sum(dim=1), weights


def masked_mean(items: Tensor, mask: Tensor) -> Tensor:
    return (items * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True).clamp(min=1)


def shares(amounts: Tensor) -> Tensor:
    """Along the last axis, summing to 1. Even where all are nought."""
    amounts = amounts.clamp(min=1e-9)  # The exporter would drop so small an addend.
    return amounts / amounts.sum(dim=-1, keepdim=True)


def gradient_direction(loss: Tensor, words: Tensor, mask: Tensor) -> Tensor:
    """For each post, the shift of its words, of length 1, that most raises the loss."""
    (slope,) = torch.autograd.grad(loss, words, retain_graph=True)
    return functional.normalize(slope * mask[..., None], dim=(1, 2))  # type: ignore[arg-type]
