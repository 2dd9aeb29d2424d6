"""The second half of a batch: its posts are judged, and all that follows from that is written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from workers import metrics
from workers.alerting import Alerter
from workers.judging import Judge, Revision
from workers.store import outbox, posts, standings, verdicts
from workers.store.database import Cursor
from workers.store.deployment import Deployment
from workers.store.outbox import Message, Topic
from workers.store.standings import Standing
from workers.storing import Batch
from workers.triage import triage
from workers.verdict import Verdict


@dataclass(frozen=True)
class Settler:
    judge: Judge
    alerter: Alerter
    has_broker: bool
    """With none, nothing would ever take verdicts from the outbox."""

    def settle(self, batch: Batch, deployed: Deployment, is_quiet: bool) -> list[Verdict]:
        cursor = batch.cursor
        states, before = posts.states(cursor, batch.versions), standings.of(cursor, batch.versions)
        revisions = self.judge.revise(cursor, deployed, states)
        if is_quiet:
            revisions = _silenced(cursor, revisions, before)
        with metrics.STAGE_SECONDS.labels("write").time():
            verdicts.store_revisions(cursor, [(own.verdict, own.fingerprint) for own in revisions])
            if self.has_broker:
                outbox.add(cursor, [m for own in revisions for m in self._messages(own, before)])
            woken = [
                p.id
                for p in states
                if p.may_alert and p.id in before and not before[p.id].may_alert
            ]
            triage(cursor, self.alerter, before, revisions, woken, batch.deleted)
        return [own.verdict for own in revisions]

    def _messages(self, revision: Revision, before: Mapping[str, Standing]) -> Iterator[Message]:
        post, verdict = revision.post, revision.verdict
        yield Message(Topic.VERDICTS, post.id, verdict.model_dump_json())
        if post.may_alert and verdict.decision == "review" != _decision(before, post.id):
            yield self.alerter.review_notice(post, verdict)


def _decision(before: Mapping[str, Standing], post_id: str) -> str | None:
    return before[post_id].decision if post_id in before else None


def _silenced(
    cursor: Cursor, revisions: list[Revision], before: Mapping[str, Standing]
) -> list[Revision]:
    """The posts that have risen become history."""
    risen = {
        own.post.id
        for own in revisions
        if _decision(before, own.post.id) not in ("alert", own.verdict.decision)
        and own.verdict.decision in standings.FLAGGED
    }
    posts.silence(cursor, list(risen))
    return [
        own._replace(post=own.post._replace(may_alert=False)) if own.post.id in risen else own
        for own in revisions
    ]
