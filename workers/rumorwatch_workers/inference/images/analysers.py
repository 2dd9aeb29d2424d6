"""The two places where images are analysed: in this process, or on a Triton server."""

import asyncio
import io
import logging
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Protocol

import numpy as np
from PIL import Image, ImageDraw

from rumorwatch_workers.domain.errors import BadImageError, ServiceDownError
from rumorwatch_workers.domain.image_analysis import (
    ImageAnalysis,
    ModelNames,
    digest_of,
    merged_lines,
)
from rumorwatch_workers.domain.limits import MAX_LINES_PER_IMAGE
from rumorwatch_workers.domain.video_formats import container_of
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.runtimes.threads import CORES, image_threads

log = logging.getLogger(__name__)

TRITON_MODEL = "image_analysis"
TRITON_SECONDS = 300.0
TRIES_ALONE = 3


class Analyser(Protocol):
    async def names(self) -> ModelNames: ...

    async def analyse(self, encoded: bytes, with_features: bool = True) -> ImageAnalysis:
        """Raises BadImageError for the image's faults, and ServiceDownError for the server's."""

    async def close(self) -> None: ...


def open_analyser(settings: Settings, encoder: str | None) -> Analyser:
    """Call it on the event loop that will use it."""
    return VideoAnalyser((TritonAnalyser if settings.triton else LocalAnalyser)(settings, encoder))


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
        # Not at the networks' low priority: preempted while holding the GIL, they would stall text.
        self._threads = ThreadPoolExecutor(CORES + 1, "image")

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


@cache
def _probe_image() -> bytes:
    """It has a line of text, so that it goes through every model, the recognizer too."""
    image, file = Image.new("RGB", (320, 96), "white"), io.BytesIO()
    ImageDraw.Draw(image).text((20, 30), "The server is up", "black", font_size=32)
    image.save(file, "PNG")
    return file.getvalue()


class TritonAnalyser:
    """Sends one image a request, as encoded bytes. The server forms the batches."""

    def __init__(self, settings: Settings, encoder: str | None) -> None:
        os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # Or it complains of pg_ctl.
        import tritonclient.grpc.aio as triton

        address = str(settings.triton)
        self._triton, self._address, self._encoder = triton, address, encoder or ""
        options = [
            ("grpc.max_send_message_length", -1),
            ("grpc.max_receive_message_length", -1),
            ("grpc.max_reconnect_backoff_ms", 3000),
        ]
        self._client = triton.InferenceServerClient(
            address,
            ssl=settings.triton_tls or bool(settings.triton_ca),
            root_certificates=settings.triton_ca,
            channel_args=options,
        )
        self._failures: Counter[str] = Counter()
        self._alone = asyncio.Lock()
        self._names: ModelNames | None = None

    async def names(self) -> ModelNames:
        if self._names is None:
            names = ModelNames.model_validate_json((await self._infer(b""))["MODELS"])
            if self._names is None:
                self._names = names
                is_whole = names.ocr and (names.encoder or not self._encoder)
                hint = "" if is_whole else ". Its log says how to get what is missing"
                log.info("Image models: %s, on Triton at %s%s", names, self._address, hint)
        return self._names

    async def analyse(self, encoded: bytes, with_features: bool = True) -> ImageAnalysis:
        try:
            outputs = await self._infer(encoded, with_features)
        except ServiceDownError:
            outputs = await self._infer_alone(encoded, with_features)
        if outputs["PROBLEM"]:
            raise BadImageError(outputs["PROBLEM"].decode())
        return ImageAnalysis.model_validate_json(outputs["ANALYSIS"])

    async def _infer_alone(self, encoded: bytes, with_features: bool) -> dict[str, Any]:
        """Tells a server that is down from an image that brings it down."""
        async with self._alone:
            digest = digest_of(encoded)
            await self._infer(_probe_image(), with_features)
            if self._failures[digest] >= TRIES_ALONE:
                raise BadImageError(f"the image server failed on it {TRIES_ALONE} times")
            self._failures[digest] += 1
            outputs = await self._infer(encoded, with_features)
            del self._failures[digest]
            return outputs

    async def _infer(self, encoded: bytes, with_features: bool = True) -> dict[str, Any]:
        encoder = self._encoder if with_features else ""
        inputs = [
            self._triton.InferInput(name, [1, 1], "BYTES").set_data_from_numpy(
                np.array([[value]], dtype=object)
            )
            for name, value in (("ENCODED", encoded), ("ENCODER", encoder.encode()))
        ]
        try:
            result = await self._client.infer(TRITON_MODEL, inputs, client_timeout=TRITON_SECONDS)
        except self._triton.InferenceServerException as error:
            raise ServiceDownError(f"Triton at {self._address}: {error.message()}") from error
        return {name: result.as_numpy(name).item() for name in ("ANALYSIS", "PROBLEM", "MODELS")}

    async def close(self) -> None:
        await self._client.close()
