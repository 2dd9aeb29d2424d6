"""Gives a dead letter another try."""

from streams.decoding import KafkaRecord, decode_events, decode_jobs
from workers.errors import RefusedError
from workers.pipeline import Pipeline
from workers.store import acts, dead_letters, outbox
from workers.store.outbox import Message, Topic


def retry(pipeline: Pipeline, who: str, id_: int, corrected: str | None = None) -> None:
    """Raises RefusedError, and keeps the letter, if its record is still bad."""
    with pipeline.database.transaction() as cursor:
        letter = dead_letters.get(cursor, id_)
    if letter is None:
        raise RefusedError(f"there is no dead letter {id_}, or its post was deleted")
    value = letter.record if corrected is None else corrected.encode()
    records = [KafkaRecord(letter.topic, -1, -1, letter.key.encode(), value)]
    is_job = letter.topic == Topic.IMAGES
    (jobs, bad_jobs), (events, bad_events) = decode_jobs(records), decode_events(records)
    if faults := bad_jobs if is_job else bad_events:
        raise RefusedError(f"dead letter {id_} is still bad: {faults[0].reason}")
    if is_job:
        pipeline.retry_images([job.post_id for job in jobs])
    elif not pipeline.settings.kafka:
        pipeline.take_events(events)
    with pipeline.database.transaction() as cursor:
        # Through its topic, so that a record that kills meets a worker that is ready for it.
        if pipeline.settings.kafka or is_job:
            outbox.add(cursor, [Message(letter.topic, letter.post_id, value.decode())])
        dead_letters.remove(cursor, [id_])
        acts.record(cursor, who, "retry", letter.post_id, dead_letter=id_)
