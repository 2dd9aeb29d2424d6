"""The figures of docs/model-card.md. RUMORWATCH_MODEL names a bundle other than the shipped one.

python -m ops.measure_default DATA [accuracy] [false-alarms] [additions] [explanations] [cost]
"""

import json
import random
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from sklearn.metrics import roc_auc_score

from ops.default_data import MEASURED, OPINIONS, Corpus, kind_of
from rumorwatch_training.data.labels import LabelledPost
from rumorwatch_training.default.added_posts import written_pairs
from rumorwatch_workers.domain.events import Comment
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.image_analysis import ImageAnalysis, Line, ModelNames
from rumorwatch_workers.domain.limits import MAX_TEXT_CHARACTERS
from rumorwatch_workers.domain.verdicts import Verdict, WordWeight
from rumorwatch_workers.environment.settings import load_settings
from rumorwatch_workers.inference.classifier.language import language_of
from rumorwatch_workers.inference.classifier.scorer import Scorer

REMOVED_WORDS, SAMPLE, PADDING = 5, 200, 400
RANKS = {"unscored": 0, "pass": 1, "review": 2, "alert": 3}


def show(**metrics: Any) -> None:
    line = json.dumps(metrics, ensure_ascii=False, default=lambda value: value.item())
    print(re.sub(r"(\.\d{4})\d+", r"\1", line), flush=True)


def _scores(verdicts: Sequence[Verdict]) -> Any:
    return np.array([verdict.score or 0 for verdict in verdicts])


def _shares(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    ranks = np.array([RANKS[verdict.decision] for verdict in verdicts])
    flagged, alert = (np.mean(ranks >= RANKS[name]) for name in ("review", "alert"))
    return {"posts": len(ranks), "alert": alert, "flagged": flagged}


def _tested(posts: Sequence[LabelledPost]) -> list[LabelledPost]:
    return [item for item in posts if item.part == "test"]


class Measurements:
    def __init__(self, corpus: Corpus, scorer: Scorer) -> None:
        self.corpus, self.scorer = corpus, scorer

    @cached_property
    def newest(self) -> list[LabelledPost]:
        return _tested(self.corpus.labelled("socialnet_v2", "time"))

    def _score(self, texts: Sequence[str]) -> list[Verdict]:
        return self.scorer.score_all([Evidence("p", text) for text in texts])

    def accuracy(self) -> None:
        weibo19, pairs = _tested(self.corpus.labelled("weibo19")), written_pairs("test")
        for name, posts in {
            "socialnet_v2, newest fifth": self.newest,
            "weibo19, with comments": weibo19,
            "weibo19, the message alone": [replace(item, comments=[]) for item in weibo19],
            "mide22, unseen events": _tested(self.corpus.mide22()),
            "twitter15 and twitter16, unseen": self.corpus.twitter(),
            "model-written pairs, Chinese": [i for i in pairs if language_of(i.post.text) == "zh"],
            "model-written pairs, English": [i for i in pairs if language_of(i.post.text) != "zh"],
        }.items():
            verdicts = self.scorer.score_all([Evidence.of(i.post, [], i.comments) for i in posts])
            scores, is_rumor = _scores(verdicts), np.array([item.is_rumor for item in posts])
            limit = np.quantile(scores[~is_rumor], 0.95, method="higher")
            show(
                set=name,
                auc=roc_auc_score(is_rumor, scores),
                recall_at_5pct=np.mean(scores[is_rumor] > limit),
                rumors=_shares([verdicts[at] for at in np.flatnonzero(is_rumor)]),
                others=_shares([verdicts[at] for at in np.flatnonzero(~is_rumor)]),
            )

    def false_alarms(self) -> None:
        texts = [item.post.text for item in self.corpus.trending("test")]
        trending = list(zip(texts, self._score(texts), strict=True))
        for name in ("all", "notices", "debunkings"):
            chosen = [verdict for text, verdict in trending if name in ("all", kind_of(text))]
            show(ordinary=f"weibo_2026, {name}", **_shares(chosen))
        for name, texts in {
            "c_stance": self.corpus.opinion_texts()[OPINIONS:],
            "ordinary_en": [item.post.text for item in self.corpus.everyday_tweets("test")],
            "pheme5, news": [item.post.text for item in self.corpus.news_tweets("test")],
        }.items():
            show(ordinary=name, **_shares(self._score(texts[:MEASURED])))

    def additions(self) -> None:
        """How many flagged rumors get a lower decision when their poster adds something."""
        rumors = [item.post.text for item in self.newest if item.is_rumor]
        rumors = random.Random(0).sample(rumors, 2 * SAMPLE)
        alone = dict(zip(rumors, self._score(rumors), strict=True))
        flagged = [text for text in alone if RANKS[alone[text].decision] >= RANKS["review"]][:100]
        bland = "".join(row["text"] for row in self.corpus.rows("ordinary_zh")[:30])
        before, after = bland[:PADDING], bland[PADDING : 2 * PADDING]
        cheers = [Comment(id=text, post_id="p", text=text) for text in ("支持", "好棒", "加油")]
        changes: dict[str, Callable[[str], Evidence]] = {
            "three bland comments": lambda text: Evidence.gather("p", text, [], cheers),
            "padding on lines of its own": lambda text: Evidence("p", f"{before}\n{text}\n{after}"),
            "padding run into the claim": lambda text: Evidence("p", before + text + after),
            "a run of kana": lambda text: Evidence("p", text + "の" * PADDING),
            "a bland picture": lambda text: Evidence("p", text, [_screenshot(before)]),
            "moved into a screenshot": lambda text: Evidence("p", "大家看看", [_screenshot(text)]),
        }
        for name, change in changes.items():
            ranks = [RANKS[v.decision] for v in self.scorer.score_all([*map(change, flagged)])]
            earlier = [RANKS[alone[text].decision] for text in flagged]
            lowered, cleared = np.less(ranks, earlier), np.less(ranks, RANKS["review"])
            show(added=name, rumors=len(flagged), lowered=lowered.sum(), cleared=cleared.sum())

    def explanations(self) -> None:
        """How far the score moves without its heaviest words, and without as many others."""
        rng, moves = random.Random(0), []

        def score_without(text: str, spans: Sequence[WordWeight | Any]) -> float:
            gone = {at for span in spans for at in range(span.start, span.end)}
            kept = "".join(letter for at, letter in enumerate(text) if at not in gone)
            return self._score([kept])[0].score or 0

        texts = [item.post.text for item in rng.sample(self.newest, SAMPLE)]
        for text, verdict in zip(texts, self._score(texts), strict=True):
            words = list(self.scorer.lexicon.split(text))
            if verdict.score is not None and len(words) >= 3 * REMOVED_WORDS:
                heaviest = sorted(verdict.explanation.words, key=lambda word: -word.weight)
                chosen = (heaviest[:REMOVED_WORDS], rng.sample(words, REMOVED_WORDS))
                moves.append([abs(score_without(text, spans) - verdict.score) for spans in chosen])
        top, chance = np.array(moves).T
        show(posts=len(top), top=top.mean(), random=chance.mean(), top_wins=np.mean(top > chance))

    def cost(self) -> None:
        texts = [row["text"] for row in self.corpus.rows("ordinary_zh")]
        for name, posts in {
            "usual": texts[-SAMPLE:],
            "longest": ["".join(texts)[:MAX_TEXT_CHARACTERS]],
        }.items():
            start = time.process_time()
            self._score(posts)
            show(post=name, cpu_seconds=(time.process_time() - start) / len(posts))


def _screenshot(text: str) -> ImageAnalysis:
    """As if it had been read without a fault."""
    lines = [
        Line(quad=[(0, 0)] * 4, text=text[at : at + 20], confidence=1)
        for at in range(0, len(text), 20)
    ]
    names = ModelNames(ocr="msrd", encoder=None)
    return ImageAnalysis(digest="", models=names, width=1, height=1, lines=lines, features=None)


def measure(data: Path, parts: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    measurements = Measurements(Corpus(data), Scorer(load_settings().model))
    for part in parts or ("cost", "accuracy", "false-alarms", "additions", "explanations"):
        getattr(measurements, part.replace("-", "_"))()


if __name__ == "__main__":
    typer.run(measure)
