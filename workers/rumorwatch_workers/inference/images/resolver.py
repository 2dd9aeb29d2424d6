"""References in, analyses out: many at a time, and each distinct image once."""

import asyncio
import threading
import time
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import AsyncExitStack, ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from anyio.from_thread import BlockingPortal, start_blocking_portal

from rumorwatch_workers.domain.errors import BadImageError, PassingImageError, ServiceDownError
from rumorwatch_workers.domain.image_analysis import (
    ImageAnalysis,
    ImageOutcome,
    PassingProblem,
    digest_of,
)
from rumorwatch_workers.domain.image_references import is_url, read_local, uploaded_digest
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.images.analysers import open_analyser

if TYPE_CHECKING:
    from rumorwatch_workers.inference.images.download import Downloader

IN_FLIGHT = 16
# Each takes about 100 KB. With a store to ask, only those of the batches in hand are needed.
REMEMBERED, REMEMBERED_WITH_ARCHIVE = 2048, 128
PATIENCE_SECONDS = 1.0
LATE_PER_HOST = 500

Resolving = asyncio.Task[ImageOutcome]


class Archive(Protocol):
    """What earlier work left in the store. Both calls block."""

    def analysis(self, digest: str) -> ImageAnalysis | None: ...

    def upload(self, digest: str) -> bytes | None: ...


class Latecomers(Protocol):
    """Where the images go that a batch does not wait for. Both calls block."""

    def postpone(self, references: list[str]) -> None: ...

    def store(self, reference: str, outcome: ImageOutcome) -> None:
        """Called for those of them that end while this process runs."""


class ImageResolver:
    """Blocks its callers, who may be on several threads, and works on an event loop of its own."""

    def __init__(
        self, settings: Settings, encoder: str | None, archive: Archive | None = None
    ) -> None:
        self._settings, self._archive, self.encoder = settings, archive, encoder
        self._recent: OrderedDict[str, asyncio.Task[ImageAnalysis]] = OrderedDict()
        self._slots = asyncio.Semaphore(IN_FLIGHT)
        self._downloader: Downloader | None = None
        self._downloading: set[object] = set()
        """The tasks that wait for a host."""
        self._late: set[asyncio.Task[None]] = set()
        self._portal: BlockingPortal | None = None
        self._starting = threading.Lock()
        self._exits = ExitStack()

    def start(self) -> BlockingPortal:
        """Load the models. Work without images never needs to."""
        with self._starting:
            if self._portal is None:
                portal = self._exits.enter_context(start_blocking_portal())
                self._analyser = portal.call(open_analyser, self._settings, self.encoder)
                self._exits.callback(portal.call, self._close)
                self._portal = portal
        return self._portal

    def resolve(
        self, references: Iterable[str], within: Path | None, late: Latecomers | None = None
    ) -> dict[str, ImageOutcome]:
        """By reference. Paths must lie `within` a folder. Raises ServiceDownError.

        With `late`, it leaves out those whose host is slow, and works on them in the background.
        """
        distinct = list(dict.fromkeys(references))
        return self.start().call(self._resolve_all, distinct, within, late) if distinct else {}

    def close(self) -> None:
        self._exits.close()

    async def _resolve_all(
        self, references: list[str], within: Path | None, late: Latecomers | None
    ) -> dict[str, ImageOutcome]:
        tasks = {name: asyncio.create_task(self._resolve(name, within)) for name in references}
        try:
            if late and (slow := await self._wait_for_all_but_slow_hosts(tasks)):
                await asyncio.to_thread(late.postpone, slow)
                for reference in slow:
                    self._leave_running(reference, tasks.pop(reference), late)
            return dict(zip(tasks, await asyncio.gather(*tasks.values()), strict=True))
        finally:
            for task in tasks.values():
                task.cancel()

    async def _wait_for_all_but_slow_hosts(self, tasks: dict[str, Resolving]) -> list[str]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            done, _ = await asyncio.wait(tasks.values(), timeout=0.05)
            for task in done:
                task.result()
            left = {name: task for name, task in tasks.items() if not task.done()}
            if self._downloading.issuperset(left.values()) and (
                time.monotonic() > deadline
                or all(self._downloads().host(url).is_stalled(PATIENCE_SECONDS) for url in left)
            ):
                return list(left)

    def _leave_running(self, url: str, task: Resolving, late: Latecomers) -> None:
        async def finish() -> None:
            with suppress(ServiceDownError):  # It was postponed, so its job will come again.
                await asyncio.to_thread(late.store, url, await task)

        if self._downloads().host(url).waiting > LATE_PER_HOST:
            task.cancel()
        else:
            self._late.add(finishing := asyncio.create_task(finish()))
            finishing.add_done_callback(self._late.discard)

    async def _resolve(self, reference: str, within: Path | None) -> ImageOutcome:
        try:
            async with AsyncExitStack() as slot:
                if is_url(reference):
                    encoded = await self._download(reference, slot)
                else:
                    await slot.enter_async_context(self._slots)
                    if digest := uploaded_digest(reference):
                        return await self._once(digest, None)
                    encoded = await asyncio.to_thread(read_local, reference, within)
                return await self._once(digest_of(encoded), encoded)
        except BadImageError as error:
            return (PassingProblem if isinstance(error, PassingImageError) else str)(error)

    async def _download(self, url: str, slot: AsyncExitStack) -> bytes:
        """It takes a slot only once it has the file, so that a slow host holds none."""
        self._downloading.add(task := asyncio.current_task())
        try:
            async with self._downloads().fetched(url) as file:
                self._downloading.discard(task)
                await slot.enter_async_context(self._slots)
                return file.read()
        finally:
            self._downloading.discard(task)

    def _downloads(self) -> "Downloader":
        if self._downloader is None:
            from rumorwatch_workers.inference.images.download import Downloader

            self._downloader = Downloader(self._settings.allow_private_urls)
        return self._downloader

    async def _once(self, digest: str, encoded: bytes | None) -> ImageAnalysis:
        def forget(done: asyncio.Task[ImageAnalysis]) -> None:
            """A failure must not be given to a later try. It and a video also hold much memory."""
            if done.cancelled() or done.exception() or done.result().frames:
                self._recent.pop(digest, None)

        if (task := self._recent.pop(digest, None)) is None:
            task = asyncio.create_task(self._analyse(digest, encoded))
            task.add_done_callback(forget)
        self._recent[digest] = task
        if len(self._recent) > (REMEMBERED_WITH_ARCHIVE if self._archive else REMEMBERED):
            self._recent.popitem(last=False)
        return await asyncio.shield(task)

    async def _analyse(self, digest: str, encoded: bytes | None) -> ImageAnalysis:
        if self._archive is not None:
            names = await self._analyser.names()
            stored = await asyncio.to_thread(self._archive.analysis, digest)
            if stored is not None and stored.is_complete(names):
                return stored
            if encoded is None:
                encoded = await asyncio.to_thread(self._archive.upload, digest)
            if encoded is None and stored is not None:
                return stored
        if encoded is None:
            raise BadImageError("no image with this digest was sent")
        return await self._analyser.analyse(encoded)

    async def _close(self) -> None:
        for task in (*self._recent.values(), *self._late):
            task.cancel()
        if self._downloader is not None:
            await self._downloader.close()
        await self._analyser.close()
