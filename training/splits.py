"""Training and dev posts from several data sets, with nothing that leaks what is held out."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer

from training.datasets import LabelledPost
from workers.scoring.words import content

NEAR_DUPLICATE = 0.5
DEV_PERCENT = 6
MIN_DEV_POSTS = 200
# In some sets one photo comes with a thousand tweets, and the label comes with the photo.
POSTS_PER_IMAGE = 6


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, content(text)))


def near_duplicates(texts: Sequence[str], others: Sequence[str]) -> list[bool]:
    """Whether each text shares half its character 3-grams (Jaccard) with one of the others."""
    if not texts or not others:
        return [False] * len(texts)
    grams = HashingVectorizer(
        analyzer="char", ngram_range=(3, 3), binary=True, norm=None, n_features=2**24
    )
    found = np.zeros(len(texts), bool)
    # As sent, and again without what each set's cleaning may have taken out.
    for form in (str, _letters):
        mine, theirs = grams.transform(map(form, texts)), grams.transform(map(form, others))
        my_sizes, their_sizes, theirs = mine.getnnz(axis=1), theirs.getnnz(axis=1), theirs.T.tocsr()
        for start in range(0, len(texts), 2000):
            shared = (mine[start : start + 2000] @ theirs).tocoo()
            union = my_sizes[shared.row + start] + their_sizes[shared.col] - shared.data
            found[shared.row[shared.data >= NEAR_DUPLICATE * union] + start] = True
    return list(found)


def _apart_from(posts: Sequence[LabelledPost], held: Sequence[LabelledPost]) -> list[LabelledPost]:
    ids = {item.post.id for item in held}
    images = {Path(image).name for item in held for image in item.post.images}
    alike = near_duplicates([item.post.text for item in posts], [item.post.text for item in held])
    return [
        item
        for item, is_alike in zip(posts, alike, strict=True)
        if not is_alike
        and item.post.id not in ids
        and images.isdisjoint(Path(image).name for image in item.post.images)
    ]


def _distinct(posts: Sequence[LabelledPost]) -> list[LabelledPost]:
    """One copy of each post, the one with the most evidence, and few posts of any one image."""
    kept: dict[str, LabelledPost] = {}
    uses: Counter[str] = Counter()
    for item in sorted(posts, key=lambda item: (not item.post.images, -len(item.comments))):
        key = _letters(item.post.text) or item.post.id
        if key not in kept and all(uses[image] < POSTS_PER_IMAGE for image in item.post.images):
            kept[key] = item
            uses.update(item.post.images)
    return list(kept.values())


def train_and_dev(posts: Sequence[LabelledPost]) -> tuple[list[LabelledPost], list[LabelledPost]]:
    """A set without a dev part of its own gives up a share of its posts for one."""
    test = [item for item in posts if item.part == "test"]
    rest = _distinct([item for item in posts if item.part != "test"])
    with_dev = {item.source for item in rest if item.part == "dev"}
    percent = max(DEV_PERCENT, min(20, 100 * MIN_DEV_POSTS // max(1, len(rest))))
    for index, item in enumerate(rest):
        group = Path(item.post.images[0]).name if item.post.images else item.post.id
        if item.source not in with_dev and zlib.crc32(group.encode()) % 100 < percent:
            rest[index] = replace(item, part="dev")
    rest = _apart_from(rest, test)
    dev = [item for item in rest if item.part == "dev"]
    return _apart_from([item for item in rest if item.part == "train"], dev), dev
