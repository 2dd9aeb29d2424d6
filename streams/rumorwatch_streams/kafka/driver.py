"""Faust's aiokafka driver, corrected where no setting reaches. Both libraries are pinned for it."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from aiokafka import errors
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from rumorwatch_streams import health
from rumorwatch_streams.kafka.connection import (
    CONNECT_SECONDS,
    NOT_AUTHORIZED,
    check_sign_in,
    lacking,
)
from rumorwatch_streams.kafka.departed_leader import LeaderWatch
from rumorwatch_streams.kafka.retention import skip_removed
from rumorwatch_workers.domain.errors import SetupError
from rumorwatch_workers.environment.settings import Settings

log = logging.getLogger(__name__)

# Faust's 1.5 s fetch of idle partitions would hold up the busy ones.
FETCH_MILLISECONDS = 50
WATCH_SECONDS = 3.0


class Fetched(NamedTuple):
    """Between the two offsets lie only aborted records, transactions' markers or removed ones."""

    records_end: int
    position: int


class ConsumerThread(driver.AIOKafkaConsumerThread):
    """Its coroutines run on the loop of the aiokafka consumer."""

    logger = driver.logger

    def __init__(self, settings: Settings, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._settings = settings
        self._watching: asyncio.Task[None] | None = None
        self.fetched: dict[TP, Fetched] = {}
        self.failure: Exception | None = None

    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"
        consumer._fetch_max_wait_ms = FETCH_MILLISECONDS
        return consumer

    async def on_start(self) -> None:
        await super().on_start()
        consumer = self._ensure_consumer()
        consumer._coordinator._send_req = LeaderWatch(consumer._coordinator._send_req)
        self._watching = asyncio.create_task(self._watch(consumer))

    async def on_thread_stop(self) -> None:
        if self._watching:
            self._watching.cancel()
        await super().on_thread_stop()

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust takes a partition that waits its turn for a hung agent. LagMonitor watches them."""

    def highwater(self, tp: TP) -> int:
        return int(self._ensure_consumer().last_stable_offset(tp) or 0)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        committed: Mapping[TP, int] = await self.call_thread(self._rewind, self._ensure_consumer())
        return committed

    async def _rewind(self, consumer: Any) -> Any:
        """Faust drops what it fetched in a rebalance, and would not go back without a commit."""
        committed = await consumer.seek_to_committed()
        for place, offset in committed.items():
            if offset == 0:
                consumer.seek(place, 0)
        if unread := [place for place, offset in committed.items() if offset is None]:
            await consumer.seek_to_beginning(*unread)
        for place in unread:
            if start := await consumer.position(place):
                begins = "%s[%d] is new to this group, and its first %d records are already removed"
                log.warning(begins, *place, start)
        return committed

    async def _fetch_records(self, consumer: Any, *args: Any, **kwargs: Any) -> Any:
        records: Any = {}
        try:
            records = await super()._fetch_records(consumer, *args, **kwargs)
        except errors.OffsetOutOfRangeError as error:
            with suppress(errors.KafkaError):  # Then the next fetch fails in the same way.
                await skip_removed(consumer, error)
            for place in error.args[0]:  # Or Faust would drop records below what it has seen.
                self.consumer._read_offset[place] = self.consumer._committed_offset[place] = None
                self.consumer._acked[place].clear()
        except errors.NoOffsetForPartitionError:
            pass  # It is about to be rewound.
        except NOT_AUTHORIZED as error:
            self._refused(error)
        except errors.KafkaError:
            if not consumer._coordinator._pending_exception:  # Which `_watch` sees to.
                raise
        self._note_positions(consumer, records)
        return records

    def _note_positions(self, consumer: Any, records: Any) -> None:
        assignment, fetched = consumer._subscription.subscription.assignment, {}
        for place in assignment.tps if assignment and assignment.active else ():
            if (state := assignment.state_value(place)).has_valid_position:
                end = self.fetched.get(place, Fetched(0, 0)).records_end
                end = records[place][-1].offset + 1 if place in records else end
                fetched[TP(*place)] = Fetched(end, state.position)
        self.fetched = self.fetched | fetched

    async def _watch(self, consumer: Any) -> None:
        """Asking for metadata both tests the broker and finds new partitions."""
        was_up = True
        try:
            while self.failure is None:
                await asyncio.sleep(WATCH_SECONDS)
                self._check_group(consumer._coordinator)
                is_up = False
                with suppress(TimeoutError):
                    update = consumer._client.force_metadata_update()
                    is_up = await asyncio.wait_for(update, CONNECT_SECONDS)
                cause = f"Kafka at {self._settings.kafka} does not answer"
                health.report_outage(self, None if is_up else cause)
                if is_up and not was_up:
                    log.info("Kafka is back.")
                if was_up and not is_up:
                    log.warning("%s. Waiting for it to come back.", cause)
                if not is_up and self._settings.kafka_sasl:
                    await check_sign_in(self._settings)
                was_up = is_up
        except (SetupError, errors.KafkaError) as error:
            self.failure = error
        finally:
            health.report_outage(self, None)

    def _check_group(self, coordinator: Any) -> None:
        """After an error aiokafka neglects the group until it is asked. Faust never asks."""
        try:
            coordinator.check_errors()
        except NOT_AUTHORIZED as error:
            self._refused(error)
        except errors.KafkaError as error:
            if coordinator._coordination_task.done():
                raise
            log.warning("Joining the group %s again, after %r", self.app.conf.id, error)
            coordinator.request_rejoin()

    def _refused(self, error: Exception) -> None:
        is_group = isinstance(error, errors.GroupAuthorizationFailedError)
        what = f"group {self.app.conf.id}" if is_group else f"topic {error.args[0]}"
        self.failure = lacking(self._settings, f"Read on the {what}")


class Consumer(driver.Consumer):
    """Agents acknowledge in order, so all is done up to the last acknowledged offset.

    Faust waits for consecutive offsets. It stops committing at a gap that aborted records leave,
    or else lists every offset of the gap in memory.
    """

    logger = driver.logger
    _thread: ConsumerThread
    transport: "Transport"

    def _new_consumer_thread(self) -> ConsumerThread:
        return ConsumerThread(self.transport.settings, self, loop=self.loop, beacon=self.beacon)

    def raise_failure(self) -> None:
        if self._thread.failure:
            raise self._thread.failure

    def committed(self, place: TP) -> int:
        return self._committed_offset.get(place) or 0

    def done(self, place: TP) -> int:
        """The offset at which the partition's unfinished records begin."""
        done = max([self.committed(place), *(offset + 1 for offset in self._acked[place][-1:])])
        fetched = self._thread.fetched.get(place) if self.flow_active else None
        return max(done, fetched.position) if fetched and done >= fetched.records_end else done

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        # Faust does this only if it had partitions, and would otherwise fetch before it seeks.
        self.stop_flow()
        self.app.flow_control.suspend()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        for by_partition in (self._acked, self._acked_index, self._committed_offset):
            by_partition.clear()
        await super().on_partitions_assigned(assigned, generation_id)

    def _filter_tps_with_pending_acks(self, topics: Any = None) -> Iterator[TP]:
        read = self._thread.fetched
        return (place for place in read if place in self.assignment())

    def _new_offset(self, tp: TP) -> int | None:
        if not (self.flow_active or self._acked[tp]):
            return None  # In a rebalance, the committed offset is not known.
        del self._acked[tp][:-1]
        self._acked_index[tp].clear()
        return self.done(tp)

    async def wait_first(self, *waits: Any, **options: Any) -> Any:
        """Faust starts four tasks for each record, in case handing it to its agent blocks."""
        is_record = len(waits) == 2 and all(map(asyncio.iscoroutine, waits))
        if not (is_record and self.flow_active and self._agents_have_room()):
            return await super().wait_first(*waits, **options)
        handing_over, suspension = waits
        suspension.close()
        return await handing_over

    def _agents_have_room(self) -> bool:
        return self.app.flow_control.is_active() and not any(
            topic.queue.full() for topic in self.app.topics
        )

    async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
        """Gaps need no record."""


class Transport(driver.Transport):
    Consumer = Consumer

    def __init__(self, settings: Settings, app: Any) -> None:
        super().__init__(app.conf.broker_consumer, app)
        self.settings = settings
