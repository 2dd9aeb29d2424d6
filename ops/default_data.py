"""Which posts of the research sets train the shipped model, set its thresholds, and test it."""

import gzip
import json
import random
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rumorwatch_training.data.datasets import read_data_sets
from rumorwatch_training.data.labels import LabelledPost, labelled_texts

# By number, so that each of the four topics has events in the test.
MIDE22_PARTS = dict.fromkeys(("EN5", "EN9", "EN15", "EN19", "EN23", "EN38"), "test")
MIDE22_PARTS |= dict.fromkeys(("EN6", "EN13", "EN31"), "dev")
# What a post of each set counts, beside one of `socialnet_v2` or `mide22`. The older Weibo sets'
# rumors are unlike today's: at full weight they cost 0.04 of AUC on recent ones.
WEIGHTS = {
    **dict.fromkeys(("ced", "ma_weibo", "weibo20", "constraint21", "c_stance"), 0.15),
    **dict.fromkeys(("ordinary_zh", "ltcr", "claims_zh", "ordinary_en"), 0.3),
    **dict.fromkeys(("weibo19", "pheme5", "community_notes"), 0.6),
}
TEACHERS = {"zh": "google-bert/bert-base-chinese", "en": "sentence-transformers/all-mpnet-base-v2"}
SAMPLES = {"ced": 3387, "ma_weibo": 3000, "weibo20": 6000, "constraint21": 8000, "ltcr": 1700}
OPINIONS = 2400
# So many opinions, and as many everyday tweets, are measured on.
MEASURED = 1500
UNLABELLED_TWEETS = 10_000
EVERYDAY_PARTS = {
    "train": slice(3000),
    "test": slice(3000, -2000),
    "thresholds": slice(-2000, None),
}
NEWS_PARTS = {"train": slice(1200), "thresholds": slice(1200, 2400), "test": slice(2400, None)}

# `weibo_2026` has no labels, so these kinds of post are picked by their words.
_KINDS = {
    "debunkings": re.compile("辟谣|谣言|不实|造谣"),
    "notices": re.compile("通报|通告|公告|预警|地震台网|正式测定"),
}
_HASHTAG = re.compile("#[^#]{1,40}#")


def kind_of(text: str) -> str | None:
    """A hashtag does not count, since all the talk about a notice has the notice's hashtag."""
    body = _HASHTAG.sub(" ", text)
    return next((kind for kind, words in _KINDS.items() if words.search(body)), None)


class Corpus:
    def __init__(self, data: Path) -> None:
        self.data = data

    def training(self) -> list[LabelledPost]:
        """Test posts are among them, marked as such, so that no near-duplicate is trained on."""
        return [
            *self.labelled("weibo19"),
            *self.labelled("socialnet_v2", "time"),
            *self.mide22(),
            *(replace(item, part="test") for item in self.twitter()),
            *(item for name, count in SAMPLES.items() for item in self._sample(name, count)),
            *self._sample("ordinary_zh", 1600),
            *self.everyday_tweets("train"),
            *self.news_tweets("train"),
            *self._opinions(),
            *self._rated_claims(),
            *self._community_notes(),
        ]

    def unlabelled(self) -> list[str]:
        tweets = self.everyday_tweets("test")[MEASURED : MEASURED + UNLABELLED_TWEETS]
        return [
            *self.opinion_texts()[OPINIONS + MEASURED :],
            *(row["text"] for row in self.rows("ordinary_zh") + self.rows("community_notes")),
            *(item.post.text for item in tweets),
        ]

    def for_thresholds(self) -> list[LabelledPost]:
        return [
            *self.trending("thresholds"),
            *self.everyday_tweets("thresholds"),
            *self.news_tweets("thresholds"),
        ]

    def labelled(self, name: str, *split: str) -> list[LabelledPost]:
        return read_data_sets([self.data / name], split)

    def mide22(self) -> list[LabelledPost]:
        posts = self.labelled("mide22")
        return [replace(item, part=MIDE22_PARTS.get(str(item.event), "train")) for item in posts]

    def twitter(self) -> list[LabelledPost]:
        """Left out of training whole. What was never verified is neither true nor false."""
        posts = self.labelled("twitter15") + self.labelled("twitter16")
        return [replace(item, comments=[]) for item in posts if item.label != "unverified"]

    def everyday_tweets(self, part: str) -> list[LabelledPost]:
        texts = _shuffled(row["text"] for row in self.rows("ordinary_en"))
        return labelled_texts("ordinary_en", texts, "non-rumor")[EVERYDAY_PARTS[part]]

    def news_tweets(self, part: str) -> list[LabelledPost]:
        """PHEME's rumors are breaking news, most of it true, so only its other posts are used."""
        texts = [row["text"] for row in self.rows("pheme5") if row["label"] == "non-rumor"]
        return labelled_texts("pheme5", _shuffled(texts), "non-rumor")[NEWS_PARTS[part]]

    def trending(self, part: str) -> list[LabelledPost]:
        """Half the topics of `weibo_2026` are for "thresholds", and the others for the "test"."""
        texts = [
            row["text"]
            for row in self.rows("weibo_2026")
            if ("thresholds", "test")[zlib.crc32(row["event"].encode()) % 2] == part
        ]
        return labelled_texts("weibo_2026", texts, "non-rumor")

    def opinion_texts(self) -> list[str]:
        """The first OPINIONS are trained on."""
        return _shuffled({row["text"] for row in self.rows("c_stance", "pairs")})

    def rows(self, name: str, file: str = "posts") -> list[dict[str, Any]]:
        with gzip.open(self.data / name / f"{file}.jsonl.gz") as lines:
            return [json.loads(line) for line in lines]

    def _sample(self, name: str, count: int) -> list[LabelledPost]:
        posts = random.Random(0).sample(self.labelled(name), count)
        return [replace(item, part="train") for item in posts]

    def _opinions(self) -> list[LabelledPost]:
        """Posts, and the one-line opinions that were written about them."""
        posts = self.opinion_texts()[:OPINIONS]
        lines = {row["text"]: row["claim"] for row in self.rows("c_stance", "pairs")}
        return labelled_texts("c_stance", posts + [lines[t] for t in posts[::2]], "non-rumor")

    def _rated_claims(self) -> list[LabelledPost]:
        """A fact-checker's finding is ordinary, whatever it finds."""
        claims = self.rows("claims_zh", "claims")
        false, true = (
            [row["text"] for row in claims if row["rating"] == rating]
            + [
                row["retelling"]
                for row in claims[::2]
                if row["rating"] == rating and "retelling" in row
            ]
            for rating in ("false", "true")
        )
        findings = [row["finding"] for row in claims if "finding" in row]
        return labelled_texts("claims_zh", false, "rumor") + labelled_texts(
            "claims_zh", true + findings, "non-rumor"
        )

    def _community_notes(self) -> list[LabelledPost]:
        """A post whose note was shown counts as a rumor, and the note as an ordinary post."""
        shown = [row for row in self.rows("community_notes") if row["note_shown"]]
        return [
            item
            for field, label in (("text", "rumor"), ("note", "non-rumor"))
            for item in labelled_texts("community_notes", [row[field] for row in shown], label)
        ]


def _shuffled(texts: Iterable[str]) -> list[str]:
    ordered: Sequence[str] = sorted(texts)
    return random.Random(0).sample(ordered, len(ordered))
