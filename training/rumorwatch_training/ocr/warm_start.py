"""Loads an exported graph back into its torch network, so that training can go on from it."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import onnx
import opencc
import torch
from torch import Tensor, nn

from rumorwatch_workers.domain.errors import SetupError

# How far a new character's logit starts below that of the character whose row it takes.
NEWCOMER_HANDICAP = 1.0
# The size at which training leaves a kernel's weights. A folded one may have any, and the
# optimizer's steps are of a fixed size.
KERNEL_RMS = 0.12

Weights = dict[str, Tensor]


@torch.no_grad()
def start_from(network: nn.Module, path: Path, sample: Tensor, alphabet: str | None = None) -> None:
    """Make the network compute what the graph does. `sample` is a typical batch of its input.

    A recognizer takes its new `alphabet`, which may differ from the graph's.
    """
    try:
        model = onnx.load(path)
    except Exception as error:  # The file system's, or protobuf's own.
        raise SetupError(f"cannot start from {path}: {error}") from error
    try:
        weights = _weights_of(model, network)
        if alphabet is not None:
            weights |= _classes_for(alphabet, model, weights, network.state_dict())
        folded = _folded_norms(network, weights)
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
    except (KeyError, RuntimeError) as error:
        raise SetupError(f"cannot start from {path}: it is another network, or size") from error

    hooks = [norm.register_forward_pre_hook(partial(_unfold, *folded[norm])) for norm in folded]
    network.eval()(sample)
    for hook in hooks:
        hook.remove()


def _weights_of(model: onnx.ModelProto, network: nn.Module) -> Weights:
    """By torch's names. A linear layer's matrix has lost its name, and is known by its place."""
    weights = {
        stored.name.removesuffix(".half"): torch.tensor(onnx.numpy_helper.to_array(stored)).float()
        for stored in model.graph.initializer
    }
    linears = [name for name, layer in network.named_modules() if isinstance(layer, nn.Linear)]
    matrices = [node.input[1] for node in model.graph.node if node.op_type == "MatMul"]
    for name, matrix in zip(linears, matrices, strict=False):
        weights[f"{name}.weight"] = weights[matrix].T
    return weights


def _classes_for(alphabet: str, model: onnx.ModelProto, old: Weights, own: Weights) -> Weights:
    """The last layer, with a row for each character. Class 0 is the blank.

    A new traditional character starts as its simplified twin. One without a twin starts as its
    nearest neighbour in Unicode, which orders Chinese characters by radical and strokes.
    """
    known = {entry.key: entry.value for entry in model.metadata_props}["alphabet"]
    classes = {character: at for at, character in enumerate(known, start=1)}
    simplify = opencc.OpenCC("t2s").convert

    def row_for(character: str) -> int:
        row = classes.get(character) or classes.get(simplify(character))
        return row or classes[min(known, key=lambda other: abs(ord(other) - ord(character)))]

    rows = [0, *map(row_for, alphabet)]
    layer = {
        name: torch.cat([old[name][rows], own[name][len(rows) :]])  # Its spare rows stay.
        for name in ("classes.weight", "classes.bias")
    }
    new = [at for at, character in enumerate(alphabet, start=1) if character not in classes]
    layer["classes.bias"][new] -= NEWCOMER_HANDICAP
    return layer


def _folded_norms(network: nn.Module, weights: Weights) -> dict[nn.Module, tuple[Tensor, Tensor]]:
    """The scale and bias of each batch norm that was folded into the convolution before it.

    In `weights`, takes that scale out of the kernel, and fills in what the norms lack.
    """
    layers = [(name, layer) for name, layer in network.named_modules() if not [*layer.children()]]
    folded = {}
    for (name, _), (norm_name, norm) in pairwise(layers):
        if isinstance(norm, nn.BatchNorm2d):
            weights[f"{norm_name}.num_batches_tracked"] = torch.tensor(0)
        if (bias := weights.get(f"{name}.weight_bias")) is not None:
            kernel = weights[f"{name}.weight"]
            scale = kernel.square().mean(dim=(1, 2, 3)).sqrt().clamp(min=1e-8) / KERNEL_RMS
            kernel /= scale[:, None, None, None]
            folded[norm] = scale, bias
            weights |= norm.state_dict(prefix=f"{norm_name}.")
    return folded


def _unfold(scale: Tensor, bias: Tensor, norm: nn.BatchNorm2d, inputs: Sequence[Tensor]) -> None:
    """Set the norm so that it gives `scale * input + bias`, on a batch's own statistics too."""
    variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3), correction=0)
    state = {
        "running_mean": mean,
        "running_var": variance,
        "weight": scale * (variance + norm.eps).sqrt(),
        "bias": scale * mean + bias,
    }
    norm.load_state_dict(norm.state_dict() | state)
