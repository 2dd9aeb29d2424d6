"""The matcher's encoder: a pretrained one, frozen, and cut down to Chinese and English."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import Tensor, nn

from rumorwatch_training.matcher.compression import write_piece_table, write_transformer
from rumorwatch_training.matcher.lexicon import count_lexicon, rarity
from rumorwatch_training.text_encoder import load_pretrained
from rumorwatch_workers.domain.text import folded
from rumorwatch_workers.matching.disguises import HAN
from rumorwatch_workers.matching.encoder import GRAPH, LEXICON, PIECES, TOKENIZER, without_tag_marks
from rumorwatch_workers.matching.representation import WIDTH
from rumorwatch_workers.matching.terms import readable

PRETRAINED = "ibm-granite/granite-embedding-107m-multilingual"
# The marks get names that no folded text can spell.
MARKS = {"UNKNOWN": "<unk>", "FIRST": "<s>", "LAST": "</s>"}
# Of its 250,000 pieces, the Latin ones past this rank stay only if the training posts have them.
COMMON_PIECES = 30_000

_ALWAYS_KEPT = re.compile(rf"▁?[{HAN}]+|▁?[!-~]|▁|[\u3000-\u303f]")


class FirstState(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, embeddings: Tensor) -> Tensor:
        """From (marks and pieces, width) to (width)."""
        return torch.as_tensor(self.model(inputs_embeds=embeddings[None]).last_hidden_state[0, 0])


def write_encoder(texts: Sequence[str], out: Path) -> None:
    """The texts decide which pieces are kept, and how rare each piece and term is."""
    model, original = load_pretrained(PRETRAINED)
    model.float().set_attn_implementation("eager")
    plain = [without_tag_marks(readable(text)) for text in texts]
    tokenizer = _pruned(original.backend_tokenizer, plain)
    tokenizer.save(str(out / TOKENIZER), pretty=False)

    counts = _posts_with_piece(tokenizer, plain)
    posts = np.array([counts[id_] for id_ in range(tokenizer.get_vocab_size())])
    weights = {"piece_weights": rarity(posts, len(plain))}
    save_file(count_lexicon(texts)._asdict() | weights, out / LEXICON)

    write_piece_table(kept_embeddings(model, original, out), out / PIECES)
    example = {"embeddings": torch.zeros(9, WIDTH)}
    write_transformer(FirstState(model), example, ["vector"], out / GRAPH)


def kept_embeddings(model: Any, original: Any, out: Path) -> Tensor:
    """Of a pretrained model with XLM-RoBERTa's pieces, in the order of the pruned tokenizer."""
    kept, old_ids = Tokenizer.from_file(str(out / TOKENIZER)).get_vocab(), original.get_vocab()
    ids = [old_ids[MARKS.get(piece, piece)] for piece in sorted(kept, key=kept.__getitem__)]
    return torch.as_tensor(model.get_input_embeddings().weight[ids].detach())


def _posts_with_piece(tokenizer: Tokenizer, texts: Sequence[str]) -> Counter[int]:
    return Counter(id_ for text in texts for id_ in set(tokenizer.encode(text).ids))


def _pruned(original: Tokenizer, texts: Sequence[str]) -> Tokenizer:
    pieces = [tuple(entry) for entry in json.loads(original.to_str())["model"]["vocab"]]
    counts = _posts_with_piece(_tokenizer(pieces, original.get_vocab()["<unk>"]), texts)
    kept = [
        (piece, score)
        for id_, (piece, score) in enumerate(pieces)
        if folded(piece) == piece
        and not re.fullmatch("<.+>", piece)
        and (
            id_ in counts
            or _ALWAYS_KEPT.fullmatch(piece)
            or (id_ < COMMON_PIECES and piece.lstrip("▁").isascii())
        )
    ]
    return _tokenizer([(name, 0.0) for name in MARKS] + kept, 0)


def _tokenizer(pieces: list[tuple[str, float]], unknown: int) -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram(pieces, unknown))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    return tokenizer
