"""Labelled posts, read the way that serving reads them."""

import random
from collections.abc import Iterable, Sequence

from training.batches import Example
from training.datasets import LabelledPost
from workers.progress import track
from workers.records import Post
from workers.scoring.evidence import Evidence
from workers.scoring.reading import read
from workers.scoring.words import Vocabulary

CHATTER_SHARE = 0.08


def texts_of(evidence: Iterable[Evidence]) -> list[str]:
    texts = []
    for item in evidence:
        texts += [item.text, *(comment.text for comment in item.comments)]
        texts += [line.text for analysis in item.analyses().values() for line in analysis.lines]
    return texts


def examples_of(
    posts: Sequence[LabelledPost], evidence: Sequence[Evidence], vocabulary: Vocabulary
) -> list[Example]:
    """Posts with nothing to read are left out."""
    examples = []
    for item, known in zip(posts, track(evidence, "Reading posts"), strict=True):
        reading = read(known, vocabulary)
        if reading.language:
            images = list(known.analyses().values())
            examples.append(Example(item.source, reading, images, item.is_rumor))
    return examples


def chatter(posts: Sequence[LabelledPost], seed: int) -> list[LabelledPost]:
    """Comments on ordinary posts, taken as ordinary posts themselves.

    The ordinary posts of research sets are news and celebrities. Without these, a model learns
    that whatever sounds like a private person is a rumor.
    """
    remarks = [c for item in posts if not item.is_rumor for c in item.comments if len(c.text) >= 10]
    chosen = random.Random(seed).sample(remarks, min(len(remarks), int(CHATTER_SHARE * len(posts))))
    return [
        LabelledPost("comments as chatter", Post(id=c.id, text=c.text), [], False, "train")
        for c in chosen
    ]
