"""MSRD's recognizer (Liu, Feng, Pan, Deng and Wang, section 2.2).

DenseNet without its fourth block and global pooling, no recurrent layer, trained with CTC.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rumorwatch_training.ocr.densenet import DENSENET_121, Trunk, TrunkSize
from rumorwatch_training.ocr.line_samples import LineBatch
from rumorwatch_workers.inference.ocr.msrd import LINE_HEIGHT

SIZES = {
    "paper": (DENSENET_121, 256),
    "slim": (TrunkSize(32, 5, (1, 3, 6), (16, 32, 64), 2, (64, 128)), 160),
}
# One frame to a column of 8 pixels could not spell narrow letters such as "ill".
FRAMES_PER_COLUMN = 2
RIVAL_CLASSES = 768
CHOICES = 8
GROUP_SIZE = 32
NEVER = -1e4


class Recognizer(nn.Module):
    def __init__(self, size: str, classes: int) -> None:
        super().__init__()
        trunk, self.width = SIZES[size]
        self.trunk = Trunk(trunk, colours=1, pool_stem=False)
        self.columns = nn.Linear(
            trunk.block_channels(2) * LINE_HEIGHT // 8, FRAMES_PER_COLUMN * self.width, bias=False
        )
        self.frame_norm = nn.LayerNorm(self.width)
        self.classes = nn.Linear(self.width, classes + -classes % GROUP_SIZE)
        self.classes.bias.data[classes:] = NEVER

    def frames(self, lines: Tensor) -> Tensor:
        """(batch, 1, 32, width) to (batch, width / 4, features)."""
        maps = self.trunk(lines)[2]  # (batch, channels, 4, width / 8)
        columns = self.columns(maps.permute(0, 3, 2, 1).flatten(2))
        frames: Tensor = self.frame_norm(columns.reshape(lines.shape[0], -1, self.width))
        return frames

    def forward(self, lines: Tensor) -> tuple[Tensor, Tensor]:
        """Each frame's best classes and their probabilities, both (batch, width / 4, CHOICES).

        The best classes lie in the groups with the highest peaks, so only those are ranked.
        Ranking all of them would take a fifth of the time.
        """
        shares = self.classes(self.frames(lines)).softmax(dim=2).unflatten(2, (GROUP_SIZE, -1))
        count = shares.shape[3]
        groups = shares.amax(dim=2, keepdim=True).topk(min(CHOICES, count), dim=3).indices
        members = groups + count * torch.arange(GROUP_SIZE, device=lines.device)[:, None]
        candidates = shares.gather(3, groups.expand_as(members)).flatten(2)
        probability, best = candidates.topk(CHOICES, dim=2)
        return members.flatten(2).gather(2, best), probability

    def loss(self, batch: LineBatch, guidance: float) -> Tensor:
        """CTC loss for each character, plus `guidance` times a loss at their known places.

        Guidance spares a young network CTC's long search for an alignment. The softmax runs over
        the batch's own classes and their strongest rivals in its least blank frames: the other
        thousands hold next to no probability, and would take as long as the trunk.
        """
        frames = self.frames(batch.ribbons)
        with torch.no_grad():
            flat = frames.flatten(0, 1)
            spoken = (flat @ self.classes.weight[0]).topk(len(flat) // 4, largest=False).indices
            strength = self.classes(flat[spoken]).amax(dim=0).float()
            strength[batch.labels] = strength[0] = torch.inf
            count = int(strength.isinf().sum()) + RIVAL_CLASSES
            chosen = strength.topk(min(len(strength), count + -count % 128)).indices.sort().values
        logits = functional.linear(frames, self.classes.weight[chosen], self.classes.bias[chosen])
        scores = logits.float().log_softmax(dim=2)
        loss = ctc_loss(scores, batch.spans, torch.searchsorted(chosen, batch.labels))
        if guidance and len(batch.anchors):
            ribbon, frame, label = batch.anchors.T.contiguous()
            loss = loss - guidance * scores[ribbon, frame, torch.searchsorted(chosen, label)].mean()
        return loss


def ctc_loss(log_probabilities: Tensor, spans: Tensor, labels: Tensor) -> Tensor:
    """CTC over each line's own classes alone, since torch's cost grows with their number."""
    ribbon, first, frames = spans.T
    steps = torch.arange(int(frames.max()), device=spans.device)
    times = (first[:, None] + steps).clamp(max=log_probabilities.shape[1] - 1)
    classes = functional.pad(labels, (1, 0))  # The blank, then the line's characters.
    picked = log_probabilities[ribbon[:, None, None], times[:, :, None], classes[:, None, :]]
    first_place = (labels[:, :, None] == classes[:, None, :]).byte().argmax(dim=2)
    lengths = labels.count_nonzero(dim=1)
    loss = functional.ctc_loss(
        picked.transpose(0, 1), first_place, frames, lengths, reduction="sum", zero_infinity=True
    )
    # torch's gradient assumes a whole softmax, and holds a term that would then cancel.
    surplus = (picked.exp().sum(dim=2) * (steps < frames[:, None])).sum()
    mean: Tensor = (loss - surplus + surplus.detach()) / lengths.sum()
    return mean
