"""Two transformers fit the matcher's 40 MB as coarsely rounded integers in gzipped files."""

import tempfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save
from torch import Tensor, nn

from rumorwatch_training.export.graphs import export_quantized
from rumorwatch_workers.matching.piece_table import PieceTable

# Steps on each side of zero. They leave about 4 bits of an embedding and 5 of a layer's weight.
EMBEDDING_STEPS, WEIGHT_STEPS = 11, 32


def write_piece_table(embeddings: Tensor, path: Path) -> None:
    mean = embeddings.mean(dim=0)
    scales = (embeddings - mean).abs().amax(dim=1) / EMBEDDING_STEPS
    rows = ((embeddings - mean) / scales[:, None]).round().to(torch.int8)
    table = PieceTable(*(np.array(part.detach()) for part in (mean, scales, rows)))
    _write_gzipped(save(table._asdict()), path)


@torch.no_grad()
def coarsen(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Linear):
            step = layer.weight.abs().amax(dim=1, keepdim=True) / WEIGHT_STEPS
            layer.weight.copy_((layer.weight / step).round() * step)


def write_transformer(
    network: nn.Module, example: Mapping[str, Tensor], outputs: Sequence[str], path: Path
) -> None:
    """The first axis of each input is the pieces'."""
    with tempfile.TemporaryDirectory() as drafts:
        draft = Path(drafts, "graph.onnx")
        export_quantized(network, example, dict.fromkeys(example, (0,)), outputs, draft)
        _write_gzipped(draft.read_bytes(), path)


def _write_gzipped(content: bytes, path: Path) -> None:
    # Weights have no repeats, and looking for them makes the file larger.
    packer = zlib.compressobj(9, wbits=31, memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
    path.write_bytes(packer.compress(content) + packer.flush())
