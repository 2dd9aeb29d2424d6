"""The folder that training hands to serving. docs/classifier.md describes its files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from pydantic import BaseModel
from safetensors.numpy import load_file

from workers.errors import SetupError
from workers.network import Array
from workers.scoring.words import PADDING, Vocabulary

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("shipped")

CARD = "card.json"
VOCABULARY = "vocabulary.txt"
EMBEDDINGS = "embeddings.safetensors"


class Thresholds(BaseModel):
    alert: float
    review: float


class Card(BaseModel):
    format_version: int = FORMAT_VERSION
    name: str
    method: str
    image_encoder: str | None
    languages: list[str]
    graphs: list[str]
    thresholds: Thresholds
    data: dict[str, int]
    """Training posts by data set."""
    seed: int
    figures: dict[str, Any]

    def save(self, folder: Path) -> None:
        (folder / CARD).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


class Sight(NamedTuple):
    """What a graph sees besides the text."""

    image: bool
    comments: bool

    @property
    def graph(self) -> str:
        return "text" + "-image" * self.image + "-comments" * self.comments + ".onnx"


class Prediction(NamedTuple):
    score: float
    words: Array
    comments: Array
    regions: Array
    """(images, 49). Each set of weights sums to 1, or is empty."""


class Bundle:
    def __init__(self, folder: Path) -> None:
        """Raises SetupError for a folder that is not a whole bundle of a known format."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The graphs are too small to share out.
        try:
            fields = json.loads((folder / CARD).read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise ValueError("a newer rumorwatch made it; upgrade")
            self.card = Card.model_validate(fields)
            self.vocabulary = Vocabulary.from_bytes((folder / VOCABULARY).read_bytes())
            self._embeddings = load_file(folder / EMBEDDINGS)["words"].astype(np.float32)
            self._graphs = {
                name: onnxruntime.InferenceSession(folder / name, options, ["CPUExecutionProvider"])
                for name in self.card.graphs
            }
        except Exception as error:  # Each file's library has errors of its own.
            raise SetupError(f"{folder} is not a usable model bundle: {error}") from error

    def can_see(self, sight: Sight) -> bool:
        return sight.graph in self._graphs

    def predict(
        self,
        ids: Sequence[int],
        kinds: Sequence[int],
        comments: Sequence[Sequence[int]],
        regions: Sequence[Array],
    ) -> Prediction:
        """One post at a time, so that its score cannot depend on the batch it came in."""
        inputs: dict[str, Array] = {
            "words": self._embeddings[list(ids)],
            "kinds": np.array(kinds, np.int64),
        }
        if comments:
            padded = np.full((len(comments), max(map(len, comments))), PADDING)
            for row, comment in zip(padded, comments, strict=True):
                row[: len(comment)] = comment
            inputs["comments"] = self._embeddings[padded]
            inputs["comment_mask"] = padded != PADDING
        if regions:
            inputs["regions"] = np.stack(regions, dtype=np.float32)
        graph = self._graphs[Sight(bool(regions), bool(comments)).graph]
        names = [output.name for output in graph.get_outputs()]
        values = graph.run(names, {name: value[None] for name, value in inputs.items()})
        outputs = {name: value[0] for name, value in zip(names, values, strict=True)}
        return Prediction(
            float(outputs["score"]),
            outputs["word_weights"],
            outputs.get("comment_weights", np.empty(0)),
            outputs.get("region_weights", np.empty(0)),
        )
