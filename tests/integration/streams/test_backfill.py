import multiprocessing
from datetime import UTC, datetime

import pytest

from rumorwatch_streams import backfill, history_pool
from rumorwatch_streams.backfill import Backfill
from rumorwatch_streams.history_pool import HistoryPool
from rumorwatch_streams.kafka.broker import topic_name
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.topics import Topic
from rumorwatch_workers.pipeline import story_grouping
from rumorwatch_workers.readers.files import Reader, Rejections
from rumorwatch_workers.readers.options import ReadOptions
from rumorwatch_workers.store import locks
from rumorwatch_workers.store.database import Database
from tests.command import rumorwatch
from tests.samples import ENGLISH, IMAGES, ORDINARY, RUMOR, stored, write_records
from tests.stories import BANK_RUN, BRIDGE, story_of


def job(application, **options):
    return Backfill(
        application.settings,
        application.database,
        application.ingest,
        Reader(ReadOptions(), Rejections(print)),
        **options,
    )


def test_backfill_resumes_after_its_last_whole_batch(application, query, tmp_path, monkeypatch):
    monkeypatch.setattr(backfill, "BATCH_POSTS", 4)
    path = write_records(tmp_path / "posts.jsonl", [{"id": n, "text": ENGLISH} for n in range(10)])

    def interrupt(verdict):
        if verdict.post_id == "5":
            raise KeyboardInterrupt

    application.committer.listeners.append(interrupt)
    with pytest.raises(KeyboardInterrupt):
        job(application).take_file(path)
    again = job(application)
    again.take_file(path)
    assert again.stored == 6
    assert query("SELECT count(*), max(revision) FROM verdicts") == [(10, 1)]


@pytest.fixture
def pooled(monkeypatch):
    """Even a small file goes to two processes, in batches of four posts."""
    monkeypatch.setattr(backfill, "BATCH_POSTS", 4)
    monkeypatch.setattr(backfill, "POOLED_BYTES", 0)
    for module in backfill, history_pool:
        monkeypatch.setattr(module, "PROCESSES", 2)


TEXTS = [*BANK_RUN, *BRIDGE, RUMOR, ENGLISH, ORDINARY]
HISTORY = [{"id": f"p{at}", "text": text} for at, text in enumerate(TEXTS * 2)]


@pytest.mark.usefixtures("pooled")
def test_processes_share_a_backfill_and_encode_each_claim_once(
    application, scorer, tmp_path, monkeypatch
):
    collision, pictured = {"id": "p15", "text": RUMOR}, {"id": "q", "images": ["absent.png"]}
    path = write_records(tmp_path / "posts.jsonl", [*HISTORY, collision, pictured])
    in_this_process = []
    application.committer.listeners.append(lambda verdict: in_this_process.append(verdict.post_id))
    history = job(application, stories=application.story_grouping)
    history.run([path], [])
    assert history.finish().startswith("17 events stored, 1 rejected, 0 outside the time range, 17")
    assert in_this_process == ["q"]
    for post in HISTORY:
        expected = scorer.score(Evidence(post["id"], post["text"]))
        assert application.feed.verdict(post["id"]) == expected

    encoded = []
    monkeypatch.setattr(story_grouping, "claim_to_group", encoded.append)
    application.story_grouping.catch_up()
    assert encoded == ["\n"]
    assert story_of(application, "p3") == story_of(application, "p4")


@pytest.mark.usefixtures("pooled")
def test_backfill_goes_on_when_one_of_its_processes_dies(application, tmp_path, monkeypatch):
    def submit(pool, *batch, original=HistoryPool.submit):
        taken = original(pool, *batch)
        for process in set(multiprocessing.active_children()) - earlier:
            process.kill()
        return taken

    earlier = set(multiprocessing.active_children())
    monkeypatch.setattr(HistoryPool, "submit", submit)
    history = job(application)
    history.run([write_records(tmp_path / "posts.jsonl", HISTORY)], [])
    assert history.stored == len(stored(application)) == len(HISTORY)


def test_time_range_picks_posts_with_their_late_comments(application, query, tmp_path):
    late = [{"id": "c", "text": "假的", "created_at": "2026-09-01"}]
    posts = [
        {"id": day, "text": RUMOR, "created_at": f"2026-05-0{day}", "comments": late}
        for day in (1, 2, 3)
    ]
    may = job(
        application, since=datetime(2026, 5, 2, tzinfo=UTC), until=datetime(2026, 5, 3, tzinfo=UTC)
    )
    may.take_file(write_records(tmp_path / "posts.jsonl", [*posts, {"id": "bad"}]))
    assert query("SELECT id, comments_seen FROM posts") == [("2", 1)]
    assert may.finish() == (
        "2 events stored, 1 rejected, 4 outside the time range, "
        "1 verdict revisions, 1 flagged alert, 0 flagged review"
    )


def test_time_range_leaves_out_comments_that_are_in_another_file(application, query, tmp_path):
    posts = [{"id": day, "text": ENGLISH, "created_at": f"2026-05-0{day}"} for day in (1, 3)]
    comments = [{"id": "c", "post_id": day, "text": "No"} for day in (1, 3)]
    paths = [write_records(tmp_path / "a", comments), write_records(tmp_path / "b", posts)]
    job(application, until=datetime(2026, 5, 2, tzinfo=UTC)).run(paths, [])
    assert query("SELECT post_id FROM comments") == query("SELECT id FROM posts") == [("1",)]


def test_backfill_waits_while_live_work_is_in_hand(
    application, database_url, tmp_path, monkeypatch
):
    pauses, live = [], Database(database_url)
    with live.transaction() as cursor:
        cursor.execute("SELECT pg_advisory_lock_shared(hashtext(%s))", [locks.Lock.LIVE_BATCH])
    monkeypatch.setattr(backfill.time, "sleep", lambda _: pauses.append(live.close()))
    history = job(application)
    history.take_file(write_records(tmp_path / "posts.jsonl", [{"id": 1, "text": ENGLISH}]))
    assert pauses
    assert history.stored == 1


def test_topics_are_replayed_with_their_images_and_raise_no_alert(kafka, query, tmp_path):
    image = str(IMAGES / "notice-quake.webp")
    posts = [{"id": n, "text": RUMOR, "images": [image], "comments": [{"id": 1}]} for n in range(5)]
    rumorwatch("publish", write_records(tmp_path / "posts.jsonl", posts))
    topics = (Topic.POSTS, Topic.COMMENTS, Topic.IMAGES)
    result = rumorwatch("backfill", *(f"--topic={topic_name(kafka, topic)}" for topic in topics))
    assert "10 events stored" in result.stderr
    assert query("SELECT count(*), sum(comments_seen) FROM posts") == [(5, 5)]
    assert query("SELECT count(digest) FROM post_images") == [(5,)]
    assert query("SELECT count(*) FROM alerts") == [(0,)]
    assert "no topic named" in rumorwatch("backfill", "--topic=absent", status=2).stderr
