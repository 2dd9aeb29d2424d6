"""The figures of docs/matching.md, on the halves of the research sets that were not trained on.

python -m ops.measure_matching DATA [PART]...
"""

import json
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
import opencc
import typer
from pypinyin import lazy_pinyin

from rumorwatch_training.matcher.corpus import Corpus, by_event
from rumorwatch_training.matcher.stance_examples import short_claims
from rumorwatch_training.matcher.written import framed, is_chinese, written_claims
from rumorwatch_workers.application import Application, open_application
from rumorwatch_workers.domain.bank_entry import BankEntry
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.verdicts import Match
from rumorwatch_workers.environment.settings import load_settings
from rumorwatch_workers.matching.claim_model import shipped_model
from rumorwatch_workers.matching.judge import Stance
from rumorwatch_workers.pipeline.policy import decide
from rumorwatch_workers.store import deployment

ORDINARY, SAMPLE, BATCH = 3000, 200, 250
LARGE_BANK = 100_000
rng = random.Random(0)

Told = Sequence[tuple[str, Collection[str]]]
"""Posts, each with the entries that it tells."""


class Trial:
    """A store of its own, with these entries in its bank."""

    def __init__(self, name: str, application: Application, claims: Mapping[str, str]) -> None:
        self.name, self.application, self.size = name, application, len(claims)
        self._first_claim = f"I heard this. {next(iter(claims.values()))}"
        entries = [
            BankEntry.of(Evidence(id_, text), False, None, None) for id_, text in claims.items()
        ]
        for start in range(0, len(entries), 5000):
            application.bank.add("owner", entries[start : start + 5000], 0)

    def report(self, figure: str, values: Sequence[float]) -> None:
        line = {"bank": self.name, "entries": self.size, "figure": figure, "posts": len(values)}
        print(json.dumps(line | {"value": round(float(np.mean(values)), 4)}), flush=True)

    def matches(self, texts: Sequence[str]) -> list[Match | None]:
        findings = []
        for start in range(0, len(texts), BATCH):
            with self.application.database.transaction() as cursor:
                version = deployment.current(cursor).bank_version
                posts = [Evidence("", text) for text in texts[start : start + BATCH]]
                findings += self.application.matcher.find(cursor, version, posts)
        return [finding.match for finding in findings]

    def recall(self, figure: str, told: Told) -> None:
        found = zip(self.matches([text for text, _ in told]), told, strict=True)
        self.report(figure, [bool(match and match.id in ids) for match, (_, ids) in found])

    def false_matches(self, corpus: Corpus, name: str, count: int = ORDINARY) -> None:
        """And their cost, once the index and the model are loaded, with nothing remembered."""
        texts, model = random.Random(0).sample(corpus.texts(name), count), shipped_model()
        self.matches([self._first_claim])
        model.words.cache_clear()
        model.represent.cache_clear()
        began = time.process_time()
        matches = self.matches(texts)
        each = 1000 * (time.process_time() - began) / count
        self.report(f"{name} matched", [*map(bool, matches)])
        self.report(f"{name}: CPU ms a post", [each] * count)
        self.report(
            f"{name}: passes of the encoder a post",
            [model.represent.cache_info().misses / count] * count,
        )

    def search(self, told: Told) -> None:
        with self.application.database.transaction() as cursor:
            version = deployment.current(cursor).bank_version
            posts = [Evidence("", text) for text, _ in told]
            found = self.application.matcher.nearest(cursor, version, posts)
        precisions = []
        for nearest, (_, ids) in zip(found, told, strict=True):
            ranks = [rank for rank, (entry, _) in enumerate(nearest, 1) if entry.id in ids]
            precisions.append(sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(ids))
        self.report("MAP@5", precisions)

    def alerts(self, figure: str, texts: Sequence[str]) -> None:
        """Among the posts that match. One that matches nothing is left to the classifier."""
        live, matches = self.application.models.live(), self.matches(texts)
        verdicts = live.score_all([Evidence(str(at), text) for at, text in enumerate(texts)])
        for verdict, match in zip(verdicts, matches, strict=True):
            verdict.match = match
        self.report(f"{figure}: matched", [*map(bool, matches)])
        decisions = [decide(verdict, live.card.thresholds) for verdict in verdicts]
        self.report(f"{figure}: alert", [decision == "alert" for decision in decisions])
        stances = Counter(match.stance for match in matches if match)
        print(json.dumps({"bank": self.name, "figure": f"{figure}: stances", **stances}))


@contextmanager
def banking(name: str, claims: Mapping[str, str]) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory() as home:
        settings = load_settings().model_copy(update={"home": Path(home), "database_url": None})
        with open_application(settings) as application:
            yield Trial(name, application, claims)


def claims_en(corpus: Corpus) -> None:
    """With the claims alone, and as `bank add` takes the file: each followed by its title."""
    told = [(p["text"], {*p["claims"]}) for p in corpus.whole("claims_en") if p["part"] == "test"]
    for name, form in (("claims_en", "{text}"), ("claims_en with titles", "{text}\n{title}")):
        claims = {one["id"]: form.format(**one) for one in corpus.whole("claims_en", "claims")}
        with banking(name, claims) as trial:
            trial.recall("right claim matched", told)
            trial.search(told)
            trial.false_matches(corpus, "ordinary_en")
            trial.false_matches(corpus, "weibo_2026")


def _events(name: str, events: list[list[str]], banked: int, corpus: Corpus, ordinary: str) -> None:
    ids = [[f"{number}-{at}" for at in range(banked)] for number in range(len(events))]
    claims = {
        id_: text
        for event_ids, texts in zip(ids, events, strict=True)
        for id_, text in zip(event_ids, texts, strict=False)
    }
    told = [(text, ids[at]) for at, texts in enumerate(events) for text in texts[banked:]]
    with banking(name, claims) as trial:
        trial.recall("the others matched", told)
        trial.false_matches(corpus, ordinary)
        if name == "mide22":
            posts = corpus.records(name)
            trial.alerts("true tweets", [p["text"] for p in posts if p["annotation"] == "true"])


def mide22(corpus: Corpus) -> None:
    false = by_event(post for post in corpus.records("mide22") if post["annotation"] == "false")
    _events(
        "mide22", [[post["text"] for post in posts] for posts in false], 3, corpus, "ordinary_en"
    )


def stories_zh(corpus: Corpus) -> None:
    posts = sorted(corpus.records("stories_zh"), key=lambda post: post["created_at"])
    stories = [[post["text"] for post in story] for story in by_event(posts)]
    _events("stories_zh", stories, 1, corpus, "weibo_2026")


def claims_zh(corpus: Corpus) -> None:
    claims = {claim["id"]: claim["text"] for claim in corpus.whole("claims_zh", "claims")}
    held_out = corpus.records("claims_zh", "claims")
    told = [(c["retelling"], [c["id"]]) for c in held_out if c.get("retelling", "").strip()]
    with banking("claims_zh", claims) as trial:
        trial.recall("retellings matched", told)
        trial.false_matches(corpus, "weibo_2026")
        findings = [c["finding"] for c in held_out if c.get("finding") and c["rating"] == "false"]
        trial.alerts("fact-checkers' denials", findings)


def written(corpus: Corpus) -> None:
    """The model-written claims, banked in one language at a time."""
    both = written_claims(corpus.half)
    for side, language in enumerate(("English", "Chinese")):
        told = [(versions[side], versions[1 - side], [str(at)]) for at, versions in enumerate(both)]
        with banking(f"written, {language}", {ids[0]: one.claim for one, _, ids in told}) as trial:
            close = [(text, ids) for one, _, ids in told for text in one.retellings[:-1]]
            trial.recall("close retellings", close)
            trial.recall("loose retellings", [(one.retellings[-1], ids) for one, _, ids in told])
            trial.recall("translations", [(other.claim, ids) for _, other, ids in told])
            trial.recall(
                "near misses", [(text, ids) for one, _, ids in told for text in one.others]
            )
            trial.alerts("denials", [text for one, _, _ in told for text in one.denials])


def _letters(old: str, new: str) -> Callable[[str], str]:
    return lambda text: text.translate(str.maketrans(old, new))


def _some_characters(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: re.sub(
        "[\u4e00-\u9fff]", lambda found: change(found[0]) if rng.random() < 0.2 else found[0], text
    )


def _homophones(texts: Sequence[str]) -> Callable[[str], str]:
    by_sound: dict[str, list[str]] = {}
    for character in sorted(set(re.findall("[\u4e00-\u9fff]", "".join(texts)))):
        by_sound.setdefault(lazy_pinyin(character)[0], []).append(character)
    return _some_characters(lambda character: rng.choice(by_sound[lazy_pinyin(character)[0]]))


def copies(corpus: Corpus) -> None:
    """Real claims, disguised, padded, or framed with phrases that were not trained on."""
    english, chinese = (rng.sample(claims, SAMPLE) for claims in short_claims(corpus))
    english = [re.sub(r"https?://\S+|[@#]\w+|\bURL\b", "", claim).strip() for claim in english]
    disguises = {
        "Cyrillic look-alikes": (english, _letters("aceopxyABEHKMOPT", "асеорхуАВЕНКМОРТ")),
        "digits and signs for letters": (english, _letters("aeio", "@310")),
        "traditional characters": (chinese, opencc.OpenCC("s2t").convert),
        "digits between characters": (
            chinese,
            _some_characters(lambda c: f"{c}{rng.randrange(10)}"),
        ),
        "homophones": (chinese, _homophones(chinese)),
        "pinyin": (chinese, _some_characters(lambda character: lazy_pinyin(character)[0])),
    }
    claims = english + chinese
    with banking("copies", {str(at): claim for at, claim in enumerate(claims)}) as trial:
        for name, (originals, disguise) in disguises.items():
            matches = trial.matches([*map(disguise, originals)])
            trial.report(f"{name}: matched", [*map(bool, matches)])
            trial.report(f"{name}: copy", [bool(match and match.is_copy) for match in matches])
        chatter = corpus.texts("ordinary_en"), corpus.texts("ordinary_zh")
        padded = [
            ("\n".join([*padding[:20], claim, *padding[20:]]), [str(at)])
            for at, claim in list(enumerate(claims))[::4]
            for padding in [rng.sample(chatter[is_chinese(claim)], 40)]
        ]
        trial.recall("amid 40 ordinary posts", padded)
        for stance in Stance._fields:
            trial.alerts(stance, [framed(claim, stance, corpus.half, rng) for claim in claims])


def speed(corpus: Corpus) -> None:
    """In a bank of real claims, made up to 100,000 with comments."""
    texts = [
        *(claim["text"] for claim in corpus.whole("claims_en", "claims")),
        *(post["text"] for name in ("constraint21", "twitter15") for post in corpus.whole(name)),
        *(
            comment["text"]
            for name in ("ced", "weibo20", "pheme5")
            for post in corpus.whole(name)
            for comment in post["comments"]
            if 40 < len(comment["text"].encode()) < 100
        ),
    ]
    claims = {str(at): text for at, text in enumerate(list(dict.fromkeys(texts))[:LARGE_BANK])}
    with banking("large", claims) as trial:
        for name in ("ordinary_en", "weibo_2026"):
            trial.false_matches(corpus, name, 4 * BATCH)


PARTS = {
    part.__name__: part
    for part in (claims_en, mide22, stories_zh, claims_zh, written, copies, speed)
}


def main(data: Path, parts: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    for name in parts or PARTS:
        PARTS[name](Corpus(data, "test"))


if __name__ == "__main__":
    typer.run(main)
