"""Processes that take batches of history side by side.

Half of a text post's time is Python's own, so threads would keep a backfill on one core.
"""

import multiprocessing
import os
import signal
import threading
from collections import Counter
from concurrent.futures import Future, ProcessPoolExecutor
from typing import NamedTuple

from rumorwatch_workers.application import Application
from rumorwatch_workers.domain.events import Event, Post
from rumorwatch_workers.environment.interpreter import tune_interpreter
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.classifier.scorer import Scorer
from rumorwatch_workers.inference.runtimes.threads import CORES, use_text_threads
from rumorwatch_workers.pipeline.story_grouping import EncodedClaims, encode_claims
from rumorwatch_workers.store.database import Database

# Each has its own models and bank. One process groups all into stories, and could follow no more.
PROCESSES = min(CORES, 4)


class Taken(NamedTuple):
    decisions: Counter[str]
    """Of the revisions written."""
    claims: EncodedClaims
    """So that grouping into stories need not encode the posts again."""


class HistoryPool:
    """A process starts when a batch finds none idle."""

    def __init__(self, settings: Settings, dsn: str) -> None:
        context = multiprocessing.get_context("spawn")  # A fork would copy other threads' locks.
        self._processes = ProcessPoolExecutor(PROCESSES, context, _start, (settings, dsn))

    def submit(self, events: list[Event], may_alert: bool, source: str) -> Future[Taken]:
        """Events without images. This and its result raise BrokenProcessPool once one has died."""
        return self._processes.submit(_take, events, may_alert, source)

    def close(self) -> None:
        """The batches in hand are finished."""
        self._processes.shutdown(cancel_futures=True)


_application: Application
"""In a process of the pool."""


def _start(settings: Settings, dsn: str) -> None:
    global _application
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent says when to stop.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    tune_interpreter()
    use_text_threads(CORES // PROCESSES)
    _application = Application(settings, Database(dsn), Scorer(settings.model))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _take(events: list[Event], may_alert: bool, source: str) -> Taken:
    # First, so that they reach the parent as soon as their posts can be seen.
    claims = encode_claims(event.wording.text for event in events if isinstance(event, Post))
    written = _application.ingest.take_history(events, may_alert, None, source)
    return Taken(Counter(verdict.decision for verdict in written), claims)
