"""Adds and ends trust and watches, and brings stored verdicts up to date with them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from rumorwatch_workers.domain.errors import RefusedError
from rumorwatch_workers.domain.roles import Account, Role
from rumorwatch_workers.domain.watchlist import (
    MAX_PHRASES,
    Action,
    WatchlistEntry,
    WatchlistRequest,
)
from rumorwatch_workers.pipeline.commit import Committer
from rumorwatch_workers.pipeline.rescoring import POSTS_AT_A_TIME
from rumorwatch_workers.pipeline.watchlist import Candidate
from rumorwatch_workers.store import audit_log, deployment, subjects, watchlist
from rumorwatch_workers.store.database import Cursor, Database
from rumorwatch_workers.store.paging import pages
from rumorwatch_workers.store.watchlist import Progress

NEEDED_ROLE: dict[Action, Role] = {"trust": "admin", "watch": "moderator"}
SCANNED_AT_A_TIME = 2000
LISTED_AT_A_TIME = 1000
STEP_SECONDS = 2
CLOCK = "rumorwatch"
"""Who, in the log, ends an entry that has expired."""


class ForbiddenError(RefusedError):
    """The account's role is too low."""


@dataclass(frozen=True)
class Watchlist:
    """A change applies to new posts at once, and to stored ones through `catch_up`."""

    database: Database
    committer: Committer

    def add(self, account: Account, request: WatchlistRequest) -> WatchlistEntry:
        """It replaces an entry with the same action and subject. Raises RefusedError."""
        _check_role(account, request.action)
        with self.database.transaction() as cursor:
            deployment.hold(cursor)
            _end_expired(cursor)
            same = watchlist.on(cursor, [request.subject()])
            watchlist.end(cursor, [old.id for old in same if old.action == request.action])
            if request.kind == "phrase" and len(watchlist.on(cursor, [], True)) >= MAX_PHRASES:
                raise RefusedError(f"at most {MAX_PHRASES} phrases can be watched")
            entry = watchlist.add(cursor, account.name, request)
            _log(cursor, account.name, entry.action, entry)
        return entry

    def remove(self, account: Account, id_: int) -> bool:
        """Returns False if there is no such entry."""
        with self.database.transaction() as cursor:
            deployment.hold(cursor)
            if entry := watchlist.get(cursor, id_):
                _check_role(account, entry.action)
                watchlist.end(cursor, [id_])
                _log(cursor, account.name, f"{entry.action}-remove", entry)
        return entry is not None

    def page(
        self, before: int | None, limit: int, action: Action | None = None
    ) -> list[WatchlistEntry]:
        with self.database.transaction() as cursor:
            return watchlist.page(cursor, before, limit, action)

    def listing(self) -> Iterator[WatchlistEntry]:
        """Every entry in force, the newest first."""
        fetch = partial(watchlist.page, limit=LISTED_AT_A_TIME)
        for entries in pages(self.database, fetch, attrgetter("id"), None):
            yield from entries

    def catch_up(self) -> Iterator[int]:
        """End what has expired, and revise the posts that changes bear on.

        It yields each step's number of revisions. Any process can go on where another stopped.
        """
        with self.database.transaction() as cursor:
            if watchlist.expired(cursor):
                deployment.hold(cursor)
                _end_expired(cursor)
        while True:
            with self.database.transaction() as cursor:
                if (progress := watchlist.unapplied(cursor)) is None:
                    return
                ids, last = _next_posts(cursor, progress)
            revised = self.committer.commit_in_parts(ids) if ids else []
            with self.database.transaction() as cursor:
                watchlist.advance(cursor, progress, last)
            yield len(revised)

    def catch_up_briefly(self) -> bool:
        """For about STEP_SECONDS. Returns whether work may be left."""
        deadline = time.monotonic() + STEP_SECONDS
        return any(time.monotonic() > deadline for _ in self.catch_up())


def _check_role(account: Account, action: Action) -> None:
    if not account.can_be(NEEDED_ROLE[action]):
        raise ForbiddenError(f"this needs the role {NEEDED_ROLE[action]}")


def _end_expired(cursor: Cursor) -> None:
    for entry in watchlist.expired(cursor):
        watchlist.end(cursor, [entry.id])
        _log(cursor, CLOCK, f"{entry.action}-expire", entry)


def _log(cursor: Cursor, who: str, action: str, entry: WatchlistEntry) -> None:
    details = entry.model_dump(mode="json", include={"id", "kind", "reason", "expires_at"})
    audit_log.record(cursor, who, action, str(entry.subject()), **details)


def _next_posts(cursor: Cursor, progress: Progress) -> tuple[list[str], str | None]:
    """Some that the entry bears on, and the last id that was looked at. None: none was left."""
    entry, is_ended, after = progress
    if is_ended:
        ids = watchlist.resting_on(cursor, entry, after, POSTS_AT_A_TIME)
    elif entry.kind == "author":
        ids = subjects.post_ids(cursor, entry.subject(), after, POSTS_AT_A_TIME)
    else:
        rows = watchlist.wordings(cursor, after, SCANNED_AT_A_TIME)
        ids = [row[0] for row in rows if Candidate(*row[1:]).meets(entry)][:POSTS_AT_A_TIME]
        if rows and len(ids) < POSTS_AT_A_TIME:
            return ids, rows[-1][0]
    return ids, ids[-1] if ids else None
