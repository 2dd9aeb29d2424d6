"""What people read of the store: the feed, one post, the log and exports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from rumorwatch_workers.domain.bank_entry import BankEntry
from rumorwatch_workers.domain.evidence import PENDING, Evidence
from rumorwatch_workers.domain.feed_filter import FeedFilter, LogFilter
from rumorwatch_workers.domain.verdicts import Verdict
from rumorwatch_workers.matching.entry_encoding import is_findable
from rumorwatch_workers.matching.lookup import BankMatcher, Neighbour
from rumorwatch_workers.moderation.coverage import Coverage, survey
from rumorwatch_workers.moderation.rulings import what_changed
from rumorwatch_workers.moderation.subjects import PostSignals, signals_of
from rumorwatch_workers.store import (
    audit_log,
    deployment,
    feed,
    image_analyses,
    posts,
    queue,
    rulings,
    verdicts,
)
from rumorwatch_workers.store.database import Database
from rumorwatch_workers.store.evidence import evidence_of
from rumorwatch_workers.store.paging import pages

REVISIONS = 60


class PostView(NamedTuple):
    post: Evidence
    details: dict[str, Any]
    verdict: Verdict
    history: list[dict[str, Any]]
    holder: str | None
    """Who has claimed it."""
    coverage: Coverage
    can_be_banked: bool
    can_be_allowed: bool
    signals: PostSignals
    nearest: Sequence[Neighbour] = ()


class PostStatus(NamedTuple):
    """What an open page keeps asking."""

    change: str | None
    comments_seen: int
    holder: str | None


@dataclass(frozen=True)
class Feed:
    database: Database
    matcher: BankMatcher = field(default_factory=BankMatcher)

    def page(self, wanted: FeedFilter, limit: int) -> dict[str, Any]:
        """The latest rows, how the pipeline is keeping up, and the sources to choose from."""
        with self.database.transaction() as cursor:
            return {
                "rows": feed.page(cursor, wanted, limit),
                "pulse": feed.pulse(cursor) | {"queue": queue.length(cursor)},
                "sources": feed.sources(cursor),
            }

    def export(self, wanted: FeedFilter) -> Iterator[tuple[Verdict, dict[str, Any]]]:
        """By post id: each current verdict, with its post's other columns."""
        fetch = partial(feed.export_page, wanted=wanted)
        for rows in pages(self.database, fetch, itemgetter("id"), ""):
            yield from ((row["verdict"], row) for row in rows if row["verdict"])

    def verdict(self, post_id: str) -> Verdict | None:
        with self.database.transaction() as cursor:
            return verdicts.latest(cursor, [post_id]).get(post_id)

    def post(self, post_id: str) -> PostView | None:
        if (view := self._view(post_id)) is None:
            return None
        with self.database.transaction() as cursor:  # The matcher may store vectors.
            version = deployment.current(cursor).bank_version
            return view._replace(nearest=self.matcher.shown_beside(cursor, version, view.post))

    def _view(self, post_id: str) -> PostView | None:
        with self.database.snapshot() as cursor:  # An explanation's spans must fit the text.
            details = posts.details(cursor, post_id)
            if details is None:
                return None
            (post,) = evidence_of(cursor, posts.states(cursor, [post_id]))
            is_read = PENDING not in post.images
            return PostView(
                post,
                details,
                verdicts.latest(cursor, [post_id])[post_id],
                verdicts.history(cursor, post_id, REVISIONS),
                queue.holder(cursor, details["cluster"]),
                survey(cursor, post_id, details["cluster"]),
                is_read and is_findable(BankEntry.of(post, False, None, None)),
                is_read and is_findable(BankEntry.of(post, True, None, None)),
                signals_of(cursor, post_id),
            )

    def status(self, post_id: str, seen: str) -> PostStatus | None:
        """None if the post is gone."""
        with self.database.snapshot() as cursor:
            if (details := posts.details(cursor, post_id)) is None:
                return None
            (post,), (version,) = (
                posts.states(cursor, [post_id]),
                rulings.versions(cursor, [post_id]),
            )
            holder = queue.holder(cursor, details["cluster"])
        return PostStatus(what_changed(seen, post_id, version), post.comments_seen, holder)

    def excerpt(self, post_id: str) -> str | None:
        with self.database.transaction() as cursor:
            return feed.excerpt(cursor, post_id)

    def comments(self, post_id: str, start: int, limit: int) -> list[dict[str, Any]]:
        with self.database.transaction() as cursor:
            return feed.comments(cursor, post_id, start, limit)

    def thumbnail(self, digest: str) -> bytes | None:
        with self.database.transaction() as cursor:
            return image_analyses.thumbnail(cursor, digest)

    def log(self, wanted: LogFilter, limit: int) -> dict[str, Any]:
        """Its lines, and the people to choose from."""
        with self.database.transaction() as cursor:
            return {
                "acts": audit_log.page(cursor, wanted, limit),
                "people": audit_log.people(cursor),
            }

    def posts_of_act(self, act: int, after: str, limit: int) -> list[dict[str, Any]]:
        with self.database.transaction() as cursor:
            return audit_log.posts_of(cursor, act, after, limit)
