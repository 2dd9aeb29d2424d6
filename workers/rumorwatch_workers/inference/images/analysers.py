"""Chooses where images are analysed: in this process, in a child of it, or on a Triton server."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from rumorwatch_workers.domain.errors import BadImageError
from rumorwatch_workers.domain.image_analysis import (
    ImageAnalysis,
    ModelNames,
    digest_of,
    merged_lines,
)
from rumorwatch_workers.domain.limits import MAX_LINES_PER_IMAGE
from rumorwatch_workers.domain.video_formats import container_of
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.images.analyser import Analyser
from rumorwatch_workers.inference.images.analyser_process import AnalyserProcess
from rumorwatch_workers.inference.images.crash_guard import CrashGuard
from rumorwatch_workers.inference.images.triton_client import TritonAnalyser
from rumorwatch_workers.inference.runtimes.threads import (
    CORES,
    IMAGES_AT_A_TIME,
    image_threads,
    text_comes_first,
)


def open_analyser(settings: Settings, encoder: str | None) -> Analyser:
    """Call it on the event loop that will use it."""
    if not (settings.triton or text_comes_first.is_set()):
        return VideoAnalyser(LocalAnalyser(settings, encoder))
    server = (TritonAnalyser if settings.triton else AnalyserProcess)(settings, encoder)
    return VideoAnalyser(CrashGuard(server))


class VideoAnalyser:
    """Decodes videos in this process, and passes their frames on. Images go straight through."""

    def __init__(self, images: Analyser) -> None:
        self._images = images
        self._threads = image_threads(CORES, "video")

    async def names(self) -> ModelNames:
        return await self._images.names()

    async def analyse(self, encoded: bytes, with_features: bool = True) -> ImageAnalysis:
        if not container_of(encoded):
            return await self._images.analyse(encoded, with_features)
        from rumorwatch_workers.inference.images.video import sample

        clip = await asyncio.wrap_future(self._threads.submit(sample, encoded))
        digest, frames = digest_of(encoded), []
        cover = max(clip.frames, key=lambda frame: frame.contrast)
        for frame in clip.frames:  # One at a time, so that images get in between.
            analysis = await self._images.analyse(frame.encoded, with_features and frame is cover)
            name = digest_of(f"{digest} {frame.seconds}".encode())
            frames.append(analysis.model_copy(update={"digest": name, "seconds": frame.seconds}))
        whole = {
            "digest": digest,
            "seconds": clip.seconds,
            "lines": merged_lines(frame.lines for frame in frames)[:MAX_LINES_PER_IMAGE],
            "keypoints": b"",
            "frames": [frame.model_copy(update={"features": None}) for frame in frames],
        }
        return frames[clip.frames.index(cover)].model_copy(update=whole)

    async def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        await self._images.close()


class LocalAnalyser:
    def __init__(self, settings: Settings, encoder: str | None) -> None:
        from rumorwatch_workers.inference.images.catalogue import load_image_models

        self._models = load_image_models(settings, encoder)
        self._threads = ThreadPoolExecutor(IMAGES_AT_A_TIME, "image")

    async def names(self) -> ModelNames:
        return self._models.names

    async def analyse(self, encoded: bytes, with_features: bool = True) -> ImageAnalysis:
        models = self._models if with_features else self._models.without_encoder()
        work = self._threads.submit(models.analyse, [encoded])
        (result,) = await asyncio.wrap_future(work)
        if isinstance(result, BadImageError):
            raise result
        return result

    async def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
