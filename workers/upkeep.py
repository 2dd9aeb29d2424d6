"""What a running pipeline does by the clock. Any number of processes may do it at once."""

import json

from workers import metrics
from workers.images.parts import ImageJob
from workers.pipeline import Pipeline, job_message
from workers.store import dead_letters, images, outbox, posts, standings
from workers.store.dead_letters import Letter
from workers.store.outbox import Topic

AT_A_TIME = 500


def queue_retries(pipeline: Pipeline) -> int:
    """Make jobs of the failed downloads whose pause is over. Returns their number."""
    with pipeline.database.transaction() as cursor:
        due = images.due_for_retry(cursor)
        outbox.add(cursor, [job_message(ImageJob(post_id=post_id)) for post_id in due])
    return len(due)


def keep_alerts_on_time(pipeline: Pipeline) -> None:
    with pipeline.database.transaction() as cursor:
        standings.lock(cursor)
        pipeline.alerter.keep_time(cursor)


def expire(pipeline: Pipeline) -> int:
    """Delete some of what is past the retention time, if one is set. Returns how many posts."""
    days = pipeline.settings.retention_days
    if days is None:
        return 0
    with pipeline.database.transaction() as cursor:
        dead_letters.expire(cursor, days)
        old = posts.stored_before(cursor, days, AT_A_TIME)
    if awaited := [post_id for post_id, has_come in old if not has_come]:
        with pipeline.batch(awaited) as batch:  # Such a post may still come.
            posts.take_waiting_comments(batch.cursor, awaited)
    pipeline.delete([post_id for post_id, has_come in old if has_come])
    return len(old)


def bound_waiting_comments(pipeline: Pipeline) -> int:
    """Past the limit, those that have waited longest for their post become dead letters."""
    with pipeline.database.transaction() as cursor:
        excess = posts.waiting_comments(cursor) - pipeline.settings.waiting_comments
        awaited = posts.longest_awaited(cursor, excess, AT_A_TIME) if excess > 0 else []
    if awaited:
        letters: list[Letter] = []
        with pipeline.batch(awaited, letters=letters) as batch:
            for comment in posts.take_waiting_comments(batch.cursor, awaited):
                record = json.dumps(comment, ensure_ascii=False, default=str).encode()
                post_id, reason = comment["post_id"], "its post never came"
                letters.append(Letter(Topic.COMMENTS, -1, -1, post_id, post_id, reason, record))
    return len(awaited)


def backlog(pipeline: Pipeline) -> dict[str, int]:
    """What waits in the store, by kind. It also sets the metric."""
    with pipeline.database.transaction() as cursor:
        counts = {
            f"outbox_{topic.replace('-', '_')}": n for topic, n in outbox.depths(cursor).items()
        }
        counts |= {"waiting_comments": posts.waiting_comments(cursor)}
        counts |= {"dead_letters": dead_letters.count(cursor)}
    if not pipeline.settings.kafka:
        counts["outbox_alerts"] = 0  # They stay there, for `rumorwatch alerts` to read.
    for kind, count in counts.items():
        metrics.BACKLOG.labels(kind).set(count)
    return counts
