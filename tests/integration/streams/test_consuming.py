"""The agents and `backfill --topic`, with librdkafka as the producer."""

import threading
import time
from contextlib import ExitStack

import confluent_kafka
import pytest
from aiokafka.cluster import ClusterMetadata
from aiokafka.consumer import fetcher
from aiokafka.consumer.subscription_state import SubscriptionState
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.errors import GroupAuthorizationFailedError, TopicAuthorizationFailedError
from faust.transport.consumer import Consumer as FaustConsumer
from prometheus_client import REGISTRY

from ops.servers import eventually, free_port, proxy, tansu
from rumorwatch_streams import health
from rumorwatch_streams.kafka import driver
from rumorwatch_streams.kafka.broker import administering, create_topics, replay, topic_name
from rumorwatch_workers.domain.errors import SetupError
from rumorwatch_workers.domain.topics import Topic
from tests.kafka_faults import Answers, agents, lead_and_leave

CODECS = ("gzip", "lz4", "snappy", "zstd")


@pytest.fixture
def settings(kafka, monkeypatch):
    monkeypatch.setattr(driver, "WATCH_SECONDS", 0.2)
    return with_topic(kafka)


@pytest.fixture
def answers(monkeypatch):
    return Answers(monkeypatch)


def with_topic(settings, **changes):
    settings = settings.model_copy(update={"partitions": 1} | changes)
    create_topics(settings, [Topic.IMAGES])
    return settings


def produce(settings, *values, codec="none", partition=0):
    """Each in a batch of its own."""
    producer = confluent_kafka.Producer(
        {"bootstrap.servers": settings.kafka, "compression.type": codec, "linger.ms": 0}
    )
    for value in values:
        producer.produce(topic_name(settings, Topic.IMAGES), value, partition=partition)
        assert producer.flush(30) == 0


def replayed(settings, start=0):
    batches = replay(settings, topic_name(settings, Topic.IMAGES), Topic.IMAGES, 0, start)
    return [record.value for records in batches for record in records]


def committed(settings):
    with administering(settings) as admin:
        (offsets,) = admin.list_group_offsets(f"{settings.topic_prefix}-images").values()
    return sum(offset.offset for offset in offsets.values())


def test_every_compression_is_read(settings):
    values = [codec.encode() * 1000 for codec in CODECS]
    for codec, value in zip(CODECS, values, strict=True):
        produce(settings, value, codec=codec)
    assert replayed(settings) == values
    with agents(settings) as seen:
        eventually(lambda: seen.values == values or seen.error)
    assert seen.error is None


def test_aborted_records_are_not_taken_and_commits_pass_them(settings, monkeypatch):
    def unpack(records, original=fetcher.PartitionRecords._unpack_records):
        is_hidden = records._isolation_level == fetcher.READ_COMMITTED
        return (r for r in original(records) if not (is_hidden and r.value == b"aborted"))

    monkeypatch.setattr(fetcher.PartitionRecords, "_unpack_records", unpack)
    produce(settings, b"first", *[b"aborted"] * 5, b"second", *[b"aborted"] * 5)
    assert replayed(settings) == [b"first", b"second"]
    with agents(settings) as seen:
        eventually(lambda: seen.values and committed(settings) == 12)
        assert REGISTRY.get_sample_value("rumorwatch_lag_messages", {"topic": "images"}) == 0
    assert seen.values == [b"first", b"second"]


def test_records_that_retention_removed_are_counted(settings, answers, caplog):
    def skipped():
        return REGISTRY.get_sample_value("rumorwatch_skipped_messages_total")

    before = skipped()
    produce(settings, b"read")
    with agents(settings) as seen:
        eventually(lambda: seen.values)
        answers.fail_fetches(7)  # A timeout, so that it reads nothing meanwhile.
        produce(settings, b"1", b"2", b"3", b"kept")
        answers.remove_up_to(4)
        eventually(lambda: committed(settings) == 5)
    assert (seen.values, skipped() - before) == ([b"read", b"kept"], 3)
    assert (replayed(settings, start=2), skipped() - before) == ([b"kept"], 5)
    assert "retention removed 3 records before they were read (offsets 1 to 3)" in caplog.text


def test_worker_goes_on_after_a_stall_of_a_week(settings, monkeypatch):
    def stall(_):
        is_stalled.set()
        is_back.wait(120)

    is_stalled, is_back = threading.Event(), threading.Event()
    values = [b"%d" % number for number in range(300)]
    produce(settings, *values)
    with agents(settings, take=stall) as seen:
        assert is_stalled.wait(90)
        with monkeypatch.context() as patch:
            patch.setattr(SubscriptionState, "fetcher_idle_time", 7 * 24 * 3600)
            time.sleep(3)  # A heartbeat.
            is_back.set()
            eventually(lambda: seen.values == values, 30)


def test_worker_rejoins_after_an_error_of_its_group_and_loses_nothing(settings, answers):
    def fail_once(_, answer):
        answer.error_code = -1
        answers.changes["JoinGroupRequest"] = lambda *_: has_rejoined.set()
        del answers.changes["HeartbeatRequest"]

    has_rejoined = threading.Event()
    with agents(settings) as seen:
        answers.changes["HeartbeatRequest"] = fail_once
        assert has_rejoined.wait(30)
        produce(settings, b"during")
        eventually(lambda: seen.values == [b"during"], 30)


def test_worker_frees_a_group_whose_leader_left_during_a_rebalance(settings, tmp_path):
    with tansu(tmp_path / "broker.log") as (address, _):
        settings = with_topic(settings, kafka=address)
        produce(settings, b"waiting")
        lead_and_leave(settings)
        with agents(settings) as seen:
            eventually(lambda: seen.values == [b"waiting"], 60)


def test_records_that_faust_drops_in_a_rebalance_are_fetched_again(settings, monkeypatch):
    """They are a partition's first, so there is no committed offset to go back to."""

    async def fetch_in_a_rebalance(consumer, timeout, original=FaustConsumer._wait_next_records):
        records, partitions = await original(consumer, timeout)
        if records and not dropped:
            dropped.append(records)
            await consumer.perform_seek()  # What Faust does when the flow has stopped.
            return {}, partitions
        return records, partitions

    dropped = []
    monkeypatch.setattr(FaustConsumer, "_wait_next_records", fetch_in_a_rebalance)
    produce(settings, b"first")
    with agents(settings) as seen:
        eventually(lambda: seen.values == [b"first"], 30)
    assert dropped


@pytest.mark.parametrize("resource", ["group", "topic"])
def test_worker_without_read_ends_and_names_the_right(settings, answers, resource):
    def refuse(_, answer):
        answer.error_code = GroupAuthorizationFailedError.errno

    if resource == "group":
        answers.changes["FindCoordinatorRequest"] = refuse
    else:
        answers.fail_fetches(TopicAuthorizationFailedError.errno)
    with agents(settings) as seen:
        eventually(lambda: seen.error, 30)
    assert isinstance(seen.error, SetupError)
    assert f"needs Read on the {resource} {settings.topic_prefix}" in str(seen.error)


def test_idle_worker_is_not_ready_while_the_broker_is_down_and_says_so_once(
    settings, tmp_path, caplog
):
    front = free_port()
    with tansu(tmp_path / "broker.log", advertised=front) as (behind, _), ExitStack() as network:
        network.enter_context(proxy(front, behind))
        settings = with_topic(settings, kafka=f"127.0.0.1:{front}")
        produce(settings, b"before")
        with agents(settings) as seen:
            eventually(lambda: seen.values and committed(settings) and not health.outages())
            caplog.clear()
            network.close()
            eventually(lambda: "does not answer" in "".join(health.outages()), 30)
            time.sleep(1)
            assert len(caplog.records) == 1
            network.enter_context(proxy(front, behind))
            produce(settings, b"after")
            eventually(lambda: b"after" in seen.values and not health.outages())


def test_new_partition_is_asked_for_within_seconds(settings, monkeypatch):
    def update(cluster, metadata, original=ClusterMetadata.update_metadata):
        for *_, partitions in metadata.topics if not is_added.is_set() else ():
            partitions[:] = [partition for partition in partitions if partition[1] == 0]
        original(cluster, metadata)

    def assign(*arguments, original=RoundRobinPartitionAssignor.assign):
        (assignment,) = (assignments := original(*arguments)).values()
        assigned.append(sorted(place.partition for place in assignment.partitions()))
        return assignments

    is_added, assigned = threading.Event(), []
    monkeypatch.setattr(RoundRobinPartitionAssignor, "assign", staticmethod(assign))
    monkeypatch.setattr(ClusterMetadata, "update_metadata", update)
    settings = with_topic(settings, topic_prefix=f"{settings.topic_prefix}-2", partitions=2)
    produce(settings, b"old", partition=0)
    produce(settings, b"new", partition=1)
    with agents(settings) as seen:
        assert eventually(lambda: seen.values) == [b"old"]
        is_added.set()
        # Tansu keeps an unchanged group's assignment, so this looks at what the worker asks for.
        eventually(lambda: assigned[-1] == [0, 1], 30)
