"""Writes the folder that serving reads."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn

from training.export import export_graph
from training.methods.network import Inputs, Network, Outputs
from workers.errors import SetupError
from workers.images.analysis import GRID
from workers.scoring.bundle import Prediction
from workers.scoring.card import CARD, Card, Sight


def check_destination(out: Path) -> None:
    """Before the work, not after it."""
    if out.exists() and not (out / CARD).exists() and (out.is_file() or any(out.iterdir())):
        raise SetupError(f"{out} holds something other than a bundle; name a new or empty folder")


@contextmanager
def writing_bundle(card: Card, out: Path) -> Iterator[Path]:
    """Yields a draft folder. Once that is whole, its files' hash ends the card's name."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".bundle-") as name:
        draft = Path(name)
        yield draft
        files = sorted(file for file in draft.iterdir() if file.name != CARD)
        digest = hashlib.sha256()
        (out / CARD).unlink(missing_ok=True)  # Half of one model and half of another is no bundle.
        for file in files:
            digest.update(file.read_bytes())
            shutil.copyfile(file, out / file.name)
        card.name += f"-{digest.hexdigest()[:8]}"
        card.save(out)


class Served(nn.Module):
    """A network as a bundle's graph: one post in, and the fields of a `Prediction` out."""

    def __init__(self, network: Network, is_rumor: Sequence[bool]) -> None:
        super().__init__()
        self.network, self.is_rumor = network, torch.tensor(is_rumor).float()

    def forward(
        self,
        words: Tensor,
        kinds: Tensor,
        comments: Tensor | None = None,
        comment_mask: Tensor | None = None,
        regions: Tensor | None = None,
    ) -> Outputs:
        outputs = self.network.explained(Inputs(words, kinds, comments, comment_mask, regions))
        outputs["classes"] = outputs["logits"].softmax(dim=1)
        outputs["score"] = (outputs["classes"] * self.is_rumor).sum(dim=1)
        return {name: outputs[name] for name in Prediction._fields if name in outputs}


def export_network(network: Network, sight: Sight, is_rumor: Sequence[bool], path: Path) -> None:
    width, channels, *_ = network.shape
    inputs = {"words": torch.zeros(1, 9, width), "kinds": torch.ones(1, 9, dtype=torch.int64)}
    if sight.comments:
        inputs["comments"] = torch.zeros(1, 3, 7, width)
        inputs["comment_mask"] = torch.ones(1, 3, 7, dtype=torch.bool)
    if sight.image:
        inputs["regions"] = torch.zeros(1, 2, GRID * GRID, channels)
    served = Served(network, is_rumor).cpu().eval()
    varying = {name: (1, 2) if name.startswith("comment") else (1,) for name in inputs}
    export_graph(served, inputs, varying, list(served(**inputs)), path)
