"""The long-running parts of a process, each on a thread, started and stopped together."""

import signal
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial

from streams.relay import analyse_once, keep_draining, relay_once
from streams.retry import stopping, until_done
from workers.errors import ServiceDownError
from workers.pipeline import Pipeline

Service = Callable[[], None]
"""Blocks until `stopping` is set, or until it has nothing more to do."""


def pipeline_services(pipeline: Pipeline, roles: Collection[str]) -> list[Service]:
    """With a broker: the agents and the relay. Without: the image work alone."""
    if "images" in roles:
        pipeline.images.start()
    retries = partial(keep_draining, pipeline.queue_retries, 1)
    if not pipeline.settings.kafka:
        return [retries, partial(keep_draining, partial(analyse_once, pipeline))]

    from streams.agents import run_agents
    from streams.broker import Producer, create_topics

    def relay() -> None:
        with closing(until_done(Producer, pipeline.settings)) as producer:
            keep_draining(partial(relay_once, pipeline.database, producer.send))

    create_topics(pipeline.settings)
    return [retries, relay, *(partial(run_agents, pipeline, role) for role in roles)]


def run_until_stopped(services: Sequence[Service]) -> None:
    """Until SIGINT or SIGTERM, or until one of them fails, whose error is then raised."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with ThreadPoolExecutor(len(services), "service") as threads:
        running = [threads.submit(service) for service in services]
        wait(running, return_when=FIRST_EXCEPTION)
        stopping.set()
    for service in running:
        # Being told to stop during an outage is no failure: the work waits where it was.
        if not isinstance(service.exception(), ServiceDownError):
            service.result()
