"""What people read of stories: those that are spreading, and all about one."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from rumorwatch_workers.domain.stories import Order, Story
from rumorwatch_workers.domain.verdicts import StanceLabel
from rumorwatch_workers.matching.lookup import BankMatcher, Neighbour
from rumorwatch_workers.matching.story_reading import DOUBTING, claim_in, stance_of
from rumorwatch_workers.moderation.coverage import Wording, survey
from rumorwatch_workers.store import deployment, posts, queue, stories, story_listing
from rumorwatch_workers.store.database import Cursor, Database
from rumorwatch_workers.store.evidence import evidence_of

NO_SUCH_STORY = "there is no such story; its posts may have been deleted"
SHOWN_SUBJECTS, SHOWN_PICTURES, SHOWN_CLUSTERS, READ_COMMENTS = 10, 8, 40, 60
CHART_STEPS = 48
STEP_MINUTES = (1, 2, 5, 10, 30, 60, 180, 360, 1440)


class Telling(NamedTuple):
    wording: Wording
    stance: StanceLabel
    is_main: bool
    """It starts ticked. None does once the story has a ruling, so a second press adds none."""


class Remark(NamedTuple):
    """A comment that asks or denies."""

    post_id: str
    text: str
    stance: StanceLabel


class StoryView(NamedTuple):
    story: Story
    volume: dict[datetime, Counter[str]]
    """Posts by their decision, for each step of time."""
    tellings: list[Telling]
    unlisted: int
    pictures: list[str]
    authors: list[dict[str, Any]]
    domains: list[dict[str, Any]]
    remarks: list[Remark]
    fact_checks: list[Neighbour]
    cluster: int
    holder: str | None


@dataclass(frozen=True)
class Stories:
    database: Database
    matcher: BankMatcher

    def top(self, order: Order, limit: int) -> list[Story]:
        with self.database.transaction() as cursor:
            return story_listing.top(cursor, order, limit)

    def with_posts(
        self, story: int, after: str, limit: int | None
    ) -> tuple[Story, list[str]] | None:
        """With the ids of its posts, in their order. None if it is gone."""
        with self.database.snapshot() as cursor:
            if (summary := _summary(cursor, story)) is None:
                return None
            return summary, story_listing.post_ids(cursor, summary.id, after, limit)

    def view(self, story: int) -> StoryView | None:
        """None if it is gone."""
        with self.database.transaction() as cursor:  # Matching may write the bank's vectors.
            bank_version = deployment.current(cursor).bank_version
            self.matcher.words(cursor, bank_version)
        with self.database.snapshot() as cursor:
            if (summary := _summary(cursor, story)) is None:
                return None
            story = summary.id
            if not (clusters := story_listing.largest_clusters(cursor, story, SHOWN_CLUSTERS)):
                return None
            main = min(clusters, key=lambda told: told.ruled == told.size)
            coverage = survey(cursor, main.post_id, main.cluster)
            (evidence,) = evidence_of(cursor, posts.states(cursor, [main.post_id]))
            nearest = self.matcher.shown_beside(cursor, bank_version, evidence)
            wordings = [Wording(coverage.version, True, [coverage.stamp, *coverage.copies])]
            wordings += coverage.wordings
            pictures = [digest for wording in wordings for digest in wording.example.digests()]
            return StoryView(
                summary,
                _volume(cursor, summary),
                _tellings(wordings),
                coverage.unlisted,
                list(dict.fromkeys(pictures))[:SHOWN_PICTURES],
                story_listing.subjects(cursor, story, False, SHOWN_SUBJECTS),
                story_listing.subjects(cursor, story, True, SHOWN_SUBJECTS),
                _remarks(story_listing.comments(cursor, story, READ_COMMENTS)),
                nearest,
                main.cluster,
                queue.holder(cursor, main.cluster),
            )


def _summary(cursor: Cursor, story: int) -> Story | None:
    current = stories.current_id(cursor, story)
    return None if current is None else story_listing.summary(cursor, current)


def _volume(cursor: Cursor, summary: Story) -> dict[datetime, Counter[str]]:
    start = summary.first_at.replace(second=0, microsecond=0)
    span = summary.last_at - start
    least = span / CHART_STEPS / timedelta(minutes=1)
    step = timedelta(minutes=next((m for m in STEP_MINUTES if m >= least), math.ceil(least)))
    volume = {start + step * at: Counter[str]() for at in range(span // step + 1)}
    for at, decision, count in story_listing.volume(cursor, summary.id, start, step):
        volume.setdefault(start + step * at, Counter())[decision] = count
    return volume


def _tellings(wordings: list[Wording]) -> list[Telling]:
    """The first is the main one. A stance is towards the commonest wording that spreads it."""
    texts = [wording.example.text for wording in wordings]
    claim = claim_in(next((text for text in texts if stance_of(text) not in DOUBTING), ""))
    stances = [stance_of(text, claim) for text in texts]
    is_new = not any(wording.example.label for wording in wordings)
    return [
        Telling(wording, stance, is_new and not at and stance not in DOUBTING)
        for at, (wording, stance) in enumerate(zip(wordings, stances, strict=True))
    ]


def _remarks(comments: list[tuple[str, str]]) -> list[Remark]:
    remarks = (Remark(post_id, text, stance_of(text)) for post_id, text in comments)
    return [remark for remark in remarks if remark.stance in DOUBTING]
