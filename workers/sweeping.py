"""Work over stored posts: searching them for new entries of the bank, and scoring them again."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from workers.judging import evidence_of
from workers.matching.lookup import Pictures, keys_of
from workers.network import Array
from workers.pipeline import Pipeline
from workers.store import bank, deployment, posts, standings

ENTRIES_AT_A_TIME = 100_000
POSTS_SEARCHED, POSTS_SCORED = 1000, 250


def sweep(pipeline: Pipeline) -> Iterator[int]:
    """Search stored posts for the entries that are new. Yields how many each step changed."""
    while True:
        with pipeline.database.transaction() as cursor:
            entries, days, may_alert = bank.unswept(cursor, ENTRIES_AT_A_TIME)
        if not entries:
            return
        keys = np.unique(
            np.fromiter((key for entry in entries for key in entry.lookup_keys()), np.int64)
        )
        ids = {entry.id for entry in entries}
        pictures, after = Pictures((entry.id, entry.likenesses) for entry in entries), ""
        while True:
            with pipeline.database.transaction() as cursor:
                page = standings.recent(cursor, days, after, POSTS_SEARCHED)
            if not page:
                break
            suspects = [
                post_id
                for post_id, text, ocr_text, likenesses in page
                if _has_any(keys, keys_of(text, ocr_text))
                or any(pictures.near(bytes(likeness)) for likeness in likenesses)
            ]
            yield len(pipeline.rescore(_matching(pipeline, suspects, ids), may_alert))
            after = page[-1][0]
        with pipeline.database.transaction() as cursor:
            bank.mark_swept(cursor, entries)


def _has_any(ordered: Array, keys: list[int]) -> bool:
    places = ordered.searchsorted(keys)
    return bool(len(ordered)) and bool((ordered.take(places, mode="clip") == keys).any())


def _matching(pipeline: Pipeline, ids: list[str], entries: set[str]) -> list[str]:
    """Those that one of these entries really concerns. No other is scored again for nothing."""
    with pipeline.database.transaction() as cursor:
        deployed = deployment.current(cursor)
        evidence = evidence_of(cursor, posts.states(cursor, ids))
        findings = pipeline.judge.find(cursor, deployed, evidence)
        resting = {own.post_id for own in standings.of(cursor, ids).values() if own.entry}
    return [
        post.post_id
        for post, (match, allowed) in zip(evidence, findings, strict=True)
        if (match and match.id in entries) or allowed in entries or post.post_id in resting
    ]


def rescore_history(pipeline: Pipeline, may_alert: bool) -> Iterator[Counter[str]]:
    """Every post that another model scored last. Yields each step's decisions."""
    model, after = pipeline.live_scorer().card.name, ""
    while True:
        with pipeline.database.transaction() as cursor:
            ids = standings.scored_by_others(cursor, model, after, POSTS_SCORED)
        if not ids:
            return
        yield Counter(verdict.decision for verdict in pipeline.rescore(ids, may_alert))
        after = ids[-1]
