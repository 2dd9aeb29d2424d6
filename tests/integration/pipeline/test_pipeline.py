import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch_streams.intake.decoding import KafkaRecord, decode_events, decode_jobs
from rumorwatch_streams.kafka.publish import messages_for
from rumorwatch_workers.domain.errors import ServiceDownError
from rumorwatch_workers.domain.events import threads_of
from rumorwatch_workers.domain.topics import Topic
from rumorwatch_workers.domain.versions import receipt
from rumorwatch_workers.inference.images.models import ImageModels
from rumorwatch_workers.inference.offline_join import final_evidence
from tests.integration.pipeline.traces import explanations_of
from tests.samples import (
    ENGLISH,
    IMAGES,
    NOTICE,
    ORDINARY,
    OTHER_RUMOR,
    RUMOR,
    UNCOVERED,
    demo_records,
    events,
    finish_images,
    stored,
    without_revision,
)

SENT_AT = datetime(2026, 6, 1, tzinfo=UTC)
TABLES = (
    "posts comments post_images image_analyses image_parts verdicts attention_maps outbox "
    "standings clusters"
)


def offline(application, scorer, sent):
    batches = final_evidence(threads_of(sent), application.live_images.resolver())
    return without_revision(verdict for batch in batches for verdict in scorer.score_all(batch))


def test_text_is_scored_at_once_and_each_later_piece_gives_a_revision(application, query):
    (first,) = application.ingest.take_events(
        events({"id": "p", "text": ORDINARY, "images": [NOTICE]})
    )
    assert first.notes == ["image 0 is left out: not analysed yet"]
    finish_images(application)
    application.ingest.take_events(events({"id": "c", "post_id": "p", "text": "假的"}))
    history = application.feed.post("p").history
    assert [(row["revision"], row["used"]) for row in history] == [
        (1, ["text"]),
        (2, ["text", "image", "ocr"]),
        (3, ["text", "image", "ocr", "comments"]),
    ]
    assert len(explanations_of(query)[3].images) == 1
    assert query("SELECT ocr_engine, encoder FROM image_analyses") == [("msrd", "resnet50")]


def test_replay_writes_no_second_revision_and_no_second_alert(application, query, alerts):
    comments = [{"id": "c", "text": "假的"}]
    sent = events({"id": "p", "text": RUMOR, "images": [NOTICE, "x.png"], "comments": comments})
    for _ in range(3):
        application.ingest.take_events(sent)
        finish_images(application)
    assert query("SELECT count(*) FROM verdicts") == [(2,)]
    assert [alert["state"] for alert in alerts()] == ["open"]


def test_history_alerts_only_when_asked_or_once_the_post_turns_up_live(application, alerts):
    post = events({"id": "p", "text": RUMOR})
    assert application.ingest.take_history(post, may_alert=False)[0].decision == "alert"
    assert alerts() == []
    assert application.ingest.take_events(post) == []
    application.ingest.take_history(events({"id": "q", "text": OTHER_RUMOR}), may_alert=True)
    assert [alert["post_id"] for alert in alerts()] == ["p", "q"]


def test_deletion_leaves_only_the_id_and_a_replay_does_not_undo_it(application, query, alerts):
    sent = events({"id": "p", "text": RUMOR, "images": [NOTICE], "comments": [{"id": "c"}]})
    for batch in (sent, events({"id": "p", "deleted": True}), sent):
        application.ingest.take_events(batch)
        finish_images(application)
    counts = {table: query(f"SELECT count(*) FROM {table}")[0][0] for table in TABLES.split()}
    assert counts == dict.fromkeys(counts, 0) | {"posts": 1, "outbox": 1}
    assert query("SELECT text FROM posts") == [(None,)]
    assert [(alert["state"], alert["text"]) for alert in alerts()] == [("retracted", "")]


def test_image_is_analysed_once_for_all_posts_and_all_runs(new_application, monkeypatch, query):
    calls, analyse = [], ImageModels.analyse
    monkeypatch.setattr(ImageModels, "analyse", lambda *a: calls.append(1) or analyse(*a))
    for run in "ab":
        with new_application(media_dir=IMAGES) as application:
            images = [NOTICE, "notice-quake.webp"] * 9
            application.ingest.take_events(
                events(*({"id": run + n, "images": images} for n in "123"))
            )
            finish_images(application)
    assert len(calls) == 1
    assert query("SELECT count(*) FROM post_images WHERE digest IS NOT NULL") == [(6 * 18,)]


def test_live_post_cannot_name_a_local_file(application):
    path = str(IMAGES / "notice-quake.webp")
    application.ingest.take_events(events({"id": "p", "text": ENGLISH, "images": [path]}))
    finish_images(application)
    assert stored(application)["p"]["ocr_text"] == ""
    assert "RUMORWATCH_MEDIA_DIR" in stored(application)["p"]["notes"][0]


def test_comments_outside_the_sample_are_counted_without_a_revision(application):
    def comments(numbers, hour):
        time = f"2026-05-01T{hour}:00:00Z"
        return events(
            *({"id": n, "post_id": "p", "text": "嗯", "created_at": time} for n in numbers)
        )

    application.ingest.take_events(events({"id": "p", "text": RUMOR}) + comments(range(3000), 10))
    written = [
        application.ingest.take_events(comments([number], 11)) for number in range(3000, 3020)
    ]
    assert sum(map(len, written)) <= 2
    assert stored(application)["p"]["comments_seen"] == 3020


def test_text_with_nul_and_half_a_surrogate_is_stored_and_scored(application):
    (verdict,) = application.ingest.take_events(
        events({"id": "😀" * 256, "text": "\0\ud83d%s'" + RUMOR})
    )
    application.ingest.take_events(
        events({"id": "😁" * 256, "post_id": "😀" * 256, "text": "\0假的"})
    )
    assert verdict.decision == "alert"
    assert stored(application)["😀" * 256]["comments_seen"] == 1


def _hard_feed():
    feed = demo_records()
    feed += [
        {"id": n, "post_id": "fictional-02", "text": f"求证{'！' * (n % 7)}"} for n in range(90)
    ]
    feed += [
        {"id": 5, "post_id": "fictional-02", "deleted": True},
        {"id": 6, "post_id": "fictional-02", "text": "改过了", "edited_at": "2026-05-02T00:00:00Z"},
        {"id": "fictional-11", "deleted": True},
        {"id": "fictional-12", "text": "同一时刻的另一个版本"},
        {"id": "fictional-05", "text": "换了图", "images": [NOTICE, "/none.png"], "edited_at": 1e9},
        {"id": "stray", "post_id": "never", "text": "…"},
    ]
    return events(*feed)


def _deliver(application, messages):
    records = [
        KafkaRecord(topic, 0, at, None, text.encode(), SENT_AT.timestamp())
        for at, (topic, _, text) in messages
    ]
    application.ingest.take_events(*decode_events(r for r in records if r.topic != Topic.IMAGES))
    application.ingest.take_image_jobs(*decode_jobs(r for r in records if r.topic == Topic.IMAGES))


@settings(max_examples=4)
@given(st.integers())
def test_shuffled_repeated_and_split_over_two_runs_gives_the_same_verdicts(
    new_application, scorer, query, seed
):
    query(f"TRUNCATE alerts, {', '.join(TABLES.split())}")
    rng, sent = random.Random(seed), _hard_feed()
    messages = list(enumerate(messages_for(sent)))
    received = [event.received_at(receipt(SENT_AT, at)) for at, event in enumerate(sent)]
    messages += rng.sample(messages, len(messages) // 2)
    rng.shuffle(messages)
    cut = rng.randrange(len(messages))
    for run in (messages[:cut], messages[cut:]):
        with new_application() as application, ThreadPoolExecutor(3) as workers:
            size = rng.randint(5, 60)
            batches = [run[at : at + size] for at in range(0, len(run), size)]
            list(workers.map(lambda batch, p=application: _deliver(p, batch), batches))
            finish_images(application)
    with new_application() as application:
        final = stored(application)
        assert final == offline(application, scorer, received)
    assert "alert" in {verdict["decision"] for verdict in final.values()}
    assert query(UNCOVERED) == []


def test_lost_connection_is_an_outage_and_the_next_try_works(application, query):
    with pytest.raises(ServiceDownError):
        query("SELECT pg_terminate_backend(pg_backend_pid())")
    assert len(application.ingest.take_events(events({"id": "p", "text": ORDINARY}))) == 1
