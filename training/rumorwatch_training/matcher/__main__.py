"""python -m rumorwatch_training.matcher DATA OUT

Run it again to resume: a step whose last file is in OUT is left out.
"""

import logging
import random
from functools import cache
from pathlib import Path

import typer

from rumorwatch_training.matcher.background import write_background
from rumorwatch_training.matcher.corpus import CHINESE_SETS, ENGLISH_SETS, Corpus
from rumorwatch_training.matcher.encoder import write_encoder
from rumorwatch_training.matcher.judge import write_judge
from rumorwatch_training.matcher.judge_examples import judge_examples
from rumorwatch_training.matcher.pair_examples import PairExamples
from rumorwatch_training.matcher.pairs import write_pairs
from rumorwatch_training.matcher.sketch import write_rough_odds, write_sketch
from rumorwatch_training.matcher.stance_examples import phrase_examples, stance_examples
from rumorwatch_workers.matching import encoder, judge
from rumorwatch_workers.matching.claim_model import (
    BACKGROUND,
    PAIR_GRAPH,
    ROUGH_GRAPH,
    SKETCH,
    ClaimModel,
)


def main(data: Path, out: Path) -> None:
    """Train the matcher on the research sets in DATA."""
    out.mkdir(parents=True, exist_ok=True)
    corpus, model = Corpus(data, "train"), ClaimModel(out, cached=None)
    pairs = cache(lambda: PairExamples(model, corpus, random.Random(0)).all())
    if not (out / encoder.GRAPH).exists():
        texts = [text for name in CHINESE_SETS + ENGLISH_SETS for text in corpus.texts(name)]
        write_encoder(texts, out)
    if not (out / BACKGROUND).exists():
        write_background(model.encoder, corpus, out)
    if not (out / PAIR_GRAPH).exists():
        write_pairs(model, pairs(), out)
    if not (out / judge.GRAPH).exists():
        stances = stance_examples(corpus, random.Random(0))
        examples = judge_examples(model, pairs(), stances, random.Random(0))
        rng = random.Random(1)
        stances = stance_examples(corpus, rng) + phrase_examples(corpus, rng)
        write_judge(examples, judge_examples(model, [], stances, rng), out)
    if not (out / SKETCH).exists():
        write_sketch(model, pairs(), out)
    if not (out / ROUGH_GRAPH).exists():
        write_rough_odds(model, pairs(), out)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rumorwatch_training").setLevel(logging.INFO)
    typer.run(main)
