"""What analyses images, wherever it runs."""

from typing import Protocol

from rumorwatch_workers.domain.image_analysis import ImageAnalysis, ModelNames


class Analyser(Protocol):
    async def names(self) -> ModelNames: ...

    async def analyse(self, encoded: bytes, with_features: bool = True) -> ImageAnalysis:
        """Raises BadImageError for the image's faults, and ServiceDownError for the server's."""

    async def close(self) -> None: ...
