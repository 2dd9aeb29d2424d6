"""What CLKD-IMRD's teacher and students minimize, with the paper's settings."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from rumorwatch_training.methods.layers import gradient_direction
from rumorwatch_training.methods.network import Outputs

CONTRASTIVE_TEMPERATURE = 0.5
CONTRASTIVE_SHARE = 0.5
PGD_STEPS = 3
PGD_RADIUS = 1.0
PGD_STEP_SIZE = 0.4
DISTILLATION_TEMPERATURE = 5.0
DISTILLATION_SHARE = 0.7


def contrastive_loss(features: Tensor, labels: Tensor) -> Tensor:
    """Supervised contrastive loss (Khosla et al., 2020)."""
    unit = functional.normalize(features, dim=1)
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    similarity = ((unit @ unit.T).float() / CONTRASTIVE_TEMPERATURE).masked_fill(itself, -1e4)
    same = (labels[:, None] == labels) & ~itself
    return -((similarity.log_softmax(dim=1) * same).sum(1) / same.sum(1).clamp(min=1)).mean()


def supervised_loss(outputs: Outputs, labels: Tensor, is_contrastive: bool) -> Tensor:
    entropy = functional.cross_entropy(outputs["logits"], labels)
    if not is_contrastive:
        return entropy
    return torch.lerp(entropy, contrastive_loss(outputs["features"], labels), CONTRASTIVE_SHARE)


def adversarial_loss(loss_of: Callable[[Tensor], Tensor], words: Tensor, mask: Tensor) -> Tensor:
    """The loss on the text as it is, plus the loss on its adversarially shifted embeddings."""
    shift = torch.zeros_like(words, requires_grad=True)
    clean = loss = loss_of(words + shift)
    for _ in range(PGD_STEPS):
        slope = gradient_direction(loss, shift, mask)
        shift = (shift.detach() + PGD_STEP_SIZE * slope).renorm(2, 0, PGD_RADIUS).requires_grad_()
        loss = loss_of(words + shift)
    return clean + loss


def student_loss(logits: Tensor, teacher_logits: Tensor, labels: Tensor) -> Tensor:
    soft, target = (
        (each / DISTILLATION_TEMPERATURE).log_softmax(dim=1) for each in (logits, teacher_logits)
    )
    gap = functional.kl_div(soft, target, reduction="batchmean", log_target=True)
    entropy = functional.cross_entropy(logits, labels)
    return torch.lerp(entropy, gap * DISTILLATION_TEMPERATURE**2, DISTILLATION_SHARE)
