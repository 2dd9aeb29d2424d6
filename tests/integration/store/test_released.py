"""What users stored with earlier releases still opens, whole."""

import shutil
from contextlib import closing

import alembic.command
import pytest

from ops.servers import PROJECT
from rumorwatch_workers.application import Application
from rumorwatch_workers.domain.events import Comment
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.feed_filter import FeedFilter
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.classifier.scorer import Scorer
from rumorwatch_workers.moderation.rulings import RulingRequest
from rumorwatch_workers.store import feed, queue, verdicts
from rumorwatch_workers.store.database import Database
from tests.command import rumorwatch
from tests.samples import ENGLISH, ORDINARY, RUMOR, events, json_lines
from tests.signals import queued, send
from tests.stories import BANK_RUN, story_of, tell

RELEASED = PROJECT / "tests" / "released"
BANKED = (
    "最新消息：一百多个外地人已进入云栖县专门偷小孩挖器官，已丢失二十多个孩子！"
    "家长们一定要看好孩子，请扩散！"
)
QUEUED = {
    "011": ["bank0", "repeat", "tea", "bridge", "dinner"],
    "012": ["repeat", "tea", "bank2", "dinner"],
}


def test_bundle_of_format_1_scores_as_it_did():
    verdict = Scorer(RELEASED / "bundle-1").score(
        Evidence("p", "紧急通知自来水已被污染赶紧转发给家人")
    )
    assert (verdict.score, verdict.decision) == (0.9865, "alert")


def test_bundle_of_format_2_scores_as_it_did(tmp_path):
    shutil.unpack_archive(RELEASED / "bundle-2.zip", tmp_path)
    texts = "今天我们看到震惊剧毒内幕这个时候", "今天我们看到晴天散步这个时候"
    rumor, ordinary = Scorer(tmp_path).score_all([Evidence("p", text) for text in texts])
    assert (rumor.score, ordinary.score) == pytest.approx((0.984, 0.0148), abs=0.002)


@pytest.mark.parametrize(
    ("version", "expected", "decisions"),
    [
        (3, [0.9613, 0.0714, 0.9677, 0.4618], "alert pass alert pass"),
        (4, [0.8562, 0.2946, 0.8611, 0.8357], "alert pass alert alert"),
    ],
)
def test_bundle_that_reads_passages_scores_as_it_did(version, expected, decisions, tmp_path):
    shutil.unpack_archive(RELEASED / f"bundle-{version}.zip", tmp_path)
    rumor, ordinary = "今天我们看到震惊剧毒内幕这个时候", "今天我们看到晴天散步这个时候"
    comment = Comment(id="c", post_id="p", text="快转剧毒")
    scored = Scorer(tmp_path).score_all(
        [
            Evidence("p", rumor),
            Evidence("p", ordinary),
            Evidence("p", f"{ordinary}。{ordinary}。{rumor}。{ordinary}"),
            Evidence.gather("p", ordinary, [], [comment]),
        ]
    )
    assert [verdict.score for verdict in scored] == pytest.approx(expected, abs=0.005)
    assert [verdict.decision for verdict in scored] == decisions.split()
    assert max(scored[0].explanation.words, key=lambda word: word.weight).text == "剧毒"


def load_store(database, revision, monkeypatch):
    with monkeypatch.context() as patch:
        upgrade = alembic.command.upgrade
        patch.setattr(alembic.command, "upgrade", lambda config, _: upgrade(config, revision))
        database.migrate()
    with database.transaction() as cursor:
        cursor.execute((RELEASED / f"store-{revision}.sql").read_text(encoding="utf-8"))


def holds(value, part):
    """Whether the value is the part, but for fields that later releases added."""
    if isinstance(part, dict):
        return all(holds(value[name], inner) for name, inner in part.items())
    if isinstance(part, list):
        return len(value) == len(part) and all(map(holds, value, part))
    return value == part


def assert_as_exported(database, revision):
    kept = [verdict.model_dump(mode="json") for verdict in verdicts.current(database)]
    exported = json_lines((RELEASED / f"store-{revision}.jsonl").read_text(encoding="utf-8"))
    assert holds(kept, exported), kept


@pytest.fixture(params=["011", "012"])
def revision(request):
    """Both stores came from the same steps."""
    return request.param


@pytest.fixture
def upgraded(revision, database_url, scorer, monkeypatch):
    with closing(Database(database_url)) as database:
        load_store(database, revision, monkeypatch)
        database.migrate()
        yield Application(Settings(), database, scorer)


def test_store_shows_all_that_it_did(upgraded, revision):
    assert_as_exported(upgraded.database, revision)
    assert upgraded.accounts.has_password("ana", "correct horse battery")
    assert queued(upgraded) == QUEUED[revision]
    assert upgraded.user_reports.tally("dinner") == (2, [("spam", 2)])
    assert {entry.value for entry in upgraded.watchlist.listing()} == {"miracle tea", "office"}
    assert [row["id"] for row in upgraded.feed.comments("bank0", 0, 9)] == ["c1", "c2"]
    story, members = upgraded.stories.with_posts(story_of(upgraded, "bank0"), "", None)
    assert (story.size, story.authors, members) == (3, 3, ["bank0", "bank1", "bank2"])
    assert upgraded.stories.with_posts(story_of(upgraded, "bridge"), "", None)[1] == ["bridge"]

    changes = upgraded.verdict_pages.changed_since(0, None, 99)
    assert (len(changes.verdicts), changes.deleted) == (13, ["gone"])
    assert changes.verdicts[-1].post_id == "bridge"
    send(upgraded, {"id": "new", "text": "晚安"})
    (new,) = upgraded.verdict_pages.changed_since(changes.position, None, 99).verdicts
    assert new.post_id == "new"

    searches = {"台风 typhoon": "notice", "HARBOUR": "picture", "miracle": "tea", "阿青": "rumor"}
    for words, post_id in searches.items():
        (row,) = upgraded.feed.page(FeedFilter(words), 9)["rows"]
        assert row["post_id"] == post_id
    assert "harbour closed" in upgraded.feed.excerpt("picture").lower()


def test_store_goes_on(upgraded):
    def cluster_of(post_id):
        return upgraded.feed.post(post_id).details["cluster"]

    again, repeated, allowed, watched = sent = send(
        upgraded,
        {"id": "1", "text": RUMOR},
        {"id": "2", "text": upgraded.feed.excerpt("repeat")},
        {"id": "3", "text": ENGLISH},
        {"id": "4", "text": "Has anyone tried that miracle tea?"},
    )
    assert (again.match.id, repeated.decision) == ("rumor", "alert"), sent
    assert allowed.allowed
    assert watched.watch.reason == "a scam"
    assert cluster_of("1") == cluster_of("rumor")

    # What came before is neither counted again nor brought back by an older version.
    older = {"id": "c3", "post_id": "dinner", "text": "older", "edited_at": "2026-05-01T08:00:00Z"}
    send(upgraded, {"id": "c2", "post_id": "bank0", "text": "假的，已辟谣"}, older)
    send(upgraded, {"id": "dinner", "text": "older", "edited_at": "2026-05-01T08:01:00Z"})
    assert upgraded.feed.verdict("bank0").comments_seen == 2
    assert [row["text"] for row in upgraded.feed.comments("dinner", 0, 9)] == ["好香"]
    assert upgraded.feed.excerpt("dinner") == ORDINARY
    late, gone = ({"id": id_, "text": "Here at last"} for id_ in ("late", "gone"))
    assert [verdict.comments_seen for verdict in send(upgraded, late, gone)] == [1]

    tell(upgraded, {"id": "5", "text": BANK_RUN[2]})
    assert story_of(upgraded, "5") == story_of(upgraded, "bank0")
    assert upgraded.rulings.undo("ana").post_id == "bank1"


def test_store_of_revision_002_keeps_its_verdicts_bank_rulings_and_accounts(
    database_url, scorer, monkeypatch
):
    with closing(Database(database_url)) as database:
        load_store(database, "002", monkeypatch)
        database.migrate()
        assert_as_exported(database, "002")

        application = Application(Settings(), database, scorer)
        assert application.accounts.has_password("ana", "correct horse battery")
        assert application.accounts.has_password("Ana", "another long password")
        sent = events({"id": "1", "text": BANKED}, {"id": "2", "text": ENGLISH})
        repeated, allowed = application.ingest.take_events(sent)
        assert (repeated.match.id, repeated.decision) == ("known", "alert")
        assert allowed.allowed == "true-notice"
        comment = events({"id": "c", "post_id": "copy", "text": "真的吗"})
        assert application.ingest.take_events(comment)[0].ruling.by == "ana"


def test_store_of_revision_001_is_backed_up_as_it_is_then_migrated_and_goes_on(
    database_url, scorer, monkeypatch, tmp_path
):
    with closing(Database(database_url)) as database:
        load_store(database, "001", monkeypatch)
        with database.transaction() as cursor:
            cursor.execute("SELECT setval(pg_get_serial_sequence('outbox', 'id'), 1)")
        rumorwatch("backup", tmp_path / "dump")
        rumorwatch("restore", tmp_path / "dump", "--replace")
        with database.transaction() as cursor:
            cursor.execute("SELECT version_num FROM alembic_version")
            assert cursor.fetchall() == [("001",)]
        database.migrate()

        assert_as_exported(database, "001")
        with database.transaction() as cursor:
            assert [item["post_id"] for item in queue.items(cursor, 9)] == ["rumor"]
            assert [row["post_id"] for row in feed.page(cursor, FeedFilter("harbour"), 9)] == [
                "bridge"
            ]

        application = Application(Settings(), database, scorer)
        late, gone = ({"id": id_, "text": "Here at last"} for id_ in ("late", "gone"))
        assert [
            verdict.comments_seen for verdict in application.ingest.take_events(events(late, gone))
        ] == [1]
        application.rulings.rule("ana", RulingRequest("rumor", "not-rumor"))
        with database.transaction() as cursor:
            cursor.execute(
                "SELECT payload::json->>'alert_id', payload::json->>'state' FROM outbox ORDER BY id"
            )
            (first, opened), (second, retracted) = cursor.fetchall()
        assert (first, opened, retracted) == (second, "open", "retracted")
