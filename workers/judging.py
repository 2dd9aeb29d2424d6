"""Stored evidence to revisions: the model's score, overruled by the bank and by people."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from pydantic_core import to_json

from workers import metrics
from workers.matching.lookup import Finding, Lookup
from workers.models import Models
from workers.scoring.card import Thresholds
from workers.scoring.evidence import Evidence, sample_comments
from workers.store import deployment, images, posts, rulings, verdicts
from workers.store.database import Cursor
from workers.store.deployment import Deployment
from workers.store.posts import PostState
from workers.verdict import Decision, Ruling, Verdict


class Revision(NamedTuple):
    post: PostState
    evidence: Evidence
    verdict: Verdict
    fingerprint: str


def evidence_of(cursor: Cursor, states: Sequence[PostState]) -> list[Evidence]:
    comments = posts.comment_candidates(cursor, [post.id for post in states if post.comments_seen])
    outcomes = images.outcomes_of(cursor, [post.id for post in states])
    return [
        Evidence(
            post.id,
            post.text,
            outcomes.get(post.id, ()),
            sample_comments(comments.get(post.id, ())),
            post.comments_seen,
        )
        for post in states
    ]


def decide(verdict: Verdict, thresholds: Thresholds) -> Decision:
    """A person outranks the allow list, which outranks a known rumor, which outranks the score."""
    if verdict.ruling and verdict.ruling.label != "unsure":
        return "alert" if verdict.ruling.label == "rumor" else "pass"
    if verdict.allowed:
        return "pass"
    by_score = "unscored" if verdict.score is None else thresholds.decide(verdict.score)
    if verdict.match is None:
        return by_score
    is_plain = verdict.match.by != "image" or by_score == "alert"
    return "alert" if is_plain and not verdict.match.debunks else "review"


class Judge:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._lookup: Lookup | None = None

    def revise(
        self, cursor: Cursor, deployed: Deployment, states: Sequence[PostState]
    ) -> list[Revision]:
        """Only for the posts whose evidence, model, match or ruling has changed."""
        live = self._models.named(cursor, deployed.live)
        evidence = evidence_of(cursor, states)
        findings = self.find(cursor, deployed, evidence)
        ruled = rulings.standing(cursor, [post.id for post in states])
        changed, unscored, overruled = [], [], []
        for post, known, finding in zip(states, evidence, findings, strict=True):
            shown = known.fingerprint(live.card.name)
            fingerprint = shown + _mark(finding, ruled.get(post.id))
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
            shadow = self._models.named(cursor, deployed.shadow)
            deployment.store_shadow_scores(cursor, shadow.score_all(unscored))

        revisions = []
        for post, known, finding, fingerprint in changed:
            verdict = scored[post.id]
            verdict.revision, verdict.ruling = post.revision + 1, ruled.get(post.id)
            verdict.match, verdict.allowed = finding
            verdict.decision = decide(verdict, live.card.thresholds)
            revisions.append(Revision(post, known, verdict, fingerprint))
        return revisions

    def find(
        self, cursor: Cursor, deployed: Deployment, evidence: Sequence[Evidence]
    ) -> list[Finding]:
        lookup = self._lookup
        if lookup is None or lookup.version != deployed.bank_version:
            lookup = self._lookup = Lookup(cursor, deployed.bank_version)
        with metrics.STAGE_SECONDS.labels("match").time():
            return lookup.find(cursor, evidence)


def _mark(finding: Finding, ruling: Ruling | None) -> str:
    if not (finding.match or finding.allowed or ruling):
        return ""
    return hashlib.sha256(to_json([*finding, ruling])).hexdigest()[:16]
