"""What the teacher and the students minimize, with the paper's settings."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.batches import Batch
from training.clkd.network import ClkdImrd
from workers.scoring.bundle import Sight
from workers.scoring.words import PADDING

CONTRASTIVE_TEMPERATURE = 0.5
CONTRASTIVE_SHARE = 0.5
PGD_STEPS = 3
PGD_RADIUS = 1.0
PGD_STEP_SIZE = 0.4
DISTILLATION_TEMPERATURE = 5.0
DISTILLATION_SHARE = 0.7


class Learner(nn.Module):
    """The network with its word vectors, which a bundle keeps once for all its graphs."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.embedding = nn.Embedding(*vectors.shape, padding_idx=PADDING, _weight=vectors)  # type: ignore[misc]
        self.network = ClkdImrd()

    def context(self, batch: Batch, sight: Sight) -> tuple[Tensor | None, Tensor | None]:
        comments = regions = None
        if sight.comments and batch.comments is not None:
            mask = batch.comments != PADDING
            comments = self.network.read_comments(self.embedding(batch.comments), mask)[0]
        if sight.image and batch.regions is not None:
            regions = self.network.see_images(batch.regions)
        return comments, regions

    def forward(self, batch: Batch, sight: Sight) -> Tensor:
        words = self.embedding(batch.words)
        return self.network.fuse(words, batch.kinds, *self.context(batch, sight)).logits


def contrastive_loss(features: Tensor, labels: Tensor) -> Tensor:
    """Supervised contrastive loss (Khosla et al., 2020)."""
    unit = functional.normalize(features, dim=1)
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    similarity = (unit @ unit.T / CONTRASTIVE_TEMPERATURE).masked_fill(itself, -1e4)
    same = (labels[:, None] == labels) & ~itself
    return -((similarity.log_softmax(dim=1) * same).sum(1) / same.sum(1).clamp(min=1)).mean()


def teacher_loss(learner: Learner, batch: Batch) -> Tensor:
    """The loss on the text as it is, plus the loss on its adversarially shifted embeddings."""
    words = learner.embedding(batch.words)
    context = learner.context(batch, Sight(image=True, comments=True))

    def loss_with(shift: Tensor) -> Tensor:
        fused = learner.network.fuse(words + shift, batch.kinds, *context)
        entropy = functional.cross_entropy(fused.logits, batch.labels)
        return torch.lerp(
            entropy, contrastive_loss(fused.features, batch.labels), CONTRASTIVE_SHARE
        )

    shift = torch.zeros_like(words, requires_grad=True)
    clean = loss = loss_with(shift)
    for _ in range(PGD_STEPS):
        (slope,) = torch.autograd.grad(loss, shift, retain_graph=True)
        slope = functional.normalize(slope * (batch.kinds > 0)[..., None], dim=(1, 2))  # type: ignore[arg-type]
        shift = (shift.detach() + PGD_STEP_SIZE * slope).renorm(2, 0, PGD_RADIUS).requires_grad_()
        loss = loss_with(shift)
    return clean + loss


def student_loss(logits: Tensor, teacher_logits: Tensor, labels: Tensor) -> Tensor:
    soft, target = (
        (each / DISTILLATION_TEMPERATURE).log_softmax(dim=1) for each in (logits, teacher_logits)
    )
    gap = functional.kl_div(soft, target, reduction="batchmean", log_target=True)
    entropy = functional.cross_entropy(logits, labels)
    return torch.lerp(entropy, gap * DISTILLATION_TEMPERATURE**2, DISTILLATION_SHARE)
