"""What users stored with earlier releases still opens, whole."""

from contextlib import closing
from pathlib import Path

import alembic.command

from tests.command import rumorwatch
from tests.samples import events, json_lines
from workers.moderation import Decision, rule
from workers.pipeline import Pipeline
from workers.scoring.evidence import Evidence
from workers.scoring.scorer import Scorer
from workers.settings import Settings
from workers.store import feed, queue, verdicts
from workers.store.database import Database

RELEASED = Path(__file__).with_name("released")


def test_bundle_of_format_1_scores_as_it_did():
    verdict = Scorer(RELEASED / "bundle-1").score(
        Evidence("p", "紧急通知自来水已被污染赶紧转发给家人")
    )
    assert (verdict.score, verdict.decision) == (0.9865, "alert")


def test_store_of_revision_001_is_backed_up_as_it_is_then_migrated_and_goes_on(
    database_url, scorer, monkeypatch, tmp_path
):
    with closing(Database(database_url)) as database:
        with monkeypatch.context() as patch:
            upgrade = alembic.command.upgrade
            patch.setattr(alembic.command, "upgrade", lambda config, _: upgrade(config, "001"))
            database.migrate()
        with database.transaction() as cursor:
            cursor.execute((RELEASED / "store-001.sql").read_text(encoding="utf-8"))
            cursor.execute("SELECT setval(pg_get_serial_sequence('outbox', 'id'), 1)")
        rumorwatch("backup", tmp_path / "dump")
        rumorwatch("restore", tmp_path / "dump", "--replace")
        with database.transaction() as cursor:
            cursor.execute("SELECT version_num FROM alembic_version")
            assert cursor.fetchall() == [("001",)]
        database.migrate()

        added = {"classes": True, "allowed": True, "ruling": True}
        added["explanation"] = {"comments": {"__all__": {"words"}}}
        kept = [own.model_dump(mode="json", exclude=added) for own in verdicts.current(database)]
        assert kept == json_lines((RELEASED / "store-001.jsonl").read_text(encoding="utf-8"))
        with database.transaction() as cursor:
            assert [item["post_id"] for item in queue.items(cursor, 9)] == ["rumor"]
            assert [row["post_id"] for row in feed.page(cursor, feed.Filter("harbour"), 9)] == [
                "bridge"
            ]

        pipeline = Pipeline(Settings(), database, scorer)
        late, gone = ({"id": id_, "text": "Here at last"} for id_ in ("late", "gone"))
        assert [own.comments_seen for own in pipeline.take_events(events(late, gone))] == [1]
        rule(pipeline, "ana", Decision("rumor", "not-rumor"))
        with database.transaction() as cursor:
            cursor.execute(
                "SELECT payload::json->>'alert_id', payload::json->>'state' FROM outbox ORDER BY id"
            )
            (first, opened), (second, retracted) = cursor.fetchall()
        assert (first, opened, retracted) == (second, "open", "retracted")
