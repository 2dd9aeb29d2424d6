"""Trains and exports the two networks of the `msrd` engine."""

import logging
import random
import zlib
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.numpy import save
from torch import Tensor

from rumorwatch_training.data.image_cache import analyse_images
from rumorwatch_training.data.labels import LabelledPost
from rumorwatch_training.device import DEVICE
from rumorwatch_training.export.graphs import export_graph
from rumorwatch_training.ocr.corpus import Corpus
from rumorwatch_training.ocr.line_samples import LineBatch, LineSamples
from rumorwatch_training.ocr.locator import Locator
from rumorwatch_training.ocr.page_samples import PageSamples
from rumorwatch_training.ocr.real_images import RealImage
from rumorwatch_training.ocr.recognizer import Recognizer
from rumorwatch_training.ocr.steps import run_steps
from rumorwatch_training.ocr.typefaces import Typefaces
from rumorwatch_training.ocr.warm_start import start_from
from rumorwatch_workers.domain.errors import SetupError
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.ocr.msrd import LINE_HEIGHT, PAIRS_FILE
from rumorwatch_workers.inference.weights import MSRD_LOCATOR, MSRD_RECOGNIZER

log = logging.getLogger(__name__)

RIBBONS_PER_STEP = 8
PAGES_PER_STEP = 8
GUIDED_STEPS = 4000

TrainingData = tuple[Corpus, Typefaces, list[RealImage]]


def gather(
    posts: Sequence[LabelledPost], fonts: Sequence[Path], settings: Settings
) -> TrainingData:
    """Sentences and images from the training parts of the data sets, and the fonts."""
    faces = Typefaces(fonts)
    held_out = [item.post for item in posts if item.part != "train"]
    held_ids = {post.id for post in held_out}
    held_images = {Path(image).name for post in held_out for image in post.images}
    posts = [item for item in posts if item.post.id not in held_ids]

    paths = [p for item in posts for p in item.post.images if Path(p).name not in held_images]
    analyses = analyse_images(paths, settings, None)
    if any(analysis.models.ocr != "ppocr" for analysis in analyses.values()):
        raise SetupError("real images are labelled by PP-OCR: set RUMORWATCH_OCR to its folder")
    real = [RealImage.load(Path(path), analysis.lines) for path, analysis in analyses.items()]
    corpus = Corpus(part.text for item in posts for part in (item.post, *item.comments[:5]))
    log.info("%d posts, %d images, %d characters", len(posts), len(real), len(corpus.alphabet))
    return corpus, faces, real


def train_recognizer(
    dataset: TrainingData, size: str, steps: int, seed: int, out: Path, start: Path | None = None
) -> None:
    """`start` is an exported recognizer to go on from."""
    torch.manual_seed(seed)
    alphabet = dataset[0].alphabet
    network, samples = Recognizer(size, len(alphabet) + 1), LineSamples(*dataset)
    if start:
        sample = samples.batch(RIBBONS_PER_STEP, random.Random(seed)).ribbons
        start_from(network, start, sample, alphabet)
        network.trunk.freeze_early_blocks()

    def loss_at(step: int, rng: random.Random) -> Tensor:
        batch = LineBatch(*(part.to(DEVICE) for part in samples.batch(RIBBONS_PER_STEP, rng)))
        return network.loss(batch, guidance=0 if start else max(0, 1 - step / GUIDED_STEPS))

    # Another OpenCC may give another alphabet, whose classes a checkpoint would silently mislabel.
    name = f"recognizer-{size}-{zlib.crc32(alphabet.encode()):08x}"
    run_steps(network, loss_at, steps, _checkpoint(out, name, start), seed, is_warm=bool(start))
    export_recognizer(network, alphabet, out)
    (out / PAIRS_FILE).write_bytes(save(dataset[0].pair_counts()))


def export_recognizer(network: Recognizer, alphabet: str, out: Path) -> None:
    inputs, path = {"lines": torch.zeros(2, 1, LINE_HEIGHT, 64)}, out / MSRD_RECOGNIZER.name
    outputs = ["best_class", "best_score"]
    export_graph(network, inputs, {"lines": (0, 3)}, outputs, path, {"alphabet": alphabet})


def train_locator(
    dataset: TrainingData,
    size: str,
    steps: int,
    seed: int,
    out: Path,
    start: Path | None = None,
    imagenet: bool = False,
) -> None:
    torch.manual_seed(seed)
    network, samples = Locator(size), PageSamples(*dataset)
    if imagenet:
        network.start_from_imagenet()
    if start:
        start_from(network, start, samples.batch(PAGES_PER_STEP, random.Random(seed))[0])

    def loss_at(_: int, rng: random.Random) -> Tensor:
        images, *targets = (part.to(DEVICE) for part in samples.batch(PAGES_PER_STEP, rng))
        return network.loss(images.contiguous(memory_format=torch.channels_last), *targets)

    checkpoint = _checkpoint(out, f"locator-{size}", start)
    run_steps(network, loss_at, steps, checkpoint, seed, is_warm=bool(start))
    export_locator(network, out)


def _checkpoint(out: Path, name: str, start: Path | None) -> Path:
    """A run resumes only one that had the same start."""
    return out / (f"{name}-{zlib.crc32(start.read_bytes()):08x}.pt" if start else f"{name}.pt")


def export_locator(network: Locator, out: Path) -> None:
    inputs = {"images": torch.zeros(2, 3, 64, 96)}
    export_graph(network, inputs, {"images": (0, 2, 3)}, ["maps"], out / MSRD_LOCATOR.name)
