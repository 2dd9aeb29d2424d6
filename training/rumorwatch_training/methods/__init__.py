"""The five papers' methods: each one's network, what it is shown, and how it is trained."""

from dataclasses import dataclass, field, replace
from typing import Any

from rumorwatch_training.data.batches import Batching
from rumorwatch_training.fitting.epochs import Schedule
from rumorwatch_training.methods import bc3bla, clkd, cmt, mcbp, msrd
from rumorwatch_training.methods.network import Network
from rumorwatch_workers.domain.errors import SetupError
from rumorwatch_workers.domain.verdicts import Modality


@dataclass(frozen=True)
class Method:
    network: type[Network]
    uses: tuple[Modality, ...]
    word2vec: int | None
    """The size of its word vectors. None: it reads BERT's states."""
    schedule: Schedule
    encoder: str = "resnet50"
    needs_words: bool = True
    has_students: bool = False
    has_four_classes: bool = False
    ablations: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What each changes here. The network is told its name too."""

    def ablated(self, name: str | None) -> "Method":
        if name is not None and name not in self.ablations:
            raise SetupError(f"this method's ablations are {', '.join(self.ablations)}")
        return replace(self, **self.ablations[name]) if name else self


# Half of the time without the image, or the text's tower would learn little.
_TOWERS = Schedule(
    25, 4e-3, Batching(word_dropout=0.3, image_dropout=0.5, text_dropout=0.1), 5, weight_decay=0.05
)

METHODS = {
    "msrd": Method(
        msrd.Msrd,
        ("text", "image", "ocr"),
        msrd.EMBEDDING,
        _TOWERS,
        encoder="vgg19",
        needs_words=False,
        ablations={
            "textual": {"uses": ("text",), "needs_words": True},
            "visual": {"uses": ("image",)},
            "tvisual": {"uses": ("image", "ocr")},
        },
    ),
    "mcbp": Method(
        mcbp.Mcbp,
        ("text", "image"),
        mcbp.EMBEDDING,
        _TOWERS._replace(epochs=30, patience=8),
        encoder="vgg19",
        needs_words=False,
        ablations={mcbp.CONCATENATION: {}},
    ),
    "clkd-imrd": Method(
        clkd.ClkdImrd,
        ("text", "image", "ocr", "comments"),
        clkd.EMBEDDING,
        Schedule(
            10, 1e-3, Batching(word_dropout=0.4, image_swaps=0.25), patience=2, vector_rate=1e-2
        ),
        has_students=True,
        ablations={
            "no-text": {"uses": ("image", "comments"), "needs_words": False},
            "no-image": {"uses": ("text", "comments")},
            "no-comments": {"uses": ("text", "image", "ocr")},
            clkd.NO_CONTRASTIVE: {},
            clkd.NO_PGD: {},
        },
    ),
    "cmt-ga": Method(
        cmt.CmtGa,
        ("text", "comments"),
        cmt.EMBEDDING,
        Schedule(16, 7e-4, Batching(comments=8, word_dropout=0.5), patience=3, vector_rate=2e-2),
        ablations={cmt.S_TASK: {"uses": ("text",)}, cmt.CMT: {}, cmt.CMT_G: {}, cmt.CMT_A: {}},
    ),
    "bc3bla": Method(
        bc3bla.Bc3bla,
        ("text",),
        None,
        Schedule(24, 1e-3, Batching(word_dropout=0.3), patience=6),
        has_four_classes=True,
        ablations={
            bc3bla.WC3BL: {"word2vec": bc3bla.WORD2VEC},
            bc3bla.WC3BLA: {"word2vec": bc3bla.WORD2VEC},
            bc3bla.BC3BL: {},
        },
    ),
}
