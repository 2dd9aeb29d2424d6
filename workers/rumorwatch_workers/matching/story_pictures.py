"""Which recent clusters show the same picture, though it was saved again or resized."""

from collections.abc import Iterable
from itertools import islice

from rumorwatch_workers.inference.images.keypoints import grey_of
from rumorwatch_workers.matching.picture_comparison import compare
from rumorwatch_workers.matching.picture_index import HashIndex
from rumorwatch_workers.store import image_analyses
from rumorwatch_workers.store.database import Cursor
from rumorwatch_workers.store.story_pictures import Shown

MOST_PICTURES = 50_000
CLUSTERS_PER_PICTURE = 20
COMPARED_PICTURES = 4


class StoryPictures:
    """For one thread at a time. It keeps the pictures that were posted last."""

    def __init__(self) -> None:
        self._shown: dict[str, list[Shown]] = {}
        self._hashes: HashIndex | None = None

    def add(self, pictures: Iterable[Shown]) -> list[Shown]:
        """Returns those that are new to their cluster."""
        new = []
        for shown in pictures:
            known = self._shown.pop(shown.digest, [])
            if shown not in known:
                new.append(shown)
                known = [*known[: CLUSTERS_PER_PICTURE - 1], shown]
            self._shown[shown.digest] = known
        for digest in list(islice(self._shown, max(0, len(self._shown) - MOST_PICTURES))):
            del self._shown[digest]
        if new:
            self._hashes = None
        return new

    def same_as(self, cursor: Cursor, shown: Shown) -> list[Shown]:
        """With itself. Hashes name the candidates, and their pixels decide."""
        if self._hashes is None:
            self._hashes = HashIndex(
                (digest, known[0].perceptual_hash) for digest, known in self._shown.items()
            )
        near = self._hashes.near(shown.perceptual_hash)
        others = sorted(near.keys() - {shown.digest}, key=lambda digest: (near[digest], digest))
        same = [shown.digest]
        if others and (thumbnail := image_analyses.thumbnail(cursor, shown.digest)):
            grey = grey_of(thumbnail)
            stored = image_analyses.analyses(cursor, others[:COMPARED_PICTURES], True)
            same += [
                digest
                for digest, other in stored.items()
                if other.thumbnail and compare(other, grey, None)
            ]
        return [known for digest in same for known in self._shown.get(digest, ())]
