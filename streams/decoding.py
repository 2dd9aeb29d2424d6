"""Kafka records to events and image jobs. What is neither becomes a dead letter."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from workers.errors import BadRecordError
from workers.images.parts import ImageJob
from workers.readers.json_rows import decode_record
from workers.records import Event, Post, PostDeletion, describe, parse_record, storable
from workers.store.outbox import Message, Topic

KEPT_BYTES = 100_000


class KafkaRecord(NamedTuple):
    topic: Topic
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None


class DeadLetter(BaseModel):
    reason: str
    topic: Topic
    partition: int
    offset: int
    record: str
    """Its first 100,000 bytes, as UTF-8 as far as they are."""


def decode_events(records: Iterable[KafkaRecord]) -> tuple[list[Event], list[Message]]:
    events: list[Event] = []
    dead_letters = []
    for record in records:
        parsed = parse_kafka_record(record)
        events += [event for event in parsed if not isinstance(event, BadRecordError)]
        if faults := [str(event) for event in parsed if isinstance(event, BadRecordError)]:
            dead_letters.append(_dead_letter(record, "; ".join(faults[:20])))
    return events, dead_letters


def parse_kafka_record(record: KafkaRecord) -> list[Event | BadRecordError]:
    if record.value is None and record.topic == Topic.POSTS and record.key:
        return parse_record({"id": record.key.decode(errors="replace"), "deleted": True})
    parsed = parse_record(decode_record(record.value or b""))
    if record.topic == Topic.COMMENTS and isinstance(parsed[0], Post | PostDeletion):
        return [BadRecordError("post_id: Field required")]
    return parsed


def decode_jobs(records: Iterable[KafkaRecord]) -> tuple[list[ImageJob], list[Message]]:
    jobs, dead_letters = [], []
    for record in records:
        try:
            jobs.append(ImageJob.model_validate_json(record.value or b""))
        except ValidationError as error:
            dead_letters.append(_dead_letter(record, describe(error)))
    return jobs, dead_letters


def _dead_letter(record: KafkaRecord, reason: str) -> Message:
    letter = DeadLetter(
        reason=storable(reason),
        topic=record.topic,
        partition=record.partition,
        offset=record.offset,
        record=(record.value or b"")[:KEPT_BYTES].decode(errors="replace"),
    )
    key = storable((record.key or b"")[:512].decode(errors="replace"))
    return Message(Topic.DEAD_LETTER, key, letter.model_dump_json())
