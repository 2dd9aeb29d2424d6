"""One test for each step of a batch in docs/operations.md, and for what bounds the damage."""

import asyncio
import json
import subprocess
import sys
import threading
import time
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from ops.servers import eventually
from rumorwatch.web.probes import liveness, readiness
from rumorwatch_streams import health, retry
from rumorwatch_streams.intake import poison
from rumorwatch_streams.intake.decoding import KafkaRecord
from rumorwatch_streams.kafka import agents
from rumorwatch_streams.kafka.lag import LagMonitor
from rumorwatch_streams.outbox.relay import Relay
from rumorwatch_workers.domain.errors import BadImageError, ServiceDownError, SetupError
from rumorwatch_workers.domain.topics import Topic
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.images.analysers import LocalAnalyser
from rumorwatch_workers.inference.images.crash_guard import CrashGuard
from rumorwatch_workers.pipeline.alerts import Alerter
from rumorwatch_workers.pipeline.images import LiveImages
from rumorwatch_workers.pipeline.ingest import Ingest
from tests.command import rumorwatch
from tests.integration.pipeline.traces import HOOK, tables_with
from tests.samples import (
    NOTICE,
    ORDINARY,
    RUMOR,
    data_uri,
    dead_letters_of,
    events,
    finish_images,
    intake_of,
    json_lines,
    stored,
)


class Death(BaseException):
    """Like a kill, it runs no handler of the pipeline's."""


def records(*values, topic=Topic.POSTS):
    encoded = (
        value if isinstance(value, bytes) else json.dumps(value, ensure_ascii=False).encode()
        for value in values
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


def test_step_1_bad_record_is_one_dead_letter_however_often_it_comes(application, query):
    for _ in range(2):
        intake_of(application).take(records(b"{", {"id": "p", "text": ORDINARY}))
    assert list(stored(application)) == ["p"]
    (letter,) = json_lines(rumorwatch("dead-letters", "list").stdout)
    assert (letter["record"], letter["offset"]) == ("{", 0)
    assert "still bad" in rumorwatch("dead-letters", "replay", "--all", status=1).stderr


def test_step_2_image_server_outage_pauses_images_and_dead_letters_nothing(
    application, query, monkeypatch
):
    monkeypatch.setattr(
        LocalAnalyser, "analyse", failing(5, ServiceDownError("down"), LocalAnalyser.analyse)
    )
    application.ingest.take_events(events({"id": "p", "text": ORDINARY, "images": [NOTICE]}))
    assert stored(application)["p"]["used"] == ["text"]
    finish_images(application)
    assert stored(application)["p"]["used"] == ["text", "image", "ocr"]
    assert query("SELECT FROM dead_letters UNION ALL SELECT FROM attempts") == []


def test_step_3_death_inside_the_transaction_leaves_nothing_and_the_replay_does_all(
    application, query, alerts, monkeypatch
):
    def die_at_the_end(*arguments, follow=Alerter.follow):
        follow(*arguments)
        raise Death

    batch = records({"id": "p", "text": RUMOR})
    with monkeypatch.context() as patch, pytest.raises(Death):  # noqa: PT012
        patch.setattr(Alerter, "follow", die_at_the_end)
        intake_of(application).take(batch)
    assert (query("SELECT FROM posts"), alerts()) == ([], [])
    intake_of(application).take(batch)
    assert (len(alerts()), query("SELECT FROM attempts")) == (1, [])


def test_step_4_death_before_the_acknowledgement_replays_without_a_second_alert(
    application, query, alerts
):
    (record,) = records({"id": "p", "text": RUMOR})
    message = SimpleNamespace(**record._asdict(), tp=(record.topic, 0))

    def run_agent(ack):
        async def delivered():
            yield SimpleNamespace(message=message)

        stream = SimpleNamespace(noack=lambda: SimpleNamespace(events=delivered), ack=ack)
        monitor = LagMonitor(Settings(), "text", [Topic.POSTS])
        intake = intake_of(application)
        asyncio.run(agents._agent(intake, monitor, asyncio.Event(), Topic.POSTS, stream))

    with pytest.raises(Death):
        run_agent(AsyncMock(side_effect=Death))
    assert len(alerts()) == 1, "the work must be committed before the acknowledgement"
    run_agent(ack := AsyncMock())
    assert ack.await_count == 1
    assert (len(alerts()), query("SELECT revision FROM verdicts")) == (1, [(1,)])


def test_step_5_death_after_publishing_repeats_the_alert_with_the_same_id(new_application, query):
    delivered = []

    def publish(messages):
        delivered.extend(messages)
        return [(message, None) for message in messages]

    def publish_and_die(messages):
        publish(messages)
        raise Death

    with new_application(kafka="unused:1") as application:
        application.ingest.take_events(events({"id": "p", "text": RUMOR}))
        with pytest.raises(Death):
            Relay(application.database, publish_and_die).step()
        Relay(application.database, publish).step()
    first, second = (message.payload for message in delivered if message.topic == Topic.ALERTS)
    assert (first, query("SELECT FROM outbox")) == (second, [])


def test_record_that_kills_the_process_is_set_aside_and_can_be_replayed(
    application, query, monkeypatch
):
    def take(ingest, sent, *rest, original=Ingest.take_events):
        if any(event.id == "2" for event in sent):
            raise Death
        return original(ingest, sent, *rest)

    batch = records(*({"id": n, "text": ORDINARY} for n in range(5)))
    with monkeypatch.context() as patch:
        patch.setattr(Ingest, "take_events", take)
        for _ in range(poison.DEATHS_TO_GIVE_UP):
            with pytest.raises(Death):
                intake_of(application).take(batch)
        intake_of(application).take(batch)
    assert list(stored(application)) == ["0", "1", "3", "4"]
    assert query("SELECT post_id, reason FROM dead_letters") == [("2", poison.REASON)]
    dead_letters_of(application).replay("ana", 1)
    assert (len(stored(application)), query("SELECT FROM dead_letters")) == (5, [])


def test_image_that_kills_the_process_is_given_up_with_a_note(application, monkeypatch):
    application.ingest.take_events(events({"id": "p", "text": ORDINARY, "images": [NOTICE]}))
    monkeypatch.setattr(LiveImages, "resolve", failing(4, Death, LiveImages.resolve))
    for _ in range(poison.DEATHS_TO_GIVE_UP):
        with pytest.raises(Death):
            finish_images(application)
    finish_images(application)
    assert "the worker died" in stored(application)["p"]["notes"][0]
    dead_letters_of(application).replay("ana", 1)
    finish_images(application)
    assert stored(application)["p"]["notes"] == []


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
@pytest.mark.parametrize("is_up", [True, False])
async def test_image_that_fails_triton_is_told_from_a_broken_recognizer(
    is_up, image_models, anyio_backend
):
    async def analyse(encoded, *_):
        if encoded == b"image" or (not is_up and image_models.lines_in(encoded)):
            raise ServiceDownError("failed")

    analyser = CrashGuard(SimpleNamespace(analyse=analyse))
    for _ in range(3):
        with pytest.raises(ServiceDownError):
            await analyser.analyse(b"image")
    with pytest.raises(BadImageError if is_up else ServiceDownError):
        await analyser.analyse(b"image")


def test_failure_from_an_outage_is_not_given_to_the_try_after_it(application, monkeypatch):
    """One image's failure ends the batch, and nobody hears of the other's."""

    async def analyse(analyser, encoded, *rest, original=LocalAnalyser.analyse):
        if is_down.is_set():
            await asyncio.sleep(0.2 * (encoded != b"first"))
            failed.append(encoded)
            raise ServiceDownError("down")
        return await original(analyser, encoded, *rest)

    is_down, failed = threading.Event(), []
    is_down.set()
    monkeypatch.setattr(LocalAnalyser, "analyse", analyse)
    with pytest.raises(ServiceDownError):
        application.live_images.resolve([NOTICE, data_uri(b"first")], None)
    eventually(lambda: len(failed) == 2)
    is_down.clear()
    assert application.live_images.resolve([NOTICE], None)[NOTICE].lines


def test_flood_of_dead_letters_stops_the_worker_once_they_are_stored(new_application, query):
    with new_application(dead_letters_per_minute=10) as application:
        intake = intake_of(application)
        intake.take(records(*[b"junk"] * 10))
        intake.check_for_flood()
        intake.take(records(b"more junk"))
        with pytest.raises(SetupError, match="more than 10 dead letters"):
            intake.check_for_flood()
    assert query("SELECT count(*) FROM dead_letters") == [(11,)]


def test_deletion_leaves_no_word_of_the_post_in_any_table(new_application, query):
    comments = [{"id": "c", "text": "自来水没问题"}, {"text": "自来水, with no id"}]
    batch = records({"id": "p", "text": RUMOR, "images": [NOTICE], "comments": comments})
    with new_application(kafka="unused:1", **HOOK) as application:
        intake_of(application).take(batch)
        finish_images(application)
        assert {"outbox", "dead_letters", "standings", "comments"} < tables_with(query, "自来水")
        rumorwatch("delete", "p")
        intake_of(application).take([record._replace(offset=9) for record in batch])
    assert tables_with(query, "自来水") == tables_with(query, "地震") == set()
    assert query("SELECT FROM image_analyses") == []


def test_nothing_expires_unless_asked(new_application, query):
    with new_application() as application:
        application.ingest.take_events(
            events({"id": "old", "text": RUMOR}, {"id": "new", "text": ORDINARY})
        )
        query("UPDATE posts SET first_seen_at = now() - interval '10 years' WHERE id = 'old'")
        assert application.maintenance.expire() == 0
    with new_application(retention_days=30) as application:
        assert [application.maintenance.expire(), application.maintenance.expire()] == [1, 0]
        assert list(stored(application)) == ["new"]


def test_comments_whose_post_never_comes_are_counted_and_bounded(new_application, query):
    with new_application(waiting_comments=4) as application:
        for post_id in "abc":
            application.ingest.take_events(
                events(*({"id": n, "post_id": post_id, "text": "嗯"} for n in "12"))
            )
        assert application.maintenance.backlog()["waiting_comments"] == 6
        application.maintenance.bound_waiting_comments()
        assert application.maintenance.backlog()["waiting_comments"] == 4
        assert (
            query("SELECT post_id, reason FROM dead_letters") == [("a", "its post never came")] * 2
        )
        dead_letters_of(application).replay("ana", 1)
        (verdict,) = application.ingest.take_events(events({"id": "a", "text": ORDINARY}))
    assert verdict.comments_seen == 1


def test_stuck_work_fails_health_and_an_outage_fails_only_readiness(new_application):
    done = threading.Event()

    def hang():
        with health.busy("a batch of posts"):
            done.wait()

    with new_application(stuck_seconds=0.2) as application:
        health.report_outage("test", "Triton is down")
        assert (
            liveness(application.settings).status_code,
            readiness(application.settings).status_code,
        ) == (200, 503)
        health.report_outage("test", None)
        (thread := threading.Thread(target=hang)).start()
        eventually(lambda: b"a batch of posts: stuck" in liveness(application.settings).body)
        done.set()
        thread.join()
        assert readiness(application.settings).status_code == 200


@pytest.mark.parametrize("is_flowing", [True, False])
def test_group_that_stays_in_a_rebalance_counts_as_stuck(is_flowing, monkeypatch):
    monkeypatch.setattr(health, "_outages", {})
    health.report_outage("webhook", "a webhook that is down is no excuse", halts_work=False)
    beats = []
    monkeypatch.setattr(health, "beat", lambda: beats.append(1))
    consumer = SimpleNamespace(assignment=set, flow_active=is_flowing)
    LagMonitor(Settings(), "images", [Topic.IMAGES]).observe(consumer)
    assert bool(beats) == is_flowing


def test_long_rebalance_fails_readiness_and_is_logged_once(monkeypatch, caplog):
    monkeypatch.setattr(health, "_outages", {})
    monkeypatch.setattr("rumorwatch_streams.kafka.lag.LONG_REBALANCE_SECONDS", 0.2)
    monitor = LagMonitor(Settings(), "images", [Topic.IMAGES])
    time.sleep(0.3)
    for _ in range(2):
        monitor.observe(SimpleNamespace(assignment=set, flow_active=False))
    assert "the images group has been rebalancing" in health.outages()[0]
    assert len(caplog.records) == 1
    monitor.observe(SimpleNamespace(assignment=set, flow_active=True))
    assert health.outages() == []


@pytest.mark.parametrize(
    "drill",
    [
        ["cluster", "--events=1500", "--rounds=1", "--pause=2"],
        ["machine", "--events=900"],
    ],
)
def test_short_drill_loses_nothing(drill):
    command = [sys.executable, "-m", "ops.drill", *drill]
    result = subprocess.run(command, capture_output=True, text=True, timeout=420)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["alerting posts"] > 0
