"""What a moderator does with a story: rule on its wordings, split it, merge it, name its claim."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rumorwatch_workers.domain.errors import RefusedError
from rumorwatch_workers.domain.verdicts import Label
from rumorwatch_workers.moderation import coverage
from rumorwatch_workers.moderation.bank_editor import BankEditor, Draft
from rumorwatch_workers.moderation.rulings import Outcome, RulingRequest, Rulings
from rumorwatch_workers.moderation.stories import NO_SUCH_STORY
from rumorwatch_workers.moderation.story_changes import check_is_free, settle
from rumorwatch_workers.store import (
    audit_log,
    clusters,
    current_verdicts,
    locks,
    stories,
    story_listing,
)
from rumorwatch_workers.store.database import Cursor, Database
from rumorwatch_workers.store.locks import Lock


@dataclass(frozen=True)
class StoryEditor:
    """Its methods raise RefusedError. `ticked` holds the stamps of the posts that were chosen."""

    database: Database
    rulings: Rulings
    bank_editor: BankEditor

    def rule(
        self, who: str, story: int, ticked: Sequence[str], label: Label, banks: bool
    ) -> Outcome:
        """With `banks`, the first ticked wording of a rumor goes in the bank."""
        with self.database.transaction() as cursor:
            (seen, post_id), *_ = _ticked_posts(cursor, _current(cursor, story), ticked).items()
        remembers, counted = banks and label == "rumor", frozenset(ticked) - {seen}
        request = RulingRequest(post_id, label, remembers=remembers, seen=seen, counted=counted)
        return self.rulings.rule(who, request)

    def split(self, who: str, story: int, ticked: Sequence[str]) -> int:
        """The ticked posts and their near-copies become a new story. Returns its id."""
        with self.database.transaction() as cursor:
            locks.acquire(cursor, Lock.STORIES)
            story = _current(cursor, story)
            ids = _ticked_posts(cursor, story, ticked).values()
            moved = {current.cluster for current in current_verdicts.of(cursor, ids).values()}
            if not stories.clusters(cursor, story) - moved:
                raise RefusedError("nothing would be left: near-copies stay together")
            check_is_free(cursor, who, story)
            (new,) = clusters.new_ids(cursor, 1)
            stories.place(cursor, moved, new)
            _log(cursor, who, "split", new, story, new)
            settle(cursor, [story, new])
        return new

    def merge(self, who: str, ids: Collection[int]) -> int:
        """Into the oldest of them, whose id is returned."""
        with self.database.transaction() as cursor:
            locks.acquire(cursor, Lock.STORIES)
            chosen = sorted({_current(cursor, story) for story in ids})
            if len(chosen) < 2:
                raise RefusedError("choose at least two stories to merge")
            for story in chosen:
                check_is_free(cursor, who, story)
            kept, *others = chosen
            for story in others:
                _log(cursor, who, "merge", story, story, kept)
                stories.merge(cursor, story, kept)
            settle(cursor, [kept])
        return kept

    def bank_claim(self, who: str, story: int, claim: Draft) -> str:
        """As a known rumor, which also becomes the story's title. Returns the entry's id."""
        with self.database.transaction() as cursor:
            _current(cursor, story)
        entry = self.bank_editor.add(who, claim, [], is_allowed=False, may_alert=False)
        with self.database.transaction() as cursor:
            locks.acquire(cursor, Lock.STORIES)
            stories.name_entry(cursor, stories.current_id(cursor, story) or story, entry)
        return entry


def _current(cursor: Cursor, story: int) -> int:
    if (current := stories.current_id(cursor, story)) is None:
        raise RefusedError(NO_SUCH_STORY)
    return current


def _ticked_posts(cursor: Cursor, story: int, ticked: Sequence[str]) -> dict[str, str]:
    """By stamp, in the order of the ticks: those that are still as they were seen."""
    if not ticked:
        raise RefusedError("tick at least one wording")
    present = coverage.by_stamp(cursor, story_listing.post_ids(cursor, story))
    if not (found := {stamp: present[stamp] for stamp in ticked if stamp in present}):
        raise RefusedError("the ticked posts changed after you opened the page")
    return found


def _log(cursor: Cursor, who: str, action: str, moved: int, source: int, target: int) -> None:
    """With the posts of the story `moved`."""
    if not (ids := story_listing.post_ids(cursor, moved)):
        raise RefusedError(NO_SUCH_STORY)
    details: dict[str, object] = {"story": source, "into": target}
    if (summary := story_listing.summary(cursor, moved)) and summary.entry:
        details["entry"] = summary.entry
    audit_log.record_on_posts(cursor, who, action, ids[0], ids, **details)
