"""Encoded bytes to text and features on the device at hand: in batches, and an image at a time."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ops.benchmark.timing import Figures, sample_images, seconds
from workers.images.catalogue import load_image_models
from workers.network import CORES, has_cuda
from workers.settings import load_settings

IMAGES = 150
TRITONS_BATCH = 16


def run(data: Path, scratch: Path, scale: float) -> Figures:
    models = load_image_models(load_settings(), "resnet50")
    files = [path.read_bytes() for path in sample_images(data, round(IMAGES * scale))]
    batches = [files[at : at + TRITONS_BATCH] for at in range(0, len(files), TRITONS_BATCH)]
    with ThreadPoolExecutor(CORES) as pool:
        _, batched = (seconds(lambda: [*pool.map(models.analyse, batches)]) for _ in range(2))
    _, alone = (seconds(lambda: [models.analyse([own]) for own in files]) for _ in range(2))
    yield {
        "device": "cuda" if has_cuda() else "cpu",
        "models": str(models.names),
        "batched_per_second": len(files) / batched,
        "alone_per_second": len(files) / alone,
    }
