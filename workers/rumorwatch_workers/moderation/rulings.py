"""Applies a moderator's ruling to a post and its copies, and takes back their last action."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from rumorwatch_workers.domain.bank_entry import BankEntry
from rumorwatch_workers.domain.errors import RefusedError
from rumorwatch_workers.domain.evidence import PENDING
from rumorwatch_workers.domain.verdicts import Label
from rumorwatch_workers.matching.copies import is_copy
from rumorwatch_workers.matching.entry_encoding import is_findable
from rumorwatch_workers.moderation import bank_rulings, coverage, story_changes
from rumorwatch_workers.moderation.bank import Bank
from rumorwatch_workers.moderation.bank_rulings import BankChange
from rumorwatch_workers.moderation.coverage import Stamp
from rumorwatch_workers.moderation.review_queue import claimed_by
from rumorwatch_workers.pipeline.commit import Committer
from rumorwatch_workers.store import (
    audit_log,
    bank,
    clusters,
    current_verdicts,
    locks,
    posts,
    queue,
    rulings,
    story_edits,
)
from rumorwatch_workers.store.database import Cursor, Database
from rumorwatch_workers.store.evidence import evidence_of
from rumorwatch_workers.store.locks import Lock
from rumorwatch_workers.store.rulings import Action, Version

NO_SUCH_POST = "there is no such post; it may have been deleted"
STALE_UNDO = "nothing was undone, as your last action is now another one"


class RulingRequest(NamedTuple):
    post_id: str
    label: Label
    covers_cluster: bool = False
    """Cover the post's true copies, as they are now."""
    remembers: bool = False
    """Put the post in the bank if it is a rumor, and on the allow list if it is not."""
    note: str | None = None
    source: str | None = None
    seen: str | None = None
    """The post's stamp when the person looked at it."""
    counted: frozenset[str] = frozenset()
    """The stamps of the other posts that the person chose to cover."""


@dataclass
class Outcome:
    """What a ruling, or an undo, did."""

    post_id: str
    label: Label | None
    """None for a skip."""
    posts: set[str]
    act: int = 0
    bank: BankChange = field(default_factory=BankChange)


class Reversal(NamedTuple):
    """What undoing a split or a merge did."""

    post_id: str
    action: str
    story: int | None
    """The one that the posts are back in. None if they had all been moved on or deleted."""


def what_changed(seen: str, post_id: str, version: Version) -> str | None:
    """Why the post is no longer as it was seen. None if it still is."""
    before, now = Stamp.parse(seen), Stamp.of(post_id, version)
    if before.content != now.content:
        return "its words or images changed after you opened it"
    if before.act == now.act:
        return None
    if version.label is None:
        return "its ruling was undone after you opened it"
    return f"{version.who} ruled on it after you opened it: {version.label}"


@dataclass(frozen=True)
class Rulings:
    """A ruling or an undo is one transaction with its change to the bank."""

    database: Database
    committer: Committer
    bank: Bank

    def rule(self, who: str, request: RulingRequest) -> Outcome:
        """Raises RefusedError. Of the counted posts, it leaves out any that has changed since."""
        post_id, label = request.post_id, request.label
        remembers = request.remembers and label != "unsure"
        with self.database.transaction() as cursor:
            covered = _covered(cursor, who, request, among=None)
            changes_bank = remembers or bank_rulings.concerns(cursor, covered)
        outcome = Outcome(post_id, label, covered)

        def change(cursor: Cursor, _: Mapping[str, str]) -> None:
            # One may have changed before it was locked.
            outcome.posts = _covered(cursor, who, request, among=covered)
            outcome.act = audit_log.record_on_posts(cursor, who, label, post_id, outcome.posts)
            rulings.store(cursor, outcome.act, label, outcome.posts)
            queue.release(cursor, who)

        def change_bank(cursor: Cursor) -> None:
            entry = _entry(cursor, request) if remembers else None
            known = entry and _entry_of_a_copy(cursor, post_id, entry)
            outcome.bank = bank_rulings.apply(
                cursor, who, outcome.act, label, outcome.posts, None if known else entry
            )
            outcome.bank.entry = known or outcome.bank.entry

        self.committer.commit_in_parts(
            covered, change, bank_change=change_bank if changes_bank else None
        )
        self.bank.rescore(outcome.bank.removed)
        return outcome

    def last_action(self, who: str) -> Action | None:
        """The person's latest ruling, skip, split or merge that can still be undone."""
        with self.database.transaction() as cursor:
            return rulings.last_action(cursor, who)

    def undo(self, who: str, offered: str | None = None) -> Outcome | Reversal:
        """`offered` is the key of the action that the person was told they would undo."""
        action = self.last_action(who)
        if action is None:
            raise RefusedError("you have nothing to undo")
        if offered not in (None, action.key):
            raise RefusedError(STALE_UNDO)
        if action.label == "split" or action.label == "merge":
            return self._reverse(who, action.act or 0, action.label, action.post_id)
        with self.database.transaction() as cursor:
            if (act := action.act) is None:
                queue.unskip(cursor, who, action.post_id)
                return Outcome(action.post_id, None, set())
            outcome = Outcome(action.post_id, action.label, rulings.covered_by(cursor, act), act)

        def change(cursor: Cursor, _: Mapping[str, str]) -> None:
            if not rulings.withdraw(cursor, act):
                raise RefusedError(STALE_UNDO)
            audit_log.record_on_posts(
                cursor, who, "undo", action.post_id, outcome.posts, act=act, label=action.label
            )

        def change_bank(cursor: Cursor) -> None:
            outcome.bank = bank_rulings.withdraw(cursor, who, act)

        self.committer.commit_in_parts(outcome.posts, change, bank_change=change_bank)
        self.bank.rescore(outcome.bank.removed)
        return outcome

    def _reverse(self, who: str, act: int, action: str, post_id: str) -> Reversal:
        """It is logged even if nothing moves, so that earlier actions can then be undone."""
        story = None
        with self.database.transaction() as cursor:
            locks.acquire(cursor, Lock.STORIES)
            if not (moves := story_edits.moves(cursor, act)):
                raise RefusedError(STALE_UNDO)
            for move in moves:
                story = story_changes.take_back(cursor, who, move, action == "split") or story
                ids = move.post_ids
                audit_log.record_on_posts(
                    cursor, who, "undo", ids[0], ids, act=move.act, label=action
                )
        return Reversal(post_id, action, story)


def _covered(cursor: Cursor, who: str, request: RulingRequest, among: set[str] | None) -> set[str]:
    """Raises RefusedError unless the person may rule on the post as it is now."""
    post_id = request.post_id
    current = current_verdicts.of(cursor, [post_id]).get(post_id)
    version = next(iter(rulings.versions(cursor, [post_id])), None)
    if current is None or version is None:
        raise RefusedError(NO_SUCH_POST)
    if request.seen is not None and (change := what_changed(request.seen, post_id, version)):
        raise RefusedError(f"nothing was recorded: {change}")
    if (holder := queue.holder(cursor, current.cluster)) not in (None, who):
        raise RefusedError(claimed_by(holder))
    if not (request.covers_cluster or request.counted):
        return {post_id}
    ids = among or clusters.story_members(cursor, current.cluster)
    if request.counted:
        return {post_id} | coverage.unchanged(cursor, request.counted, ids)
    return {post_id} | coverage.true_copies(cursor, version, ids)


def _entry(cursor: Cursor, request: RulingRequest) -> BankEntry:
    (post,) = evidence_of(cursor, posts.states(cursor, [request.post_id]))
    if PENDING in post.images:
        raise RefusedError("the post cannot be remembered until its images have been read")
    entry = BankEntry.of(post, request.label == "not-rumor", request.note, request.source)
    if not is_findable(entry):
        raise RefusedError("the post has too little in it to be recognized again")
    return entry


def _entry_of_a_copy(cursor: Cursor, post_id: str, new: BankEntry) -> str | None:
    """An entry that says the same with other forwarding phrases, so that this one adds nothing."""
    matched = current_verdicts.of(cursor, [post_id])[post_id].entry
    if matched is None or new.note or new.source:
        return None
    for entry in bank.entries(cursor, [matched]):
        is_alike = entry.is_allowed == new.is_allowed and set(entry.digests) == set(new.digests)
        if is_alike and entry.content_key() != new.content_key() and is_copy(new.text, entry.text):
            return entry.id
    return None
