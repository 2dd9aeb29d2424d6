"""One test for each step of a batch in docs/operations.md, and for what bounds the damage."""

import json
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from ops.servers import eventually, free_port
from rumorwatch.web.probes import liveness, readiness
from streams import health, poison, retry
from streams.decoding import KafkaRecord
from streams.intake import Intake
from streams.progress import Progress
from streams.redelivery import retry as retry_letter
from streams.relay import relay_once
from tests.command import rumorwatch
from tests.samples import (
    IMAGES,
    ORDINARY,
    RUMOR,
    data_uri,
    events,
    finish_images,
    json_lines,
    stored,
)
from workers import settling, upkeep
from workers.errors import BadImageError, ServiceDownError, SetupError
from workers.images.analysers import LocalAnalyser, TritonAnalyser
from workers.settings import Settings
from workers.store.outbox import KAFKA_TOPICS, Topic

NOTICE = data_uri((IMAGES / "notice-quake.webp").read_bytes())


class Death(BaseException):
    """Like a kill, it runs no handler of the pipeline's."""


def records(*values, topic=Topic.POSTS):
    encoded = (
        own if isinstance(own, bytes) else json.dumps(own, ensure_ascii=False).encode()
        for own in values
    )
    return [KafkaRecord(topic, 0, offset, None, value) for offset, value in enumerate(encoded)]


def failing(times, error, then):
    left = [times]

    def call(*arguments):
        if left[0]:
            left[0] -= 1
            raise error
        return then(*arguments)

    return call


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_PAUSE", 0.01)


def test_step_1_bad_record_is_one_dead_letter_however_often_it_comes(pipeline, query):
    for _ in range(2):
        Intake(pipeline).take(records(b"{", {"id": "p", "text": ORDINARY}))
    assert list(stored(pipeline)) == ["p"]
    (letter,) = json_lines(rumorwatch("dead-letters", "list").stdout)
    assert (letter["record"], letter["offset"]) == ("{", 0)
    assert "still bad" in rumorwatch("dead-letters", "replay", "--all", status=1).stderr


def test_step_2_image_server_outage_pauses_images_and_dead_letters_nothing(
    pipeline, query, monkeypatch
):
    monkeypatch.setattr(
        LocalAnalyser, "analyse", failing(5, ServiceDownError("down"), LocalAnalyser.analyse)
    )
    pipeline.take_events(events({"id": "p", "text": ORDINARY, "images": [NOTICE]}))
    assert stored(pipeline)["p"]["used"] == ["text"]
    finish_images(pipeline)
    assert stored(pipeline)["p"]["used"] == ["text", "image", "ocr"]
    assert query("SELECT FROM dead_letters UNION ALL SELECT FROM attempts") == []


def test_step_3_death_inside_the_transaction_leaves_nothing_and_the_replay_does_all(
    pipeline, query, alerts, monkeypatch
):
    def die_at_the_end(*arguments, triage=settling.triage):
        triage(*arguments)
        raise Death

    batch = records({"id": "p", "text": RUMOR})
    with monkeypatch.context() as patch, pytest.raises(Death):  # noqa: PT012
        patch.setattr(settling, "triage", die_at_the_end)
        Intake(pipeline).take(batch)
    assert (query("SELECT FROM posts"), alerts()) == ([], [])
    Intake(pipeline).take(batch)
    assert (len(alerts()), query("SELECT FROM attempts")) == (1, [])


def test_step_4_death_before_the_acknowledgement_replays_without_a_second_alert(
    pipeline, query, alerts
):
    for _ in range(2):
        Intake(pipeline).take(records({"id": "p", "text": RUMOR}))
    assert (len(alerts()), query("SELECT revision FROM verdicts")) == (1, [(1,)])


def test_step_5_death_after_publishing_repeats_the_alert_with_the_same_id(new_pipeline, query):
    delivered = []

    def publish_and_die(messages):
        delivered.extend(messages)
        raise Death

    with new_pipeline(kafka="unused:1") as pipeline:
        pipeline.take_events(events({"id": "p", "text": RUMOR}))
        with pytest.raises(Death):
            relay_once(pipeline.database, KAFKA_TOPICS, publish_and_die)
        relay_once(pipeline.database, KAFKA_TOPICS, delivered.extend)
    first, second = (own.payload for own in delivered if own.topic == Topic.ALERTS)
    assert (first, query("SELECT FROM outbox")) == (second, [])


def test_record_that_kills_the_process_is_set_aside_and_can_be_replayed(
    pipeline, query, monkeypatch
):
    def take(sent, *rest, original=pipeline.take_events):
        if any(event.id == "2" for event in sent):
            raise Death
        return original(sent, *rest)

    batch = records(*({"id": n, "text": ORDINARY} for n in range(5)))
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "take_events", take)
        for _ in range(poison.DEATHS_TO_GIVE_UP):
            with pytest.raises(Death):
                Intake(pipeline).take(batch)
        Intake(pipeline).take(batch)
    assert list(stored(pipeline)) == ["0", "1", "3", "4"]
    assert query("SELECT post_id, reason FROM dead_letters") == [("2", poison.REASON)]
    retry_letter(pipeline, "ana", 1)
    assert (len(stored(pipeline)), query("SELECT FROM dead_letters")) == (5, [])


def test_image_that_kills_the_process_is_given_up_with_a_note(pipeline, monkeypatch):
    pipeline.take_events(events({"id": "p", "text": ORDINARY, "images": [NOTICE]}))
    monkeypatch.setattr(pipeline, "resolve", failing(4, Death, pipeline.resolve))
    for _ in range(poison.DEATHS_TO_GIVE_UP):
        with pytest.raises(Death):
            finish_images(pipeline)
    finish_images(pipeline)
    assert "the worker died" in stored(pipeline)["p"]["notes"][0]
    retry_letter(pipeline, "ana", 1)
    finish_images(pipeline)
    assert stored(pipeline)["p"]["notes"] == []


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
@pytest.mark.parametrize("is_up", [True, False])
async def test_image_that_fails_triton_is_told_from_an_outage(is_up, anyio_backend):
    async def infer(encoded):
        if encoded or not is_up:
            raise ServiceDownError("failed")

    analyser = TritonAnalyser(Settings(triton=f"127.0.0.1:{free_port()}"), None)
    analyser._infer = infer
    for _ in range(3):
        with pytest.raises(ServiceDownError):
            await analyser.analyse(b"image")
    with pytest.raises(BadImageError if is_up else ServiceDownError):
        await analyser.analyse(b"image")
    await analyser.close()


def test_flood_of_dead_letters_stops_the_worker_once_they_are_stored(new_pipeline, query):
    with new_pipeline(dead_letters_per_minute=10) as pipeline:
        intake = Intake(pipeline)
        intake.take(records(*[b"junk"] * 10))
        intake.check_for_flood()
        intake.take(records(b"more junk"))
        with pytest.raises(SetupError, match="more than 10 dead letters"):
            intake.check_for_flood()
    assert query("SELECT count(*) FROM dead_letters") == [(11,)]


def test_deletion_leaves_no_word_of_the_post_in_any_table(new_pipeline, query):
    comments = [{"id": "c", "text": "自来水没问题"}, {"text": "自来水, with no id"}]
    batch = records({"id": "p", "text": RUMOR, "images": [NOTICE], "comments": comments})
    hook = {"webhook_url": "http://127.0.0.1:1/", "webhook_secret": "x"}

    def tables_with(word):
        names = query("SELECT tablename FROM pg_tables WHERE schemaname = 'rumorwatch'")
        found = "SELECT FROM {} AS own WHERE strpos(own::text, %s) + strpos(own::text, %s) > 0"
        return {name for (name,) in names if query(found.format(name), word, word.encode().hex())}

    with new_pipeline(kafka="unused:1", **hook) as pipeline:
        Intake(pipeline).take(batch)
        finish_images(pipeline)
        assert {"outbox", "dead_letters", "standings", "comments"} < tables_with("自来水")
        rumorwatch("delete", "p")
        Intake(pipeline).take([own._replace(offset=9) for own in batch])
    assert tables_with("自来水") == tables_with("地震") == set()
    assert query("SELECT FROM image_analyses") == []


def test_nothing_expires_unless_asked(new_pipeline, query):
    with new_pipeline() as pipeline:
        pipeline.take_events(events({"id": "old", "text": RUMOR}, {"id": "new", "text": ORDINARY}))
        query("UPDATE posts SET first_seen_at = now() - interval '10 years' WHERE id = 'old'")
        assert upkeep.expire(pipeline) == 0
    with new_pipeline(retention_days=30) as pipeline:
        assert [upkeep.expire(pipeline), upkeep.expire(pipeline)] == [1, 0]
        assert list(stored(pipeline)) == ["new"]


def test_comments_whose_post_never_comes_are_counted_and_bounded(new_pipeline, query):
    with new_pipeline(waiting_comments=4) as pipeline:
        for post_id in "abc":
            pipeline.take_events(
                events(*({"id": n, "post_id": post_id, "text": "嗯"} for n in "12"))
            )
        assert upkeep.backlog(pipeline)["waiting_comments"] == 6
        upkeep.bound_waiting_comments(pipeline)
        assert upkeep.backlog(pipeline)["waiting_comments"] == 4
        assert (
            query("SELECT post_id, reason FROM dead_letters") == [("a", "its post never came")] * 2
        )
        retry_letter(pipeline, "ana", 1)
        (verdict,) = pipeline.take_events(events({"id": "a", "text": ORDINARY}))
    assert verdict.comments_seen == 1


def test_stuck_work_fails_health_and_an_outage_fails_only_readiness(new_pipeline):
    done = threading.Event()

    def hang():
        with health.busy("a batch of posts"):
            done.wait()

    with new_pipeline(stuck_seconds=0.2) as pipeline:
        health.report_outage("test", "Triton is down")
        assert (
            liveness(pipeline.settings).status_code,
            readiness(pipeline.settings).status_code,
        ) == (200, 503)
        health.report_outage("test", None)
        (thread := threading.Thread(target=hang)).start()
        eventually(lambda: b"a batch of posts: stuck" in liveness(pipeline.settings).body)
        done.set()
        thread.join()
        assert readiness(pipeline.settings).status_code == 200


@pytest.mark.parametrize("is_flowing", [True, False])
def test_group_that_stays_in_a_rebalance_counts_as_stuck(is_flowing, monkeypatch):
    beats = []
    monkeypatch.setattr(health, "beat", lambda: beats.append(1))
    consumer = SimpleNamespace(assignment=set, flow_active=is_flowing)
    Progress(Settings(), "images", [Topic.IMAGES]).observe(consumer)
    assert bool(beats) == is_flowing


@pytest.mark.parametrize(
    "drill", [["cluster", "--events=1500", "--rounds=1", "--pause=2"], ["machine", "--events=900"]]
)
def test_short_drill_loses_nothing(drill):
    command = [sys.executable, "-m", "ops.drill", *drill]
    result = subprocess.run(command, capture_output=True, text=True, timeout=420)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["alerting posts"] > 0
