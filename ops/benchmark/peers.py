"""What a user would assemble from the best libraries."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rapidocr
import torch
import torchvision
from PIL import Image
from safetensors.torch import load_file

from rumorwatch_training.ocr.evaluate import LineReader, PageReader
from rumorwatch_training.text_encoder import BERTS, load_pretrained
from rumorwatch_workers.domain.image_analysis import Line
from rumorwatch_workers.inference.images.decode import decode
from rumorwatch_workers.inference.images.encoder import ARCHITECTURES
from rumorwatch_workers.inference.runtimes.threads import CORES

PPOCR_FOLDER = Path(rapidocr.__file__).with_name("models")
LONGEST_SIDE = 2000
"""RapidOCR shrinks a longer image to this, which blurs a long screenshot's text."""

torch.set_num_threads(CORES)  # Whatever OMP_NUM_THREADS says, as the product does.


def _rapid_ocr(on_openvino: bool = False) -> Callable[..., Any]:
    engines = {
        f"{part}.engine_type": rapidocr.EngineType.OPENVINO for part in ("Det", "Cls", "Rec")
    }
    reader = rapidocr.RapidOCR(
        params={"Global.log_level": "critical"} | (engines if on_openvino else {})
    )
    return lambda encoded, **options: reader(decode(encoded)[..., ::-1].copy(), **options)


def rapid_ocr(on_openvino: bool = False) -> PageReader:
    reader = _rapid_ocr(on_openvino)

    def read(encoded: bytes) -> list[Line]:
        if not getattr(result := reader(encoded), "txts", None):
            return []
        return [
            Line(quad=box.round().astype(int).tolist(), text=text, confidence=score)
            for box, text, score in zip(result.boxes, result.txts, result.scores, strict=True)
        ]

    return read


def rapid_ocr_of_lines() -> LineReader:
    reader = _rapid_ocr()
    return lambda encoded: "".join(reader(encoded, use_det=False, use_cls=False).txts)


def bert_base() -> Callable[[str | list[str]], object]:
    """It takes a text, or a batch."""
    model, tokenizer = load_pretrained(BERTS["zh",])
    options = {"truncation": True, "max_length": 512, "padding": True, "return_tensors": "pt"}
    return torch.inference_mode()(lambda text: model(**tokenizer(text, **options)))


def bert_lengths(texts: list[str]) -> list[int]:
    _, tokenizer = load_pretrained(BERTS["zh",])
    return [*map(len, tokenizer(texts, truncation=True, max_length=512)["input_ids"])]


def resnet50() -> Callable[[bytes], object]:
    """timm's weights, in torchvision's network of the same shape."""
    network = torchvision.models.resnet50().eval()
    network.load_state_dict(load_file(ARCHITECTURES["resnet50"].download()))
    prepare = torchvision.models.ResNet50_Weights.IMAGENET1K_V1.transforms()
    return torch.inference_mode()(
        lambda encoded: network(prepare(Image.open(io.BytesIO(encoded)).convert("RGB"))[None])
    )
