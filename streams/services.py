"""The long-running parts of a process, each on a thread, started and stopped together."""

import logging
import os
import signal
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial

from streams import health
from streams.intake import Intake
from streams.relay import analyse_once, keep_draining, relay_once
from streams.retry import stopping, until_done
from workers import upkeep
from workers.errors import ServiceDownError
from workers.network import text_comes_first
from workers.pipeline import Pipeline
from workers.store.outbox import KAFKA_TOPICS, Topic
from workers.sweeping import sweep

log = logging.getLogger(__name__)

Service = Callable[[], None]
"""Blocks until `stopping` is set, or until it has nothing more to do."""

TIDY_SECONDS = 15


def pipeline_services(pipeline: Pipeline, roles: Collection[str]) -> list[Service]:
    """The upkeep and the webhook. With a broker, the agents and the relay; else the image work."""
    settings, intake = pipeline.settings, Intake(pipeline)
    if "images" in roles:
        text_comes_first.set()
        pipeline.images.start()
    services: list[Service] = [
        partial(keep_draining, "the timers", partial(_timers, pipeline), 1),
        partial(keep_draining, "the sweep", partial(_sweep, pipeline), 1),
        partial(keep_draining, "the tidying", partial(_tidy, pipeline), TIDY_SECONDS),
    ]
    if settings.webhook_url:
        services.append(_webhook(pipeline))
    if not settings.kafka:
        analyse = partial(analyse_once, pipeline.database, intake)
        return services + [partial(keep_draining, "the image work", analyse)] * ("images" in roles)

    from streams.agents import run_agents
    from streams.broker import Producer, create_topics

    def relay() -> None:
        with closing(until_done(Producer, settings)) as producer:
            step = partial(relay_once, pipeline.database, KAFKA_TOPICS, producer.send)
            keep_draining("the relay", step)

    create_topics(settings)
    return [*services, relay, *(partial(run_agents, settings, intake, role) for role in roles)]


def _timers(pipeline: Pipeline) -> int:
    upkeep.keep_alerts_on_time(pipeline)
    return upkeep.queue_retries(pipeline)


def _sweep(pipeline: Pipeline) -> int:
    with pipeline.database.transaction() as cursor:
        # It stays with this thread's connection until the next round, so one worker sweeps.
        cursor.execute(
            "SELECT pg_advisory_unlock_all(); "
            "SELECT pg_try_advisory_lock(hashtext('rumorwatch sweep'))"
        )
        is_mine = cursor.fetchall() == [(True,)]
    for _ in sweep(pipeline) if is_mine else ():
        health.beat()
        if stopping.is_set():
            break
    return 0


def _tidy(pipeline: Pipeline) -> int:
    upkeep.backlog(pipeline)
    return upkeep.expire(pipeline) + upkeep.bound_waiting_comments(pipeline)


def _webhook(pipeline: Pipeline) -> Service:
    from streams.webhook import Webhook

    webhook = Webhook(pipeline.settings)

    def deliver() -> None:
        with closing(webhook):
            step = partial(relay_once, pipeline.database, [Topic.WEBHOOK], webhook.send, 1)
            keep_draining("the webhook", step, 0.25)

    return deliver


def run_until_stopped(services: Sequence[Service], stuck_seconds: float) -> None:
    """Until SIGINT or SIGTERM, or until one of them fails, whose error is then raised.

    A part that stays stuck ends the process, since only a restart can free it.
    """
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with ThreadPoolExecutor(len(services), "service") as threads:
        running = [threads.submit(service) for service in services]
        while True:
            done, going = wait(running, 1, FIRST_EXCEPTION)
            if not going or any(service.exception() for service in done):
                break
            if (names := health.stuck(2 * stuck_seconds)) and not health.outages():
                log.critical("Ending, because of no sign of life from %s", " and ".join(names))
                os._exit(2)
        stopping.set()
    for service in running:
        # Being told to stop during an outage is no failure: the work waits where it was.
        if not isinstance(service.exception(), ServiceDownError):
            service.result()
