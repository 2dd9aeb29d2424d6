"""What a bundle says of itself. docs/bundle.md describes its files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from pydantic import BaseModel, Field

from rumorwatch_workers.domain.verdicts import Decision, Modality

FORMAT_VERSION = 4
CARD = "card.json"
EVERYTHING: tuple[Modality, ...] = get_args(Modality)
ALERT_FALSE_ALARMS, REVIEW_FALSE_ALARMS = 0.01, 0.05
SCORE_STEP = 0.0001


class Thresholds(BaseModel):
    alert: float
    review: float

    @classmethod
    def above(
        cls,
        scores: Sequence[float],
        alert: float = ALERT_FALSE_ALARMS,
        review: float = REVIEW_FALSE_ALARMS,
        floor: float = 0,
    ) -> Self:
        """Those that at most these shares of the scores reach."""
        limits = np.quantile(scores, [1 - alert, 1 - review], method="higher") + SCORE_STEP
        high, low = np.maximum(limits, floor).round(4).tolist()
        return cls(alert=high, review=low)

    def decide(self, score: float) -> Decision:
        if score >= self.alert:
            return "alert"
        return "review" if score >= self.review else "pass"


class Modalities(NamedTuple):
    """What a graph sees besides the text."""

    image: bool
    comments: bool

    @property
    def graph(self) -> str:
        return "text" + "-image" * self.image + "-comments" * self.comments + ".onnx"


class Card(BaseModel, validate_by_name=True, serialize_by_alias=True):
    """The defaults are what format 1, which lacks those fields, means."""

    format_version: int = FORMAT_VERSION
    name: str
    method: str
    ablation: str | None = None
    uses: tuple[Modality, ...] = EVERYTHING
    needs_words: bool = True
    """If not, a post with no words in a known language is judged on the rest."""
    classes: list[str] = []
    """Of a model that tells more than two apart."""
    text_encoder: str | None = None
    """The pretrained transformer that its own was made from. None: it has word vectors."""
    reads_passages: bool = False
    """True of the default model since format 3. It has tables and no graphs."""
    image_encoder: str | None
    languages: list[str]
    graphs: list[str]
    inputs: list[str] = []
    """The names of the inputs that the graphs take. Empty: they are read from the graphs."""
    thresholds: Thresholds
    data: dict[str, int]
    """Training posts by data set."""
    seed: int
    metrics: dict[str, Any] = Field(default={}, alias="figures")

    def can_see(self, modalities: Modalities) -> bool:
        if not self.reads_passages:
            return modalities.graph in self.graphs
        return "comments" in self.uses or not modalities.comments

    @classmethod
    def load(cls, folder: Path) -> Self:
        fields = json.loads((folder / CARD).read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise ValueError("a newer rumorwatch made it; upgrade")
        return cls.model_validate(fields)

    def save(self, folder: Path) -> None:
        (folder / CARD).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
