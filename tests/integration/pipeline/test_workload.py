"""However a batch comes, no transaction scores more text than the budget."""

from unittest.mock import Mock

import pytest

from rumorwatch_workers.domain.errors import ServiceDownError
from rumorwatch_workers.pipeline import workload
from rumorwatch_workers.pipeline.commit import Committer
from rumorwatch_workers.store import audit_log, rulings
from tests.samples import ORDINARY, events, stored

LONG = ORDINARY * 10
IDS = [*"abcd"]


@pytest.fixture
def transactions(monkeypatch):
    """The posts of each, with a budget that two long posts fit and three do not."""

    def commit(committer, ids, *rest, original=Committer.commit, **options):
        seen.append(sorted(ids))
        return original(committer, ids, *rest, **options)

    seen = []
    monkeypatch.setattr(workload, "TRANSACTION_BYTES", 2.5 * len(LONG.encode()))
    monkeypatch.setattr(Committer, "commit", commit)
    return seen


@pytest.mark.parametrize("way", ["live", "history"])
def test_long_posts_are_committed_a_few_at_a_time(application, transactions, way):
    posts = events(*({"id": post_id, "text": LONG} for post_id in IDS))
    if way == "live":
        written = application.ingest.take_events(posts)
    else:
        written = application.ingest.take_history(posts, may_alert=False)
    assert transactions == [["a", "b"], ["c", "d"]]
    assert sorted(verdict.post_id for verdict in written) == list(stored(application)) == IDS


@pytest.mark.parametrize("part", ["text", "comments"])
def test_short_comments_and_rescoring_count_the_stored_text(application, transactions, part):
    long = {"text": LONG, "comments": [{"id": "c", "text": LONG}]}[part]
    application.ingest.take_events(events(*({"id": id_, "text": "嗯", part: long} for id_ in IDS)))
    transactions.clear()
    application.ingest.take_events(events(*({"id": "1", "post_id": p, "text": "嗯"} for p in IDS)))
    application.committer.rescore(IDS, may_alert=False)
    assert transactions == [["a", "b"], ["c", "d"]] * 2


def test_short_posts_share_one_transaction(application, transactions):
    application.ingest.take_events(events(*({"id": id_, "text": ORDINARY} for id_ in IDS)))
    assert transactions == [IDS]


def test_change_to_many_long_posts_is_one_transaction_and_maintenance_finishes_their_revisions(
    application, transactions, monkeypatch
):
    def rule(cursor, versions):
        assert list(versions) == IDS
        act = audit_log.record_on_posts(cursor, "ana", "rumor", "a", IDS)
        rulings.store(cursor, act, "rumor", IDS)

    def ruled():
        return [id_ for id_, verdict in stored(application).items() if verdict["ruling"]]

    application.ingest.take_events(events(*({"id": post_id, "text": LONG} for post_id in IDS)))
    transactions.clear()
    with monkeypatch.context() as patch:
        patch.setattr(Committer, "revise_stale", Mock(side_effect=ServiceDownError))
        with pytest.raises(ServiceDownError):
            application.committer.commit_in_parts(IDS, rule)
    assert ruled() == ["a", "b"]
    assert application.maintenance.follow_originals() == 2
    assert (ruled(), transactions) == (IDS, [["a", "b"], ["c", "d"]])
    assert not application.ingest.has_stale_reposts()
