"""The text encoder: the lowest layers of a multilingual MiniLM, fine-tuned on the labels."""

import json
import random
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import cast

import torch
from sklearn.metrics import roc_auc_score
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor, nn
from torch.nn import functional

from rumorwatch_training.data.batches import Batch, Batching, Example, batches
from rumorwatch_training.device import DEVICE, fast_precision
from rumorwatch_training.fitting.epochs import Schedule, fit
from rumorwatch_training.text_encoder import PieceStates, export_encoder, load_pretrained
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.text import content
from rumorwatch_workers.inference.classifier.tokenization import IN_TEXT
from rumorwatch_workers.inference.classifier.words import PADDING, UNKNOWN

PRETRAINED = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LAYERS, FROZEN_LAYERS = 6, 1
SCHEDULE = Schedule(3, 1.5e-4, Batching(24, word_dropout=0), warm_up_steps=60, last_rate=0.2)
# Of its 250,000 pieces, the Latin ones past this rank stay only if the training posts have them.
COMMON_PIECES = 20_000
HEAD_GAIN = 10
# A text with no pieces has the logit TEXT_BIAS.
TEXT_BIAS = -1.0
# Fewer than serving counts, so that short posts teach as much as long ones.
SILENT_PIECES = 10
LABEL_DOUBT = 0.03
# No passage of an ordinary post should read like a rumor either. Being the best of many, it may
# score somewhat higher than its post.
PASSAGE_SHARE, PASSAGE_ALLOWANCE = 0.3, 1.0
FIRST, LAST = 2, 3

_CHINESE = re.compile("▁?[\u3400-\u9fff]+|[\u3000-\u303f\u2000-\u27bf\U0001f300-\U0001faff!-~]")
_WIDE = "[\u3000-\u9fff]"


class Encoder(nn.Module):
    """Gives each piece a logit, from its own sentence alone."""

    def __init__(self, pretrained: str, texts: Iterable[str]) -> None:
        super().__init__()
        # Dropout takes a third of a CPU's time here, and three epochs do not need it.
        self.model, original = load_pretrained(
            pretrained,
            num_hidden_layers=LAYERS,
            attention_probs_dropout_prob=0,
            hidden_dropout_prob=0,
        )
        self.model.float()  # Some are published in half precision, too coarse to train.
        self.tokenizer, kept = _pruned(original.backend_tokenizer, texts)
        vectors = self.model.get_input_embeddings().weight[kept]
        self.model.set_input_embeddings(nn.Embedding.from_pretrained(vectors))  # type: ignore[no-untyped-call]
        self.model.embeddings.requires_grad_(False)
        self.model.encoder.layer[:FROZEN_LAYERS].requires_grad_(False)
        # RoBERTa numbers its positions from past its padding id, and BERT from 0.
        self._first_place = getattr(self.model.embeddings, "padding_idx", -1) + 1
        self.head = nn.Linear(vectors.shape[1], 1, bias=False)
        nn.init.zeros_(self.head.weight)

    def states(self, batch: Batch, apart: Tensor | None = None) -> Tensor:
        """A row holds a post's sentences, each between its marks. None attends to another.

        `apart` is true for each pair of places of which the first must not see the second either.
        """
        ids, places = batch.ids, torch.arange(batch.ids.shape[1], device=DEVICE)
        starts = torch.where((ids == FIRST) | (ids == PADDING), places, 0).cummax(dim=1).values
        sees = starts[:, :, None] == starts[:, None, :]
        sees = sees if apart is None else sees & ~apart
        with fast_precision():
            states = self.model.embeddings(ids, position_ids=places - starts + self._first_place)
            states = self.model.encoder(states, attention_mask=sees[:, None]).last_hidden_state
        return cast(Tensor, states.float())

    def piece_logits(self, states: Tensor) -> Tensor:
        return cast(Tensor, self.head(HEAD_GAIN * states)[..., 0])

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The logits of each post's best passage, and of the whole post without its padding."""
        logits, is_piece = self.piece_logits(self.states(batch)), batch.ids > LAST
        sums, counts = (
            totals[:, None, :] - totals[:, :, None]  # (posts, start, end)
            for values in (logits * is_piece, is_piece)
            for totals in [functional.pad(values.cumsum(dim=1), (1, 0))]
        )
        means = sums / (counts.abs() + SILENT_PIECES)
        best = means.masked_fill(counts <= 0, -torch.inf).amax(dim=(1, 2))
        return best + TEXT_BIAS - PASSAGE_ALLOWANCE, whole_logits(logits, batch)

    def fine_tune(
        self,
        draw: Callable[[random.Random], Sequence[Example]],
        dev: Sequence[Example],
        schedule: Schedule,
        checkpoint: Path,
    ) -> None:
        """`draw` gives an epoch's rows."""

        def loss_of(batch: Batch) -> Tensor:
            best, whole = (label_loss(logits, batch) for logits in self(batch))
            return PASSAGE_SHARE * best + (1 - PASSAGE_SHARE) * whole

        fit(self.to(DEVICE), (), loss_of, partial(_misranked, dev=dev), schedule, checkpoint, draw)

    def direction(self) -> Array:
        """What a piece's state is multiplied by, for its logit."""
        return (HEAD_GAIN * self.head.weight[0]).detach().cpu().numpy()

    def export(self, path: Path) -> None:
        export_encoder(PieceStates(self.model, FIRST, LAST, [-1]), path)


def label_loss(logits: Tensor, batch: Batch) -> Tensor:
    targets = batch.labels * (1 - 2 * LABEL_DOUBT) + LABEL_DOUBT
    return functional.binary_cross_entropy_with_logits(logits, targets)


def whole_logits(piece_logits: Tensor, batch: Batch) -> Tensor:
    in_post = (batch.ids > LAST) & (batch.kinds == IN_TEXT)
    return (piece_logits * in_post).sum(dim=1) / (in_post.sum(dim=1) + SILENT_PIECES) + TEXT_BIAS


@torch.no_grad()
def _misranked(model: nn.Module, dev: Sequence[Example]) -> float:
    """One less the AUC. A loss would stop training when the model grows sure, not worse."""
    pairs = [(batch.labels, model(batch)[1]) for batch in batches(dev, SCHEDULE.batching)]
    labels, logits = (torch.cat(column).cpu() for column in zip(*pairs, strict=True))
    return 1 - float(roc_auc_score(labels, logits))


def _pruned(original: Tokenizer, texts: Iterable[str]) -> tuple[Tokenizer, list[int]]:
    """A tokenizer for Chinese and English alone, and the old id of each of its pieces."""
    pieces = [tuple(entry) for entry in json.loads(original.to_str())["model"]["vocab"]]
    special = [original.get_vocab()[name] for name in ("<pad>", "<unk>", "<s>", "</s>")]
    whole = _tokenizer(pieces, special[UNKNOWN])
    seen = {id_ for text in texts for id_ in whole.encode(content(text)).ids}
    kept = special + [
        id_
        for id_, (piece, _) in enumerate(pieces)
        if id_ not in special
        and content(piece) == piece
        and (
            id_ in seen
            or _CHINESE.fullmatch(piece)
            or (id_ < COMMON_PIECES and piece.lstrip("▁").isascii())
        )
    ]
    # The marks get names that no folded text can spell.
    marks = [(name, 0.0) for name in ("PAD", "UNKNOWN", "FIRST", "LAST")]
    return _tokenizer(marks + [pieces[id_] for id_ in kept[len(marks) :]], UNKNOWN), kept


def _tokenizer(pieces: list[tuple[str, float]], unknown: int) -> Tokenizer:
    """Years give a post's age away, and spaces the data set that it was cleaned for."""
    tokenizer = Tokenizer(models.Unigram(pieces, unknown))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.Replace(Regex(r"\d"), "0"),
            normalizers.Replace(Regex(rf"(?<={_WIDE})\s+|(?<!\s)\s++(?={_WIDE})"), ""),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    return tokenizer
