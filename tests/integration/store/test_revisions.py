"""What stays of a revision once a later one is written."""

import itertools
import random

import pytest

from rumorwatch_workers.moderation.rulings import RulingRequest
from rumorwatch_workers.store import verdicts
from tests.integration.pipeline.traces import explanations_of, tables_with
from tests.samples import (
    ENGLISH,
    NOTICE,
    ORDINARY,
    RUMOR,
    edit,
    events,
    finish_images,
)


@pytest.fixture
def comment():
    numbers = itertools.count()

    def send(application, post_id="p", times=1, text="真的吗"):
        for number in itertools.islice(numbers, times):
            sent = events({"id": f"c{number}", "post_id": post_id, "text": text})
            (verdict,) = application.ingest.take_events(sent)
        return verdict

    return send


def test_earlier_revisions_keep_their_score_and_decision_only(application, query, comment):
    application.ingest.take_history(
        events({"id": "p", "text": ORDINARY, "images": [NOTICE]}), False
    )
    written = [comment(application) for _ in range(5)]
    assert query("SELECT score, decision FROM verdicts ORDER BY revision")[1:] == [
        (verdict.score, verdict.decision) for verdict in written
    ]
    assert list(verdicts.current(application.database)) == written[-1:]
    explained = [(revision,) for revision in explanations_of(query)]
    assert {(6,)} <= set(explained) <= {(2,), (5,), (6,)}  # The others, if it alerts.
    assert query("SELECT revision FROM verdicts WHERE ocr_text <> '' ORDER BY 1") == explained


def test_revision_that_a_ruling_rested_on_stays_explained(application, query, comment):
    application.ingest.take_events(events({"id": "p", "text": ORDINARY}))
    seen = comment(application)
    application.rulings.rule("ana", RulingRequest("p", "not-rumor"))
    current = comment(application, times=3)
    assert explanations_of(query) == {2: seen.explanation, 6: current.explanation}


def test_kept_explanation_has_its_own_words_after_an_edit(application, query):
    (seen,) = application.ingest.take_events(events({"id": "p", "text": ORDINARY}))
    application.rulings.rule("ana", RulingRequest("p", "not-rumor"))
    (edited,) = application.ingest.take_events(events(edit(ENGLISH, 1)))
    assert explanations_of(query) == {1: seen.explanation, 3: edited.explanation}


def test_revision_that_a_held_alert_opened_with_stays_explained(
    new_application, query, alerts, comment
):
    with new_application(alerts_per_minute=1) as application:
        query("INSERT INTO alerts (post_id, id, sent_at) VALUES ('other', '', now())")
        application.ingest.take_events(events({"id": "p", "text": RUMOR}))
        told = comment(application, times=2)
        query("DELETE FROM alerts WHERE post_id = 'other'")
        with application.database.transaction() as cursor:
            application.committer.alerter.send_due(cursor)
        comment(application, times=4)
    assert alerts()[-1]["verdict"]["revision"] == told.revision == 3
    assert list(explanations_of(query)) == [3, 6, 7]
    assert explanations_of(query)[3] == told.explanation


def test_revisions_of_earlier_releases_stay_whole_until_their_words_are_deleted(
    application, query, comment
):
    application.ingest.take_events(events({"id": "p", "text": ORDINARY, "images": [NOTICE]}))
    finish_images(application)
    old = comment(application, text="鹦鹉说这是假的")
    query(
        "UPDATE attention_maps SET explanation = %s, packed = NULL WHERE revision = 3",
        old.explanation.model_dump_json(),
    )
    assert list(verdicts.current(application.database)) == [old]
    comment(application, times=3)
    assert explanations_of(query)[3] == old.explanation
    assert query("SELECT ocr_text FROM verdicts WHERE revision = 3") == [(old.ocr_text,)]

    application.ingest.take_events(events({"id": "c0", "post_id": "p", "deleted": True}))
    comment(application, times=2)
    assert explanations_of(query)[3] == old.explanation.model_copy(update={"comments": []})
    assert tables_with(query, "鹦") == set()


def test_comment_does_not_write_a_long_posts_text_again(application, query, comment):
    text = "".join(map(chr, random.Random(0).choices(range(0x4E00, 0x9000), k=5000)))
    application.ingest.take_events(events({"id": "p", "text": text}))
    size = """SELECT sum(pg_relation_size(reltoastrelid)) FROM pg_class
              WHERE oid IN ('posts'::regclass, 'standings'::regclass)"""
    before = query(size)
    comment(application, times=2)
    assert query(size) == before > [(0,)]
    application.ingest.take_events(events(edit(text + "鹦鹉", 1)))
    assert query("SELECT right(searchable, 3) FROM standings") == [("鹦鹉\n",)]
