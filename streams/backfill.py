"""History into the store, a batch at a time, from where an earlier run stopped."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from streams.files import Rejections, check_readable, numbered_events
from streams.retry import until_done
from workers.pipeline import Pipeline
from workers.progress import track
from workers.records import Event, Post
from workers.store import backfills

log = logging.getLogger(__name__)

BATCH_EVENTS = 2000
BATCH_POSTS = 250
BATCH_IMAGES = 64
BATCH_INLINE_BYTES = 64 * 2**20


def backfill(
    pipeline: Pipeline, paths: Sequence[Path], may_alert: bool, rejections: Rejections
) -> Counter[str]:
    """Returns the number of `events` taken, and of revisions written with each decision."""
    check_readable(paths)
    summary: Counter[str] = Counter()
    identities = [_identity(path, may_alert) for path in paths]
    for path, identity in zip(paths, identities, strict=True):
        done = backfills.lines_done(pipeline.database, identity) if identity else 0
        if done:
            log.info("%s: resuming after line %d", path, done)
        lines = track(numbered_events(path, rejections), f"Backfilling {path.name}")
        for last_line, events in _batches(line for line in lines if line[0] > done):
            written = until_done(pipeline.take_history, events, may_alert)
            summary.update(verdict.decision for verdict in written)
            summary["events"] += len(events)
            if identity:
                until_done(backfills.advance, pipeline.database, identity, last_line)
    backfills.finish(pipeline.database, list(filter(None, identities)))
    return summary


def _identity(path: Path, may_alert: bool) -> str | None:
    """A changed file starts over. A pipe cannot resume."""
    if not path.is_file():
        return None
    status = path.stat()
    facts = (path.resolve(), status.st_size, status.st_mtime_ns, may_alert)
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _batches(lines: Iterable[tuple[int, list[Event]]]) -> Iterator[tuple[int, list[Event]]]:
    """Each with the number of its last line. Any one of the budgets fills a batch."""
    batch: list[Event] = []
    number, fullness = 0, 0.0
    for number, events in lines:
        batch += events
        fullness += sum(map(_share_of_batch, events))
        if fullness >= 1:
            yield number, batch
            batch, fullness = [], 0.0
    if batch:
        yield number, batch


def _share_of_batch(event: Event) -> float:
    if not isinstance(event, Post):
        return 1 / BATCH_EVENTS
    inline = sum(map(len, event.images))
    return max(1 / BATCH_POSTS, len(event.images) / BATCH_IMAGES, inline / BATCH_INLINE_BYTES)
