"""Kafka records to events and image jobs. What is neither becomes a dead letter."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import ValidationError

from workers.errors import BadRecordError
from workers.images.parts import ImageJob
from workers.limits import MAX_ID_CHARACTERS
from workers.readers.json_rows import decode_record
from workers.records import Event, Post, PostDeletion, describe, parse_record, storable
from workers.store.dead_letters import Letter
from workers.store.outbox import Topic


class KafkaRecord(NamedTuple):
    topic: Topic
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    timestamp: float | None = None


def decode_events(records: Iterable[KafkaRecord]) -> tuple[list[Event], list[Letter]]:
    events: list[Event] = []
    dead_letters = []
    for record in records:
        parsed = parse_kafka_record(record)
        events += [event for event in parsed if not isinstance(event, BadRecordError)]
        if faults := [str(event) for event in parsed if isinstance(event, BadRecordError)]:
            dead_letters.append(dead_letter(record, "; ".join(faults[:20])))
    return events, dead_letters


def parse_kafka_record(record: KafkaRecord) -> list[Event | BadRecordError]:
    if record.value is None and record.topic == Topic.POSTS and record.key:
        return parse_record({"id": record.key.decode(errors="replace"), "deleted": True})
    parsed = parse_record(decode_record(record.value or b""))
    if record.topic == Topic.COMMENTS and isinstance(parsed[0], Post | PostDeletion):
        return [BadRecordError("post_id: Field required")]
    return parsed


def decode_jobs(records: Iterable[KafkaRecord]) -> tuple[list[ImageJob], list[Letter]]:
    jobs, dead_letters = [], []
    for record in records:
        try:
            jobs.append(ImageJob.model_validate_json(record.value or b""))
        except ValidationError as error:
            dead_letters.append(dead_letter(record, describe(error)))
    return jobs, dead_letters


def dead_letter(record: KafkaRecord, reason: str) -> Letter:
    key, value = (record.key or b"")[:512].decode(errors="replace"), record.value or b""
    fields = decode_record(value)
    named = (fields.get("post_id") or fields.get("id")) if isinstance(fields, dict) else None
    post_id = storable(str(named or key).strip()[:MAX_ID_CHARACTERS])
    place = record.topic, record.partition, record.offset
    return Letter(*place, storable(key), post_id, storable(reason), value)
