"""Searches stored posts for the bank's new entries."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from rumorwatch_workers.domain.bank_entry import BankEntry
from rumorwatch_workers.matching.bank_index import BankIndex
from rumorwatch_workers.matching.lookup import BankMatcher
from rumorwatch_workers.matching.pictures import PictureSearch
from rumorwatch_workers.matching.retellings import is_near
from rumorwatch_workers.matching.word_search import COMMENT_CHARACTERS, may_tell
from rumorwatch_workers.pipeline.commit import Committer
from rumorwatch_workers.store import bank, current_verdicts, deployment, posts, recent_words
from rumorwatch_workers.store.database import Database
from rumorwatch_workers.store.evidence import evidence_of
from rumorwatch_workers.store.paging import pages
from rumorwatch_workers.store.recent_words import PostWords

ENTRIES_AT_A_TIME = 100_000
POSTS_AT_A_TIME = 1000
# These are encoded, so that they are found in the other language too.
NEWEST_POSTS = 2000


@dataclass(frozen=True)
class RetroMatch:
    database: Database
    committer: Committer
    matcher: BankMatcher

    def run(self) -> Iterator[int]:
        """Until no entry is new. Yields how many posts each step changed."""
        while True:
            with self.database.transaction() as cursor:
                entries, days, may_alert = bank.unswept(cursor, ENTRIES_AT_A_TIME)
            if not entries:
                return
            ids = {entry.id for entry in entries}
            for suspects in self._suspects(entries, days):
                yield self._rescore(self._matching(suspects, ids), may_alert)
            with self.database.transaction() as cursor:
                bank.mark_swept(cursor, entries)

    def _rescore(self, ids: list[str], may_alert: bool) -> int:
        """A post whose alert went with a removed entry gets it back, even from a quiet search."""
        with self.database.transaction() as cursor:
            alerted = bank.once_alerted(cursor, ids)
        revisions = self.committer.commit_in_parts(alerted) if alerted else []
        return len(revisions + self.committer.rescore(set(ids) - alerted, may_alert))

    def _suspects(self, entries: list[BankEntry], days: float) -> Iterator[list[str]]:
        """Of each page of recent posts, those that may have an entry's words or pictures."""
        with self.database.transaction() as cursor:
            words = self.matcher.words(cursor, deployment.current(cursor).bank_version)
            pictures = PictureSearch(cursor, entries)
            newest = recent_words.newest(cursor, days, NEWEST_POSTS)
        index = words.index.only({entry.id for entry in entries})
        fetch = partial(recent_words.page, days=days, limit=POSTS_AT_A_TIME)
        for page in pages(self.database, fetch, attrgetter("id"), ""):
            with self.database.transaction() as cursor:
                pictured = pictures.suspects(cursor, [post.id for post in page])
            yield [
                post.id
                for post in page
                if post.id in pictured or _may_concern(index, post, post.id in newest)
            ]

    def _matching(self, ids: list[str], entries: set[str]) -> list[str]:
        """Those that one of these entries really concerns. No other is scored again for nothing."""
        with self.database.transaction() as cursor:
            version = deployment.current(cursor).bank_version
            evidence = evidence_of(cursor, posts.states(cursor, ids))
            findings = self.matcher.find(cursor, version, evidence)
            current = current_verdicts.of(cursor, ids)
        resting = {post_id for post_id, verdict in current.items() if verdict.entry}
        return [
            post.post_id
            for post, (match, allowed) in zip(evidence, findings, strict=True)
            if (match and match.id in entries) or allowed in entries or post.post_id in resting
        ]


def _may_concern(index: BankIndex, post: PostWords, is_new: bool) -> bool:
    """Encoding every stored post would take too long, so an older one must share rare terms."""
    if index.allowing(post.text):
        return True
    texts = [post.text, post.ocr_text, *(text[:COMMENT_CHARACTERS] for text in post.comments)]
    return bool(index.rows) and (
        any(may_tell(index, text) for text in texts if text)
        or (is_new and any(is_near(index.claims, text) for text in texts[:2]))
    )
