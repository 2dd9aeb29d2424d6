"""Gives each text the cluster of near-duplicates that it belongs to."""

from collections.abc import Sequence
from operator import eq

from rumorwatch_workers.matching.shingles import SAME_CLUSTER, SIGNATURE, band_keys, signature_of
from rumorwatch_workers.store import clusters
from rumorwatch_workers.store.clusters import Sketch
from rumorwatch_workers.store.database import Cursor


def sketch_of(text: str) -> Sketch:
    """A byte of each hash is enough to count how many agree: chance adds 1 in 256."""
    signature = signature_of(text)
    return Sketch(signature[:: len(signature) // SIGNATURE], band_keys(signature))


def assign(cursor: Cursor, sketches: Sequence[Sketch]) -> tuple[list[int], dict[int, Sketch]]:
    """For each, the oldest cluster whose first post is like it, or else a new one.

    The closest might be newer than an earlier copy of the text, and would part the copies. Also
    returns the new clusters, which the caller must create, with the keys that no other has.
    """
    if not sketches:
        return [], {}
    known = clusters.with_keys(cursor, sketches)
    new_ids = clusters.new_ids(cursor, len(sketches))
    chosen, created = [], {}
    for (signature, keys), new_id in zip(sketches, new_ids, strict=True):
        near = {known[key] for key in keys if key in known}
        cluster = min((id_ for id_, first in near if _are_alike(signature, first)), default=new_id)
        if cluster == new_id:
            free = [None if key in known else key for key in keys]
            created[cluster] = Sketch(signature, free)
            known |= dict.fromkeys(filter(None, free), (cluster, signature))
        chosen.append(cluster)
    return chosen, created


def _are_alike(signature: bytes, other: bytes) -> bool:
    return bool(sum(map(eq, signature, other)) >= SAME_CLUSTER * SIGNATURE)
