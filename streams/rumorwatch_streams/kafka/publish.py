"""Events as Kafka messages. Local images go along, in parts, on the images topic."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from rumorwatch_streams.kafka.broker import create_topics
from rumorwatch_streams.kafka.producer import Producer
from rumorwatch_workers.domain.errors import BadImageError, BadRecordError
from rumorwatch_workers.domain.events import Event, Post, PostDeletion, post_id_of
from rumorwatch_workers.domain.image_parts import ImageJob, job_message, split_image
from rumorwatch_workers.domain.image_references import (
    ANYWHERE,
    UNAVAILABLE,
    UPLOAD,
    is_url,
    read_local,
    uploaded_digest,
)
from rumorwatch_workers.domain.topics import INPUT_TOPICS, Message, Topic
from rumorwatch_workers.environment.settings import Settings

log = logging.getLogger(__name__)

_LOG_REJECTION = partial(log.error, "%s: %s")


@contextmanager
def publishing(
    settings: Settings, reject: Callable[[str, object], None] = _LOG_REJECTION
) -> Iterator[Callable[[Iterable[Event]], int]]:
    """Yields a function that returns the number of messages once the broker has them all.

    `reject` is told of each that the broker will never take. Other failures are raised.
    """
    create_topics(settings, INPUT_TOPICS)

    def send(events: Iterable[Event]) -> int:
        count = 0
        for message, failure in producer.deliver(messages_for(events)):
            if isinstance(failure, BadRecordError):
                reject(f"post {message.key!r}", failure)
            elif failure:
                raise failure
            else:
                count += 1
        return count

    with closing(Producer(settings)) as producer:
        yield send


def messages_for(events: Iterable[Event]) -> Iterator[Message]:
    for event in events:
        if isinstance(event, Post):
            event = yield from _uploading(event)
        topic = Topic.POSTS if isinstance(event, Post | PostDeletion) else Topic.COMMENTS
        yield Message(topic, post_id_of(event), event.model_dump_json(exclude_none=True))


def _uploading(post: Post) -> Generator[Message, None, Post]:
    """Yield the parts of the post's local media; return the post, naming them by digest."""
    references = []
    for place, reference in enumerate(post.media):
        if is_url(reference) or uploaded_digest(reference):
            references.append(reference)
            continue
        try:
            parts = split_image(read_local(reference, ANYWHERE))
        except BadImageError as error:
            kind = "image" if place < len(post.images) else "video"
            log.warning("post %r goes without %s %d: %s", post.id, kind, place, error)
            references.append(f"{UNAVAILABLE}{error}")
        else:
            yield from (job_message(ImageJob(post_id=post.id, upload=part)) for part in parts)
            references.append(UPLOAD + parts[0].digest)
    images, videos = references[: len(post.images)], references[len(post.images) :]
    return post.model_copy(update={"images": images, "videos": videos})
