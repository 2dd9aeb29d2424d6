"""The Faust agents for posts, comments and images.

Faust's defaults lose messages: it acknowledges a batch that raised, and with concurrency it
commits past unfinished work. So each agent takes raw batches one at a time, acknowledges them
itself after the work, and ends the process on any surprise, leaving the batch to be replayed.
"""

import asyncio
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import faust

from streams.broker import addresses, topic_name
from streams.decoding import KafkaRecord, decode_events, decode_jobs
from streams.retry import stopping, until_done
from workers.errors import ServiceDownError
from workers.pipeline import Pipeline
from workers.store.outbox import Topic

log = logging.getLogger(__name__)

ROLES = {"text": (Topic.POSTS, Topic.COMMENTS), "images": (Topic.IMAGES,)}
BATCH_SIZES = {Topic.POSTS: 250, Topic.COMMENTS: 2000, Topic.IMAGES: 32}
BATCH_SECONDS = 0.05
STOP_SECONDS = 20

Handler = Callable[[Pipeline, list[KafkaRecord]], object]


def _take_events(pipeline: Pipeline, records: list[KafkaRecord]) -> object:
    return pipeline.take_events(*decode_events(records))


def _take_images(pipeline: Pipeline, records: list[KafkaRecord]) -> object:
    return pipeline.take_image_jobs(*decode_jobs(records))


def run_agents(pipeline: Pipeline, role: str) -> None:
    """Block until the process stops. Give each role a thread, or a process, of its own."""

    async def run() -> None:
        app = _build_app(pipeline, role)
        starting = asyncio.create_task(app.start())
        while not (stopping.is_set() or app.should_stop or app.crashed):
            await asyncio.sleep(0.1)
            if starting.done():
                starting.result()
        has_failed = not stopping.is_set()
        stopping.set()
        with suppress(TimeoutError):  # What is not committed is replayed.
            await asyncio.wait_for(app.stop(), STOP_SECONDS)
        if has_failed:
            raise RuntimeError(f"Faust's {role} agents stopped: {app.crash_reason!r}")

    asyncio.run(run())


def _build_app(pipeline: Pipeline, role: str) -> faust.App:
    """One consumer group for each role, so that a backlog of images never holds up text."""
    settings, topics = pipeline.settings, ROLES[role]
    app = faust.App(
        f"{settings.topic_prefix}-{role}",
        broker=[f"kafka://{address}" for address in addresses(settings)],
        web_enabled=False,
        topic_disable_leader=True,
        topic_allow_declare=False,
        table_standby_replicas=0,
        consumer_auto_offset_reset="earliest",
        broker_session_timeout=10,
        broker_heartbeat_interval=2,
        broker_commit_interval=1,
        stream_buffer_maxsize=2 * max(BATCH_SIZES[topic] for topic in topics),
        stream_recovery_delay=0,
        loop=asyncio.get_running_loop(),
        datadir=settings.home / "faust",
    )
    for topic in topics:
        source = app.topic(
            topic_name(settings, topic), key_serializer="raw", value_serializer="raw"
        )
        handle = _take_images if topic == Topic.IMAGES else _take_events
        app.agent(source, name=topic.value, concurrency=1)(partial(_agent, pipeline, topic, handle))
    app.finalize()
    return app


async def _agent(pipeline: Pipeline, topic: Topic, handle: Handler, stream: Any) -> None:
    async for events in stream.noack().noack_take(BATCH_SIZES[topic], within=BATCH_SECONDS):
        messages = [event.message for event in events]
        records = [KafkaRecord(topic, m.partition, m.offset, m.key, m.value) for m in messages]
        try:
            await asyncio.to_thread(until_done, handle, pipeline, records)
        except ServiceDownError:  # Stopping during an outage. The batch will be replayed.
            return
        except Exception:
            log.exception("Ending the worker, so that this batch of %s is replayed", topic)
            os._exit(2)
        for event in events:
            await stream.ack(event)
