"""The image models in a child process of low priority.

On threads of the worker's own they would share the interpreter lock with text, which no priority
can make them give up. A decoder that crashes also takes only the child with it.
"""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import TYPE_CHECKING

from rumorwatch_workers.domain.errors import ServiceDownError, SetupError
from rumorwatch_workers.domain.image_analysis import ImageAnalysis, ModelNames
from rumorwatch_workers.environment.interpreter import tune_interpreter
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.runtimes.threads import IMAGE_NICENESS, IMAGES_AT_A_TIME

if TYPE_CHECKING:
    from rumorwatch_workers.inference.images.models import ImageModels

log = logging.getLogger(__name__)


class AnalyserProcess:
    """A child that has died is replaced when the next image comes."""

    def __init__(self, settings: Settings, encoder: str | None) -> None:
        self._settings, self._encoder = settings, encoder
        self._child, self._replacing = _Child(settings, encoder), threading.Lock()
        self._threads = ThreadPoolExecutor(IMAGES_AT_A_TIME, "image")

    async def names(self) -> ModelNames:
        return self._child.names

    async def analyse(self, encoded: bytes, with_features: bool = True) -> ImageAnalysis:
        return await asyncio.wrap_future(self._threads.submit(self._ask, encoded, with_features))

    def _ask(self, encoded: bytes, with_features: bool) -> ImageAnalysis:
        with self._replacing:
            if not self._child.process.is_alive():
                log.warning("The image process ended with status %s", self._child.process.exitcode)
                self._child = _Child(self._settings, self._encoder)
            child = self._child
        return child.analyse(encoded, with_features)

    async def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        self._child.stop()


class _Child:
    """It has a pipe, and a thread, for each image that it may be working on."""

    def __init__(self, settings: Settings, encoder: str | None) -> None:
        context = multiprocessing.get_context("spawn")  # A fork would copy other threads' locks.
        ours, theirs = zip(*(context.Pipe() for _ in range(IMAGES_AT_A_TIME)), strict=True)
        self.process = context.Process(target=_serve, args=(settings, encoder, theirs), daemon=True)
        self.process.start()
        for pipe in theirs:
            pipe.close()
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        for pipe in ours:
            self._idle.put(pipe)
        try:
            while isinstance(message := ours[0].recv(), logging.LogRecord):
                if (logger := logging.getLogger(message.name)).isEnabledFor(message.levelno):
                    logger.handle(message)
        except EOFError as error:
            raise SetupError("the image process ended while it loaded its models") from error
        if isinstance(message, SetupError):
            raise message
        self.names: ModelNames = message

    def analyse(self, encoded: bytes, with_features: bool) -> ImageAnalysis:
        pipe = self._idle.get()
        try:
            pipe.send((encoded, with_features))
            result: ImageAnalysis | Exception = pipe.recv()
        except (EOFError, OSError) as error:
            self.stop()
            raise ServiceDownError("the image process has died") from error
        finally:
            self._idle.put(pipe)
        if isinstance(result, Exception):
            raise result
        return result

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


class _LogSender(QueueHandler):
    def __init__(self, pipe: Connection) -> None:
        super().__init__(SimpleQueue())
        self._pipe = pipe

    def enqueue(self, record: logging.LogRecord) -> None:
        self._pipe.send(record)


def _serve(settings: Settings, encoder: str | None, pipes: tuple[Connection, ...]) -> None:
    """The child's whole life. It ends when its pipes close, as they do if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent says when to stop.
    os.nice(IMAGE_NICENESS)
    tune_interpreter()
    from rumorwatch_workers.inference.images.catalogue import load_image_models

    logger, sender = logging.getLogger("rumorwatch_workers"), _LogSender(pipes[0])
    logger.setLevel(logging.INFO)
    logger.addHandler(sender)
    try:
        models = load_image_models(settings, encoder)
    except SetupError as error:
        pipes[0].send(error)
        return
    logger.removeHandler(sender)
    pipes[0].send(models.names)
    threads = [threading.Thread(target=_answer, args=(models, pipe)) for pipe in pipes]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def _answer(models: "ImageModels", pipe: Connection) -> None:
    try:
        while True:
            encoded, with_features = pipe.recv()
            pipe.send((models if with_features else models.without_encoder()).analyse([encoded])[0])
    except (EOFError, ConnectionError):
        return
    except Exception:
        log.exception("The image process failed on an image")
        os._exit(2)
