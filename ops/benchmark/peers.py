"""What a user would assemble from the best libraries, a post at a time."""

from collections.abc import Callable
from pathlib import Path

import rapidocr
import torch
import torchvision
from PIL import Image
from safetensors.torch import load_file

from training.text_encoder import BERTS, load_pretrained
from workers.images.decode import decode
from workers.images.encoder import ARCHITECTURES
from workers.network import CORES
from workers.runtimes import cpu  # noqa: F401  It keeps the peer's OpenVINO from reporting usage.

PPOCR_FOLDER = Path(rapidocr.__file__).with_name("models")

torch.set_num_threads(CORES)  # Whatever OMP_NUM_THREADS says, as the product does.


def rapid_ocr(on_openvino: bool = False) -> Callable[[Path], str]:
    engines = {
        f"{part}.engine_type": rapidocr.EngineType.OPENVINO for part in ("Det", "Cls", "Rec")
    }
    reader = rapidocr.RapidOCR(
        params={"Global.log_level": "critical"} | (engines if on_openvino else {})
    )

    def read(path: Path) -> str:
        result = reader(decode(path.read_bytes())[..., ::-1].copy())
        return "\n".join(getattr(result, "txts", None) or ())

    return read


def bert_base() -> Callable[[str], object]:
    model, tokenizer = load_pretrained(BERTS["zh",])
    return torch.inference_mode()(
        lambda text: model(**tokenizer(text, truncation=True, max_length=512, return_tensors="pt"))
    )


def resnet50() -> Callable[[Path], object]:
    """timm's weights, in torchvision's network of the same shape."""
    network = torchvision.models.resnet50().eval()
    network.load_state_dict(load_file(ARCHITECTURES["resnet50"].download()))
    prepare = torchvision.models.ResNet50_Weights.IMAGENET1K_V1.transforms()
    return torch.inference_mode()(
        lambda path: network(prepare(Image.open(path).convert("RGB"))[None])
    )
