"""What ordinary posts look like to the encoder: each language's mean, and the everyday topics."""

import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from rumorwatch_training.matcher.corpus import Corpus
from rumorwatch_training.matcher.stance_examples import short_claims
from rumorwatch_training.matcher.written import phrases, written_claims
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.environment.progress import track
from rumorwatch_workers.matching.claim_model import BACKGROUND, centred
from rumorwatch_workers.matching.encoder import Encoder
from rumorwatch_workers.matching.judge import Stance
from rumorwatch_workers.matching.terms import readable

POSTS, TOPICS = 2000, 128
SHORT_TEXTS, SHORT_WORDS, SHORT_CHARACTERS = 600, 5, 10
# So many short claims may be mistaken for exclamations.
SHARE_OF_CLAIMS_LOST = 0.01


def write_background(encoder: Encoder, corpus: Corpus, out: Path) -> None:
    rng = random.Random(0)

    def vectors_of(texts: Sequence[str], count: int) -> Array:
        chosen = track(rng.sample(texts, min(count, len(texts))), "Encoding ordinary posts")
        return np.array([encoder.vector(encoder.pieces(readable(text))) for text in chosen])

    everyday = [vectors_of(corpus.texts(name), POSTS) for name in ("ordinary_en", "ordinary_zh")]
    # The means take in posts that make claims too, so that being a claim is no likeness.
    news = [vectors_of(corpus.texts(name), POSTS // 2) for name in ("community_notes", "weibo20")]
    means = np.array([np.vstack(pair).mean(axis=0) for pair in zip(everyday, news, strict=True)])

    def both_centred(by_language: Iterable[Array]) -> Array:
        pairs = enumerate(by_language)
        return np.array([centred(one, share, means) for share, found in pairs for one in found])

    topics = KMeans(TOPICS, random_state=0).fit(both_centred(everyday)).cluster_centers_
    claims, exclamations = (
        both_centred(vectors_of(texts, SHORT_TEXTS) for texts in by_language)
        for by_language in (_short_claims(corpus), _exclamations(corpus))
    )
    labels = [0] * len(claims) + [1] * len(exclamations)
    (direction,) = normalize(LogisticRegression().fit([*claims, *exclamations], labels).coef_)
    tables = {
        "means": means,
        "topics": normalize(topics),
        "exclaiming": direction,
        "least_exclaiming": np.quantile(claims @ direction, [1 - SHARE_OF_CLAIMS_LOST]),
    }
    save_file({name: table.astype(np.float32) for name, table in tables.items()}, out / BACKGROUND)


def _short_claims(corpus: Corpus) -> tuple[list[str], list[str]]:
    """In English, the starts of headlines stand in for them."""
    english, chinese = short_claims(corpus)
    written = [versions[0].claim for versions in written_claims(corpus.half)]
    starts = [" ".join(readable(text).split()[:SHORT_WORDS]) for text in english[::4]]
    return written + starts, [claim for claim in chinese if len(claim) <= SHORT_CHARACTERS]


def _exclamations(corpus: Corpus) -> Iterator[list[str]]:
    for language, name in (("en", "pheme5"), ("zh", "ced")):
        said = (
            readable(one["text"]) for post in corpus.whole(name) for one in post["comments"][:3]
        )
        short = [
            text
            for text in said
            if 1 < len(text) <= SHORT_CHARACTERS
            or 1 < len(text.split()) < SHORT_WORDS * text.isascii()
        ]
        written = [
            one for stance in Stance._fields for one in phrases("train", language, stance, False)
        ]
        yield written + short[:SHORT_TEXTS]
