"""Analyses of a data set's images, computed once and kept under the home folder."""

import logging
import uuid
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from training.datasets import LabelledPost
from workers.errors import BadImageError, SetupError
from workers.images.analysis import ImageAnalysis, digest_of
from workers.images.catalogue import load_image_models
from workers.network import CORES
from workers.progress import track
from workers.scoring.evidence import Evidence
from workers.settings import Settings

log = logging.getLogger(__name__)


def analyse_images(paths: Iterable[str], settings: Settings) -> dict[str, ImageAnalysis]:
    """By path. An image that cannot be read is named and left out."""
    paths = sorted(set(paths))
    if not paths:
        return {}
    models = load_image_models(settings)
    if not (models.names.ocr and models.names.encoder):
        raise SetupError("training and evaluating on images needs an OCR engine and ResNet-50")
    folder = settings.home / "analyses" / str(models.names)
    folder.mkdir(parents=True, exist_ok=True)

    def analyse(path: str) -> ImageAnalysis | Exception:
        try:
            encoded = Path(path).read_bytes()
        except OSError as error:
            return error
        cached = folder / f"{digest_of(encoded)}.json"
        if cached.exists():
            return ImageAnalysis.model_validate_json(cached.read_bytes())
        (result,) = models.analyse([encoded])
        if not isinstance(result, BadImageError):
            draft = folder / f"{uuid.uuid4()}.part"
            draft.write_bytes(result.model_dump_json().encode())
            draft.replace(cached)
        return result

    analyses = {}
    with ThreadPoolExecutor(CORES + 1) as pool:
        results = track(pool.map(analyse, paths), "Analysing images", len(paths))
        for path, result in zip(paths, results, strict=True):
            if isinstance(result, Exception):
                log.warning("%s: %s", path, result)
            else:
                analyses[path] = result
    return analyses


def evidence_of(posts: Sequence[LabelledPost], settings: Settings) -> list[Evidence]:
    analyses = analyse_images((path for item in posts for path in item.post.images), settings)
    return [
        Evidence.gather(
            item.post.id,
            item.post.text,
            [analyses.get(path, "unreadable") for path in item.post.images],
            item.comments,
        )
        for item in posts
    ]
