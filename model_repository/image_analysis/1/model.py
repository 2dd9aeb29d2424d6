"""Takes encoded images through the locator, the recognizer and the encoder."""

from functools import cached_property
from typing import Any

from workers.errors import BadImageError
from workers.images.models import ImageModels
from workers.images.triton_backend import ServedParts, inputs, response


class TritonPythonModel:
    @cached_property
    def models(self) -> ImageModels:
        return ServedParts().models()

    def execute(self, requests: list[Any]) -> list[Any]:
        names = self.models.names.model_dump_json()
        return [
            response(ANALYSIS="", PROBLEM=str(result), MODELS=names)
            if isinstance(result, BadImageError)
            else response(ANALYSIS=result.model_dump_json(), PROBLEM="", MODELS=names)
            for result in self.models.analyse([file.item() for file in inputs(requests, "ENCODED")])
        ]
