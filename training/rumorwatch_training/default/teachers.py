"""A large model of one language, fine-tuned on the labels. Only its logits are kept."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from rumorwatch_training.data.batches import Batch, Batching, Example, batches
from rumorwatch_training.default.encoder import HEAD_GAIN, label_loss
from rumorwatch_training.default.rows import MAX_TRAINING_PIECES
from rumorwatch_training.default.text_features import message_of
from rumorwatch_training.default.weighting import drawn
from rumorwatch_training.device import DEVICE, fast_precision
from rumorwatch_training.fitting.epochs import Schedule, fit
from rumorwatch_training.text_encoder import load_pretrained
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.environment.progress import track
from rumorwatch_workers.inference.classifier.tokenization import IN_TEXT, TokenizedPost

BATCHING = Batching(24, word_dropout=0)
SCHEDULE = Schedule(1, 7e-5, BATCHING, warm_up_steps=40, last_rate=0, is_averaged=False)
FROZEN_LAYERS = 5
MAX_TOKENS = 96
MOST_TAUGHT = 22_000


class Teacher(nn.Module):
    def __init__(self, pretrained: str, pieces: Tokenizer) -> None:
        """`pieces` is the tokenizer that the examples were read with."""
        super().__init__()
        self.model, self._tokenizer = load_pretrained(
            pretrained, attention_probs_dropout_prob=0, hidden_dropout_prob=0
        )
        self._pieces = pieces
        self.model.embeddings.requires_grad_(False)
        self.model.encoder.layer[:FROZEN_LAYERS].requires_grad_(False)
        self.head = nn.Linear(self.model.config.hidden_size, 1)
        nn.init.zeros_(self.head.weight)

    def forward(self, batch: Batch) -> Tensor:
        is_token = batch.kinds == IN_TEXT
        with fast_precision():
            states = self.model(batch.ids, attention_mask=is_token.long()).last_hidden_state
        means = (states.float() * is_token[..., None]).sum(dim=1) / is_token.sum(1, keepdim=True)
        logits: Tensor = self.head(HEAD_GAIN * means)
        return logits[:, 0]

    def fine_tune(
        self, train: Sequence[Example], dev: Sequence[Example], schedule: Schedule, checkpoint: Path
    ) -> None:
        def loss_of(batch: Batch) -> Tensor:
            return label_loss(self(batch), batch)

        @torch.no_grad()
        def dev_loss(_: nn.Module) -> float:
            return float(torch.stack([*map(loss_of, batches(self._rows(dev), BATCHING))]).mean())

        fit(self.to(DEVICE), self._rows(train), loss_of, dev_loss, schedule, checkpoint)

    @torch.no_grad()
    def logits(self, examples: Sequence[Example]) -> Array:
        logits, count = np.zeros(len(examples)), -(-len(examples) // BATCHING.size)
        with fast_precision():  # So that the weights are converted once.
            for batch in track(batches(self._rows(examples), BATCHING), "Teaching", count):
                logits[batch.indices] = self(batch).float().cpu().numpy()
        return logits

    def _rows(self, examples: Sequence[Example]) -> list[Example]:
        """It sees what the student does, and so no dates, hashtag marks or emoji."""
        texts = [
            " ".join(
                "".join(str(self._pieces.id_to_token(id_)) for id_ in sentence)
                for sentence in message_of(example.reading, MAX_TRAINING_PIECES)
            )
            for example in examples
        ]
        spaced = [" ".join(text.replace("▁", " ").split()) for text in texts]
        tokens = self._tokenizer(spaced, truncation=True, max_length=MAX_TOKENS)["input_ids"]
        return [
            replace(example, reading=TokenizedPost(ids=ids, kinds=[IN_TEXT] * len(ids)))
            for example, ids in zip(examples, tokens, strict=True)
        ]


def teacher_logits(
    pretrained: str,
    pieces: Tokenizer,
    examples: Sequence[Example],
    weights: Array,
    dev: Sequence[Example],
    seed: int,
    kept_in: Path,
) -> Array:
    """For a sample of the examples, and NaN for the others. Those without labels weigh 0."""
    if not kept_in.exists():
        rng, logits = random.Random(seed), np.full(len(examples), np.nan)
        teacher, checkpoint = Teacher(pretrained, pieces), kept_in.with_suffix(".pt")
        schedule = SCHEDULE._replace(seed=seed)
        teacher.fine_tune(drawn(examples, weights, rng), dev, schedule, checkpoint)
        chosen = rng.sample(range(len(examples)), min(len(examples), MOST_TAUGHT))
        logits[chosen] = teacher.logits([examples[at] for at in chosen])
        np.save(kept_in, logits)
        checkpoint.unlink()
    return np.asarray(np.load(kept_in))
