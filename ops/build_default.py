"""Trains the shipped model. Run it again to resume.

python -m ops.build_default DATA OUT
"""

import logging
from pathlib import Path

import typer

from ops.default_data import TEACHERS, WEIGHTS, Corpus
from rumorwatch_training.default.recipe import Recipe
from rumorwatch_training.export.bundles import check_destination
from rumorwatch_workers.environment.settings import load_settings


def build(data: Path, out: Path) -> None:
    logging.basicConfig(level=logging.INFO)
    check_destination(out)
    corpus = Corpus(data)
    recipe = Recipe(
        load_settings(),
        out,
        corpus.for_thresholds(),
        weights=WEIGHTS,
        unlabelled=corpus.unlabelled(),
        teachers=TEACHERS,
    )
    card = recipe.train(corpus.training())
    print(card.model_dump_json())


if __name__ == "__main__":
    typer.run(build)
