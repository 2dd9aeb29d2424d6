"""Has a Triton server analyse images."""

import logging
import os
from typing import Any

import numpy as np

from rumorwatch_workers.domain.errors import BadImageError, ServiceDownError
from rumorwatch_workers.domain.image_analysis import ImageAnalysis, ModelNames
from rumorwatch_workers.environment.settings import Settings

log = logging.getLogger(__name__)

TRITON_MODEL = "image_analysis"
TRITON_SECONDS = 300.0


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
        outputs = await self._infer(encoded, with_features)
        if outputs["PROBLEM"]:
            raise BadImageError(outputs["PROBLEM"].decode())
        return ImageAnalysis.model_validate_json(outputs["ANALYSIS"])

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
