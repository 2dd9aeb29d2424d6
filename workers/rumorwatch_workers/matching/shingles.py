"""Texts as sets of short overlapping runs, which survive cuts, additions and spacing tricks."""

import hashlib
from functools import lru_cache

import numpy as np

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.text import hash_of, letters

# Three Chinese characters or nine Latin letters, which are about as telling.
RUN_BYTES = 9
_MIX = np.uint64(0x9E3779B97F4A7C15)

SIGNATURE = 64
BANDS = 6
SAME_CLUSTER = 0.5
_PERMUTATIONS = np.frombuffer(hashlib.shake_128(b"rumorwatch").digest(8 * SIGNATURE), "<u8") | 1


@lru_cache(maxsize=256)
def shingles_of(text: str) -> Array:
    """Distinct and sorted int64. Stored signatures rest on them, so their making is fixed."""
    data = np.frombuffer(letters(text).encode(), np.uint8)
    (starts,) = np.nonzero(data & 0xC0 != 0x80)
    starts = starts[starts + RUN_BYTES <= len(data)]
    hashes = np.zeros(len(starts), np.uint64)
    for step in range(RUN_BYTES):
        hashes = ((hashes ^ (hashes >> np.uint64(29))) + data[starts + step]) * _MIX
    return np.unique(hashes.view(np.int64))


def signature_of(text: str) -> bytes:
    """A MinHash. Two agree in about the share of shingles that their texts have in common."""
    hashes = shingles_of(text)
    hashes = hashes[:2000] if len(hashes) else np.array([hash_of(text)])
    mixed = hashes.view(np.uint64)[:, None] * _PERMUTATIONS >> np.uint64(32)
    return bytes(mixed.min(axis=0).astype("<u4").tobytes())


def band_keys(signature: bytes) -> list[int]:
    """Near-duplicates are all but sure to share one."""
    return list(np.frombuffer(signature, "<i8", BANDS).tolist())
