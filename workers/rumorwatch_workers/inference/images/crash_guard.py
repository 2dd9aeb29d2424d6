"""Tells an image server that is down from an image that brings it down."""

import asyncio
import io
from collections import Counter
from functools import cache

from PIL import Image, ImageDraw

from rumorwatch_workers.domain.errors import BadImageError, ServiceDownError
from rumorwatch_workers.domain.image_analysis import ImageAnalysis, ModelNames, digest_of
from rumorwatch_workers.inference.images.analyser import Analyser

TRIES_ALONE = 3


class CrashGuard:
    def __init__(self, server: Analyser) -> None:
        self._server = server
        self._failures: Counter[str] = Counter()
        self._alone = asyncio.Lock()

    async def names(self) -> ModelNames:
        return await self._server.names()

    async def analyse(self, encoded: bytes, with_features: bool = True) -> ImageAnalysis:
        try:
            return await self._server.analyse(encoded, with_features)
        except ServiceDownError:
            return await self._analyse_alone(encoded, with_features)

    async def _analyse_alone(self, encoded: bytes, with_features: bool) -> ImageAnalysis:
        """A failure counts against the image only if the server has just done another."""
        async with self._alone:
            digest = digest_of(encoded)
            await self._server.analyse(_probe_image(), with_features)
            if self._failures[digest] >= TRIES_ALONE:
                raise BadImageError(f"the image server failed on it {TRIES_ALONE} times")
            self._failures[digest] += 1
            analysis = await self._server.analyse(encoded, with_features)
            del self._failures[digest]
            return analysis

    async def close(self) -> None:
        await self._server.close()


@cache
def _probe_image() -> bytes:
    """It has a line of text, so that it goes through every model, the recognizer too."""
    image, file = Image.new("RGB", (320, 96), "white"), io.BytesIO()
    ImageDraw.Draw(image).text((20, 30), "The server is up", "black", font_size=32)
    image.save(file, "PNG")
    return file.getvalue()
