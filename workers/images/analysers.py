"""The two places where images are analysed: in this process, or on a Triton server."""

import asyncio
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np

from workers.errors import BadImageError, ServiceDownError
from workers.images.analysis import ImageAnalysis, ModelNames
from workers.network import CORES
from workers.settings import Settings

log = logging.getLogger(__name__)

TRITON_MODEL = "image_analysis"
TRITON_SECONDS = 300.0


class Analyser(Protocol):
    async def names(self) -> ModelNames: ...

    async def analyse(self, encoded: bytes) -> ImageAnalysis:
        """Raises BadImageError for the image's faults, and ServiceDownError for the server's."""

    async def close(self) -> None: ...


def open_analyser(settings: Settings, encode: bool = True) -> Analyser:
    """Call it on the event loop that will use it."""
    return TritonAnalyser(settings.triton) if settings.triton else LocalAnalyser(settings, encode)


class LocalAnalyser:
    def __init__(self, settings: Settings, encode: bool = True) -> None:
        from workers.images.catalogue import load_image_models

        self._models = load_image_models(settings, encode)
        self._threads = ThreadPoolExecutor(CORES + 1, "image")

    async def names(self) -> ModelNames:
        return self._models.names

    async def analyse(self, encoded: bytes) -> ImageAnalysis:
        work = self._threads.submit(self._models.analyse, [encoded])
        (result,) = await asyncio.wrap_future(work)
        if isinstance(result, BadImageError):
            raise result
        return result

    async def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)


class TritonAnalyser:
    """Sends one image a request, as encoded bytes. The server forms the batches."""

    def __init__(self, address: str) -> None:
        os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # Or it complains of pg_ctl.
        import tritonclient.grpc.aio as triton

        self._triton, self._address = triton, address
        options = [
            ("grpc.max_send_message_length", -1),
            ("grpc.max_receive_message_length", -1),
            ("grpc.max_reconnect_backoff_ms", 3000),
        ]
        self._client = triton.InferenceServerClient(address, channel_args=options)
        self._names: ModelNames | None = None

    async def names(self) -> ModelNames:
        if self._names is None:
            names = ModelNames.model_validate_json((await self._infer(b""))["MODELS"])
            if self._names is None:
                self._names = names
                is_whole = names.ocr and names.encoder
                hint = "" if is_whole else ". Its log says how to get what is missing"
                log.info("Image models: %s, on Triton at %s%s", names, self._address, hint)
        return self._names

    async def analyse(self, encoded: bytes) -> ImageAnalysis:
        outputs = await self._infer(encoded)
        if outputs["PROBLEM"]:
            raise BadImageError(outputs["PROBLEM"].decode())
        return ImageAnalysis.model_validate_json(outputs["ANALYSIS"])

    async def _infer(self, encoded: bytes) -> dict[str, Any]:
        image = self._triton.InferInput("ENCODED", [1, 1], "BYTES")
        image.set_data_from_numpy(np.array([[encoded]], dtype=object))
        try:
            result = await self._client.infer(TRITON_MODEL, [image], client_timeout=TRITON_SECONDS)
        except self._triton.InferenceServerException as error:
            raise ServiceDownError(f"Triton at {self._address}: {error.message()}") from error
        return {name: result.as_numpy(name).item() for name in ("ANALYSIS", "PROBLEM", "MODELS")}

    async def close(self) -> None:
        await self._client.close()
