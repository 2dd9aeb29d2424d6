"""Which image models this machine has or can get."""

import logging
from dataclasses import dataclass
from pathlib import Path

from rumorwatch_workers.domain.errors import ModelUnavailableError, SetupError
from rumorwatch_workers.domain.image_analysis import ModelNames
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.images.encoder import ARCHITECTURES, WEIGHTS, LocalEncoder
from rumorwatch_workers.inference.images.models import ImageModels
from rumorwatch_workers.inference.ocr.engine import CtcRecognizer, MapLocator
from rumorwatch_workers.inference.ocr.msrd import MsrdLocator, MsrdRecognizer
from rumorwatch_workers.inference.ocr.ppocr import PpocrFiles, PpocrLocator, PpocrRecognizer
from rumorwatch_workers.inference.weights import MSRD_LOCATOR, MSRD_RECOGNIZER

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OcrEngine:
    name: str
    locator_graph: Path
    recognizer_graph: Path

    def locator(self) -> MapLocator:
        return (MsrdLocator if self.name == "msrd" else PpocrLocator)(self.locator_graph)

    def recognizer(self) -> CtcRecognizer:
        return (MsrdRecognizer if self.name == "msrd" else PpocrRecognizer)(self.recognizer_graph)


def find_ocr(choice: str | None) -> OcrEngine | None:
    """The engine asked for, or else the most accurate at hand. None if it cannot be had."""
    if choice == "msrd":
        return OcrEngine("msrd", MSRD_LOCATOR, MSRD_RECOGNIZER)
    if choice not in (None, "ppocr"):
        return _engine_in(Path(str(choice)).expanduser())
    try:
        files = PpocrFiles.from_hub()
    except ModelUnavailableError as error:
        outcome = "Images will not be read" if choice else "The shipped msrd engine reads images"
        log.warning(
            "PP-OCR: %s. %s. Set RUMORWATCH_OCR to a folder of its ONNX models, or to msrd.",
            error,
            outcome,
        )
        return None if choice else find_ocr("msrd")
    return OcrEngine("ppocr", files.locator, files.recognizer)


def _engine_in(folder: Path) -> OcrEngine:
    if not folder.is_dir():
        raise SetupError(f"RUMORWATCH_OCR must be msrd, ppocr or a folder, and is '{folder}'")
    graphs = [folder / MSRD_LOCATOR.name, folder / MSRD_RECOGNIZER.name]
    if all(graph.is_file() for graph in graphs):
        return OcrEngine("msrd", *graphs)
    files = PpocrFiles.from_folder(folder)
    return OcrEngine("ppocr", files.locator, files.recognizer)


def load_encoder(name: str, settings: Settings) -> LocalEncoder | None:
    """None if its weights cannot be had."""
    architecture, variable = ARCHITECTURES[name], f"RUMORWATCH_{name.upper()}"
    if folder := getattr(settings, name):
        if not (folder / WEIGHTS).is_file():
            raise SetupError(f"{variable}: {folder} holds no {WEIGHTS}")
        return LocalEncoder(name, folder / WEIGHTS)
    try:
        return LocalEncoder(name, architecture.download())
    except ModelUnavailableError as error:
        log.warning(
            "%s: %s. Posts are scored without image features. "
            "Set %s to a folder that holds its %s.",
            *(architecture.title, error, variable, WEIGHTS),
        )
        return None


def load_image_models(settings: Settings, encoder: str | None) -> ImageModels:
    """Load the models into this process, and say once which they are."""
    engine = find_ocr(settings.ocr)
    loaded = load_encoder(encoder, settings) if encoder else None
    names = ModelNames(ocr=engine.name if engine else None, encoder=encoder if loaded else None)
    log.info("Image models: %s, on this machine", names)
    return ImageModels(names, (engine.locator(), engine.recognizer()) if engine else None, loaded)
