"""Serves ResNet-50."""

from typing import Any

import numpy as np

from workers.images import encoder
from workers.images.catalogue import find_encoder
from workers.images.triton_backend import inputs, response
from workers.settings import load_settings


class TritonPythonModel:
    def initialize(self, _: dict[str, str]) -> None:
        weights = find_encoder(load_settings().resnet50)
        self.encoder = encoder.ResNet50(weights) if weights else None

    def execute(self, requests: list[Any]) -> list[Any]:
        if self.encoder is None:
            return [response(REGIONS=np.zeros((49, 0), np.float16), MODEL="") for _ in requests]
        encoded = self.encoder.encode(inputs(requests, "IMAGE"))
        return [response(REGIONS=regions, MODEL=encoder.NAME) for regions in encoded]
