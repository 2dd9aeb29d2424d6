"""Downloads images that strangers name, within a size cap and a deadline."""

import asyncio
import ipaddress
import socket
import time
import weakref
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from anyio import CapacityLimiter, to_thread
from yarl import URL

from rumorwatch_workers.domain import limits
from rumorwatch_workers.domain.errors import BadImageError, PassingImageError
from rumorwatch_workers.domain.image_references import check_size
from rumorwatch_workers.domain.video_formats import HEAD_BYTES, container_of

DOWNLOADS = 128
"""So many at a time, and as many again that have fallen silent."""
SILENT_SECONDS, SILENT_BYTES = 1.0, 2**15
"""A download that gets less in so long is as good as silent."""
NAME_LOOKUPS = 512
IN_MEMORY_BYTES = 2**20
VIDEO_PATIENCE = 3
"""A video has so many times an image's deadline."""

# IPv6 ranges that gateways translate to the IPv4 address in their last 32 bits.
_CARRY_IPV4 = [ipaddress.ip_network(net) for net in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]


class _PrivateAddressError(OSError):
    def __str__(self) -> str:
        return "a private address; RUMORWATCH_ALLOW_PRIVATE_URLS=true allows those"


def is_public(host: str) -> bool:
    address = ipaddress.ip_address(host)
    if any(address in network for network in _CARRY_IPV4):
        address = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
    elif isinstance(address, ipaddress.IPv6Address):
        if address.is_site_local:
            return False
        address = address.sixtofour or address
    return address.is_global and not address.is_multicast


def headers_for(url: str) -> dict[str, str]:
    """Weibo's image hosts answer 403 without a Referer."""
    is_weibo = (URL(url).host or "").endswith(".sinaimg.cn")
    return {"Referer": "https://weibo.com/"} if is_weibo else {}


class _NameResolver(AbstractResolver):
    """aiohttp's own uses the event loop's few threads, which a silent name server would fill."""

    def __init__(self) -> None:
        self._threads = CapacityLimiter(NAME_LOOKUPS)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        look_up = partial(socket.getaddrinfo, host, port, family, socket.SOCK_STREAM)
        found = await to_thread.run_sync(look_up, abandon_on_cancel=True, limiter=self._threads)
        numeric = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(
                hostname=host, host=str(at[0]), port=port, family=kind, proto=proto, flags=numeric
            )
            for kind, _, proto, _, at in found
        ]

    async def close(self) -> None:
        """It holds nothing."""


class Host:
    """The line of downloads from one server."""

    def __init__(self) -> None:
        self.connections = asyncio.Semaphore(limits.DOWNLOADS_PER_HOST)
        self.waiting = 0
        self.moved_at = self.served_at = self.failed_at = 0.0

    def is_stalled(self, seconds: float) -> bool:
        return self.connections.locked() and time.monotonic() - self.moved_at > seconds


class Downloader:
    """Create, use and close it on one event loop."""

    def __init__(self, allow_private: bool) -> None:
        self._allow_private = allow_private
        self._hosts: weakref.WeakValueDictionary[str, Host] = weakref.WeakValueDictionary()
        self._slots, self._silent_slots = asyncio.Semaphore(DOWNLOADS), asyncio.Semaphore(DOWNLOADS)
        self._session = aiohttp.ClientSession(
            # It would count the wait for one of its own connections against the deadline.
            connector=aiohttp.TCPConnector(
                socket_factory=self._socket, resolver=_NameResolver(), limit=0
            ),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "rumorwatch", "Accept-Encoding": "identity"},
            auto_decompress=False,
        )

    def host(self, url: str) -> Host:
        try:
            name = URL(url).host_port_subcomponent or ""
        except ValueError:
            name = ""
        return self._hosts.setdefault(name, Host())

    async def get(self, url: str) -> bytes:
        """Raises BadImageError."""
        async with self.fetched(url) as file:
            return file.read()

    @asynccontextmanager
    async def fetched(self, url: str) -> AsyncIterator[IO[bytes]]:
        """The next in the host's line starts when the block ends. Raises BadImageError."""
        host, asked_at = self.host(url), time.monotonic()
        host.waiting += 1
        try:
            async with host.connections, AsyncExitStack() as slot:
                with SpooledTemporaryFile(IN_MEMORY_BYTES) as file:
                    await self._in_a_slot(partial(self._download, host, url, asked_at), file, slot)
                    file.seek(0)
                    yield file
        finally:
            host.waiting -= 1

    async def _in_a_slot(
        self,
        download: Callable[[IO[bytes]], Coroutine[None, None, None]],
        file: IO[bytes],
        slot: AsyncExitStack,
    ) -> None:
        """One that falls silent changes slots, so that dead hosts keep no others waiting.

        If the slots for the silent are full, it hangs up and starts again when it has one.
        """
        await slot.enter_async_context(self._slots)
        running, received = asyncio.create_task(download(file)), -SILENT_BYTES
        try:
            while not running.done() and received + SILENT_BYTES <= (received := file.tell()):
                await asyncio.wait([running], timeout=SILENT_SECONDS)
            if not running.done():
                must_wait = self._silent_slots.locked() and running.cancel()
                await slot.aclose()
                await slot.enter_async_context(self._silent_slots)
                if must_wait:
                    file.truncate(file.seek(0))
                    running = asyncio.create_task(download(file))
            await running
        finally:
            running.cancel()

    def _socket(self, address_info: Any) -> socket.socket:
        """Checks the very address about to be dialled, so no redirect or DNS trick gets past."""
        family, kind, protocol, _, address = address_info
        if not self._allow_private and not is_public(address[0]):
            raise _PrivateAddressError
        return socket.socket(family, kind, protocol)

    async def _download(self, host: Host, url: str, asked_at: float, file: IO[bytes]) -> None:
        if host.failed_at > asked_at:
            raise PassingImageError("cannot download (its host does not answer)")
        began = host.moved_at = time.monotonic()
        try:
            async with (
                asyncio.timeout(limits.DOWNLOAD_SECONDS) as deadline,
                self._session.get(
                    url, headers=headers_for(url), max_redirects=limits.MAX_REDIRECTS + 1
                ) as response,
            ):
                await _save(response, file, deadline)
            host.served_at = host.moved_at = time.monotonic()
        except BadImageError:
            raise
        except TimeoutError as error:
            if host.served_at < began:  # So those in its line need not each wait as long.
                host.failed_at = time.monotonic()
            raise PassingImageError(f"no download within {limits.DOWNLOAD_SECONDS:g} s") from error
        except (aiohttp.ClientError, ValueError, OSError) as error:
            if isinstance(cause := getattr(error, "os_error", None), _PrivateAddressError):
                raise BadImageError(f"cannot download ({cause})") from error
            may_pass = isinstance(
                error, aiohttp.ClientConnectionError | aiohttp.ClientPayloadError | OSError
            )
            failure = PassingImageError if may_pass else BadImageError
            raise failure(f"cannot download ({type(error).__name__})") from error

    async def close(self) -> None:
        await self._session.close()


async def _save(
    response: aiohttp.ClientResponse, file: IO[bytes], deadline: asyncio.Timeout
) -> None:
    if response.status != 200:
        may_pass = response.status in (408, 429) or response.status >= 500
        raise (PassingImageError if may_pass else BadImageError)(
            f"cannot download (HTTP {response.status})"
        )
    head, due = b"", deadline.when() or 0
    check_size(head, response.content_length or 0)
    async for chunk in response.content.iter_any():
        if len(head) < HEAD_BYTES and container_of(head := head + chunk[:HEAD_BYTES]):
            deadline.reschedule(due + (VIDEO_PATIENCE - 1) * limits.DOWNLOAD_SECONDS)
        file.write(chunk)
        check_size(head, max(file.tell(), response.content_length or 0))
