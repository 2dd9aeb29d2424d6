"""What moderators do: rule on posts, take that back, and keep the bank."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from workers.errors import RefusedError
from workers.judging import evidence_of
from workers.matching.denials import denials
from workers.matching.entry import Entry
from workers.matching.shingles import hash_of
from workers.pipeline import Pipeline
from workers.scoring.evidence import Evidence
from workers.store import acts, bank, clusters, posts, queue, rulings, standings
from workers.store.database import Cursor
from workers.verdict import Label

RECENT_DAYS = 7
POSTS_AT_A_TIME = 500


class Decision(NamedTuple):
    post_id: str
    label: Label
    covers_cluster: bool = False
    remembers: bool = False
    """Put the post in the bank if it is a rumor, and on the allow list if it is not."""
    note: str | None = None
    source: str | None = None
    seen: str | None = None
    """The post's `stamp` when the person looked at it."""


def stamp(cursor: Cursor, post: Evidence) -> str:
    """Changes when the post is edited, or somebody rules on it."""
    shown = [post.text, len(post.images), rulings.latest_act_on(cursor, post.post_id)]
    return str(hash_of(repr(shown)))


def rule(pipeline: Pipeline, who: str, decision: Decision) -> int:
    """Returns how many posts it covers. Raises RefusedError."""
    post_id, label = decision.post_id, decision.label
    with pipeline.database.transaction() as cursor:
        covered = _covered(cursor, decision)
    with pipeline.batch(covered) as batch:
        cursor = batch.cursor
        covered &= _covered(cursor, decision)  # One may have been edited before it was locked.
        cluster = standings.of(cursor, [post_id])[post_id].cluster
        (post,) = evidence_of(cursor, posts.states(cursor, [post_id]))
        if decision.seen not in (None, stamp(cursor, post)):
            raise RefusedError("the post was edited or ruled on after you opened it")
        if queue.holder(cursor, cluster) not in (None, who):
            raise RefusedError("another moderator has claimed this item")
        entry = Entry.of(post, label == "not-rumor", decision.note, decision.source)
        remembers = decision.remembers and label != "unsure"
        if remembers and not entry.can_be_found():
            raise RefusedError("the post has too little in it to be recognized again")
        act = acts.record(cursor, who, label, post_id, posts=len(covered), remembered=remembers)
        rulings.store(cursor, act, label, covered)
        queue.release(cursor, who)
    if remembers:
        add_entries(pipeline, who, [entry])
    return len(covered)


def _covered(cursor: Cursor, decision: Decision) -> set[str]:
    """Of a cluster, those that deny the claim are not covered with those that make it.

    Nor are those that have a ruling of their own.
    """
    standing = standings.of(cursor, [decision.post_id]).get(decision.post_id)
    if standing is None:
        raise RefusedError("there is no such post; it may have been deleted")
    if not decision.covers_cluster:
        return {decision.post_id}
    texts = clusters.unruled_members(cursor, standing.cluster, decision.post_id)
    side = denials(texts[decision.post_id])
    return {post_id for post_id, text in texts.items() if denials(text) == side}


def undo(pipeline: Pipeline, who: str) -> str:
    """Take back the person's latest decision. Returns the id of its post."""
    with pipeline.database.transaction() as cursor:
        act = rulings.last_act(cursor, who)
    if act is None:
        raise RefusedError("you have no decision to undo")
    post_id: str = act["subject"]
    if act["details"]["remembered"]:
        remove_entries(pipeline, who, [post_id])
    with pipeline.batch(act["posts"]) as batch:
        if rulings.withdraw(batch.cursor, act["id"]):
            acts.record(batch.cursor, who, "undo", post_id, act=act["id"], posts=len(act["posts"]))
    return post_id


def add_entries(
    pipeline: Pipeline,
    who: str,
    entries: Sequence[Entry],
    days: float = RECENT_DAYS,
    may_alert: bool = False,
) -> None:
    """New posts meet them at once, and those stored in so many days with the next sweep."""
    ids = [entry.id for entry in entries]
    with pipeline.database.transaction() as cursor:
        bank.add(cursor, entries, days, may_alert)
        action = "allow" if entries[0].is_allowed else "bank-add"
        acts.record(cursor, who, action, ids[0], entries=len(ids))
    _release(pipeline, ids)


def remove_entries(pipeline: Pipeline, who: str, ids: Collection[str]) -> set[str]:
    """Returns the ids that were there."""
    with pipeline.database.transaction() as cursor:
        removed = {entry.id for entry in bank.remove(cursor, ids)}
        if removed:
            acts.record(cursor, who, "bank-remove", min(removed), entries=len(removed))
    _release(pipeline, ids)
    return removed


def _release(pipeline: Pipeline, entries: Collection[str]) -> None:
    """Judge again the posts whose verdicts rest on what these entries were."""
    with pipeline.database.transaction() as cursor:
        resting = standings.resting_on(cursor, entries)
    for start in range(0, len(resting), POSTS_AT_A_TIME):
        pipeline.rescore(resting[start : start + POSTS_AT_A_TIME], may_alert=False)
