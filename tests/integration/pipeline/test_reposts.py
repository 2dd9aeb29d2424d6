"""The parts of a post, and reposts whose original comes late, changes or goes."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from rumorwatch_workers.domain.events import threads_of
from rumorwatch_workers.domain.feed_filter import FeedFilter
from rumorwatch_workers.domain.reposts import ORIGINAL_CUT, ORIGINAL_DELETED, ORIGINAL_MISSING
from rumorwatch_workers.inference.offline_join import final_evidence
from rumorwatch_workers.moderation.rulings import RulingRequest
from rumorwatch_workers.pipeline import ingest
from tests.integration.pipeline.traces import HOOK, tables_with
from tests.samples import (
    ENGLISH,
    NOTICE,
    ORDINARY,
    OTHER_RUMOR,
    RUMOR,
    edit,
    events,
    finish_images,
    stored,
    without_revision,
)

REPOST = {"id": "r", "text": "转发微博", "repost_of": "p"}
PARTS = {
    "title": RUMOR,
    "quoted": RUMOR,
    "links": [{"url": "https://example.com/a", "description": RUMOR}],
    "alt_texts": [RUMOR],
    "poll": [RUMOR],
}


def send(application, *records):
    application.ingest.take_events(events(*records))
    finish_images(application)
    while application.maintenance.follow_originals():
        pass
    return stored(application)


def test_rumor_in_any_part_alerts_is_searched_and_is_explained_there(application, query):
    posts = [{"id": part, "text": "如题", part: value} for part, value in PARTS.items()]
    for part, verdict in send(application, *posts).items():
        assert verdict["decision"] == "alert", part
        why = verdict["explanation"]
        assert all("如题"[word["start"] : word["end"]] == word["text"] for word in why["words"])
        (weights,) = why["parts"]
        assert (weights["part"], weights["index"]) == (part, 0)
        assert all(RUMOR[word["start"] : word["end"]] == word["text"] for word in weights["words"])
    assert len(application.feed.page(FeedFilter("自来水"), 9)["rows"]) == 5


def test_change_to_any_part_ends_a_ruling_and_the_allow_lists_clearance(application):
    post = {"id": "p", "text": RUMOR}
    send(application, post)
    application.rulings.rule("ana", RulingRequest("p", "not-rumor", remembers=True))
    send(application, {"id": "o", "text": ORDINARY})
    changes = {**PARTS, "links": ["https://example.com/b"], "repost_of": "o"}
    for name, value in changes.items():
        verdict = send(application, post | {name: value})["p"]
        assert (verdict["ruling"], verdict["allowed"]) == (None, None), name
    assert send(application, post)["p"]["ruling"]["label"] == "not-rumor"


def test_repost_follows_an_original_that_comes_later_and_is_edited(application, alerts):
    waiting = send(application, REPOST)["r"]
    assert (waiting["decision"], waiting["notes"][0]) == ("unscored", ORIGINAL_MISSING)
    verdicts = send(application, {"id": "p", "text": RUMOR})
    assert verdicts["r"]["decision"] == verdicts["p"]["decision"] == "alert"
    assert send(application, edit(ORDINARY, 1))["r"]["decision"] == "pass"
    assert [alert["state"] for alert in alerts()][-1] == "retracted"


def test_deleted_originals_words_and_images_leave_its_reposts(new_application, query):
    with new_application(kafka="unused:1", **HOOK) as application:
        second = {"id": "rr", "text": "看看", "repost_of": "r"}
        original = {"id": "p", "text": RUMOR, "images": [NOTICE]}
        verdicts = send(application, REPOST | {"quoted": RUMOR}, second, original)
        assert "地震" in verdicts["rr"]["ocr_text"]
        assert {"outbox", "posts"} < tables_with(query, "自来水")
        verdicts = send(application, {"id": "p", "deleted": True})
        assert verdicts["r"]["notes"][0] == verdicts["rr"]["notes"][0] == ORIGINAL_DELETED
        send(application, REPOST | {"quoted": RUMOR})
    assert [tables_with(query, word) for word in ("自来", "毒", "地震")] == [set()] * 3
    assert query("SELECT FROM image_analyses") == []


def test_many_reposts_are_judged_again_a_batch_at_a_time(application, monkeypatch):
    monkeypatch.setattr(ingest, "REPOSTS_AT_A_TIME", 2)
    application.ingest.take_events(events(*(REPOST | {"id": n} for n in range(5))))
    assert len(application.ingest.take_events(events({"id": "p", "text": RUMOR}))) == 1 + 2
    assert [application.maintenance.follow_originals() for _ in range(3)] == [2, 1, 0]
    assert len(application.ingest.take_history(events(edit(ORDINARY, 1)), False)) == 1 + 5


def test_only_the_start_of_a_very_long_original_is_passed_on(application, query):
    verdicts = send(application, REPOST, {"id": "p", "text": "1 " * 6000})
    assert ORIGINAL_CUT in verdicts["r"]["notes"]
    assert query("SELECT length(text) FROM posts WHERE id = 'r'") == [(5 + 10_000,)]


@pytest.mark.parametrize("seed", range(3))
def test_any_order_and_any_graph_of_reposts_gives_the_offline_verdicts(application, scorer, seed):
    rng, texts = random.Random(seed), [RUMOR, OTHER_RUMOR, ORDINARY, ENGLISH, "", "转发微博"]
    records = [
        {"id": n, "text": rng.choice(texts), "repost_of": rng.randrange(14)}
        | {"quoted": rng.choice(texts), "images": [NOTICE] * (n % 5 == 0)}
        for n in range(12)
    ]
    records += [{"id": 3, "deleted": True}, edit(RUMOR, 1, "4")]
    sent = events(*records)
    with ThreadPoolExecutor(3) as workers:
        list(
            workers.map(lambda e: application.ingest.take_events([e]), rng.sample(sent, len(sent)))
        )
    batches = final_evidence(threads_of(sent), application.live_images.resolver())
    offline = without_revision(verdict for batch in batches for verdict in scorer.score_all(batch))
    finish_images(application)
    while application.ingest.has_stale_reposts():
        application.ingest.follow_originals()
    assert stored(application) == offline


def test_quiet_rescoring_does_not_silence_a_repost_whose_original_just_changed(
    application, query, monkeypatch
):
    send(application, REPOST, {"id": "p", "text": ORDINARY})
    monkeypatch.setattr(ingest, "REPOSTS_AT_A_TIME", 0)
    application.ingest.take_events(events(edit(RUMOR, 1)))
    application.committer.rescore(["r"], may_alert=False)
    assert query("SELECT decision, may_alert FROM standings") == [("alert", True)] * 2
