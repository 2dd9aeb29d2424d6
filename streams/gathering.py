"""Forms the next batch while the last is worked on, so that batches grow with the backlog."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Hashable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from workers.store.outbox import Topic

Item = TypeVar("Item")

BATCH_BYTES = 32 * 2**20


class Pace(NamedTuple):
    records: int
    posts: int
    """The most of each in a batch. Its time, its memory and its locks go by its posts."""
    linger_seconds: float
    """How long a batch that is not full waits for more."""


# A batch scores each of its posts once, however many comments it brings them.
PACES = {
    Topic.POSTS: Pace(250, 250, 0.01),
    Topic.COMMENTS: Pace(10_000, 2000, 0.2),
    Topic.IMAGES: Pace(32, 32, 0.05),
}


async def gathered(
    items: AsyncIterable[Item], pace: Pace, describe: Callable[[Item], tuple[Hashable, int]]
) -> AsyncIterator[list[Item]]:
    """In order, holding at most one batch besides the one yielded. Raises what `items` raises.

    `describe` gives an item's post and its size in bytes.
    """
    waiting: list[Item] = []
    posts: set[Hashable] = set()
    size = 0
    has_some, is_full, has_room = (asyncio.Event() for _ in range(3))

    async def gather() -> None:
        nonlocal size
        try:
            async for item in items:
                post, own_size = describe(item)
                waiting.append(item)
                posts.add(post)
                size += own_size
                has_some.set()
                if len(waiting) >= pace.records or len(posts) >= pace.posts or size >= BATCH_BYTES:
                    is_full.set()
                    has_room.clear()
                    await has_room.wait()
        finally:
            has_some.set()

    gathering = asyncio.create_task(gather())
    try:
        while waiting or not gathering.done():
            await has_some.wait()
            with suppress(TimeoutError):
                await asyncio.wait_for(is_full.wait(), pace.linger_seconds)
            batch, waiting, posts, size = waiting, [], set(), 0
            has_some.clear()
            is_full.clear()
            has_room.set()
            if batch:
                yield batch
        gathering.result()
    finally:
        gathering.cancel()
