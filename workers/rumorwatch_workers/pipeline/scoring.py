"""Stored evidence to revisions: the model's score, overruled by the bank and by people."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from pydantic_core import to_json

from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.verdicts import Ruling, Verdict
from rumorwatch_workers.environment import metrics
from rumorwatch_workers.matching.lookup import BankMatcher, Finding
from rumorwatch_workers.pipeline.policy import decide
from rumorwatch_workers.pipeline.watchlist import Hits, find_hits
from rumorwatch_workers.registry.models import Models
from rumorwatch_workers.store import deployment, rulings, verdicts
from rumorwatch_workers.store.database import Cursor
from rumorwatch_workers.store.deployment import Deployment
from rumorwatch_workers.store.evidence import evidence_of
from rumorwatch_workers.store.posts import PostState


class Revision(NamedTuple):
    post: PostState
    evidence: Evidence
    verdict: Verdict
    fingerprint: str


def revise(
    cursor: Cursor,
    deployed: Deployment,
    states: Sequence[PostState],
    models: Models,
    matcher: BankMatcher,
) -> list[Revision]:
    """Only for the posts whose evidence, model, match, ruling, trust or watch has changed."""
    live = models.named(cursor, deployed.live)
    evidence = evidence_of(cursor, states)
    findings = matcher.find(cursor, deployed.bank_version, evidence)
    ruled = rulings.in_force(cursor, [post.id for post in states])
    listed = find_hits(cursor, {post.id: post for post in states}, evidence)
    changed, unscored, overruled = [], [], []
    for post, known, finding in zip(states, evidence, findings, strict=True):
        shown = known.fingerprint(live.card.name)
        fingerprint = shown + _mark(finding, ruled.get(post.id), listed[post.id])
        if fingerprint != post.fingerprint:
            changed.append((post, known, finding, fingerprint))
            if (post.fingerprint or "").startswith(shown):
                overruled.append(post.id)
            else:
                unscored.append(known)
    scored = verdicts.latest(cursor, overruled)
    with metrics.STAGE_SECONDS.labels("score").time():
        scored |= {verdict.post_id: verdict for verdict in live.score_all(unscored)}
    if deployed.shadow:
        shadow = models.named(cursor, deployed.shadow)
        deployment.store_shadow_scores(cursor, shadow.score_all(unscored))

    revisions = []
    for post, known, finding, fingerprint in changed:
        verdict = scored[post.id]
        verdict.revision, verdict.ruling = post.revision + 1, ruled.get(post.id)
        verdict.match, verdict.allowed = finding
        verdict.trust, verdict.watch = listed[post.id]
        verdict.decision = decide(verdict, live.card.thresholds)
        revisions.append(Revision(post, known, verdict, fingerprint))
    return revisions


def _mark(finding: Finding, ruling: Ruling | None, hits: Hits) -> str:
    listed = hits if any(hits) else ()
    if not (finding.match or finding.allowed or ruling or listed):
        return ""
    # The fields left out follow from the others and the evidence, and older marks lack them.
    derived = {"is_copy", "stance", "passage", "rating"}
    match = finding.match and finding.match.model_dump(exclude=derived)
    return hashlib.sha256(to_json([match, finding.allowed, ruling, *listed])).hexdigest()[:16]
