"""Commands that make and measure models: train, train-ocr and evaluate."""

import json
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rumorwatch.cli.file_options import reads_files
from rumorwatch.cli.terminal import Model, tell
from workers.errors import SetupError

if TYPE_CHECKING:
    from workers.readers.files import Reader

app = typer.Typer()

DataSets = Annotated[
    list[Path], typer.Option("--data", metavar="DIR", help="A data set. May be repeated.")
]
Split = Annotated[
    str | None, typer.Option(metavar="NAME", help="A split in splits.json. Default: official.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the result goes.")]


class Method(StrEnum):
    DEFAULT = "default"
    CLKD_IMRD = "clkd-imrd"


class OcrNetwork(StrEnum):
    LOCATOR = "locator"
    RECOGNIZER = "recognizer"


class OcrSize(StrEnum):
    SLIM = "slim"
    PAPER = "paper"


def _need_train_extra() -> None:
    if not all(map(find_spec, ("torch", "sklearn", "gensim", "rapidfuzz"))):
        raise SetupError("this command needs the train extra: pip install '.[train]' in the clone")


@app.command()
@reads_files
def train(
    reader: "Reader",
    method: Annotated[Method, typer.Argument(help="`default` is the shipped model's: clkd-imrd.")],
    data: DataSets,
    out: Out,
    split: Split = None,
    epochs: Annotated[int, typer.Option(min=1, help="The teacher's, at most.")] = 4,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train a classifier, and write it as a bundle. Run it again to resume."""
    _need_train_extra()
    from training.clkd.train import train_clkd
    from training.datasets import read_data_sets
    from workers.settings import load_settings

    card = train_clkd(read_data_sets(data, split, reader), out, epochs, seed, load_settings())
    tell(f"{card.name} is in {out}")
    print(card.model_dump_json())


@app.command()
def train_ocr(
    network: OcrNetwork,
    data: DataSets,
    fonts: Annotated[list[Path], typer.Option(metavar="DIR", help="May be repeated.")],
    steps: Annotated[int, typer.Option(min=1)],
    out: Out,
    size: OcrSize = OcrSize.SLIM,
    imagenet: Annotated[
        bool, typer.Option("--imagenet", help="Start the paper's locator from DenseNet-121.")
    ] = False,
    split: Split = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train one network of the msrd OCR engine. Run it again to resume."""
    _need_train_extra()
    from training.datasets import read_data_sets
    from training.ocr.train import gather, train_locator, train_recognizer
    from workers.settings import load_settings

    if imagenet and (network, size) != (OcrNetwork.LOCATOR, OcrSize.PAPER):
        raise SetupError("--imagenet fits only the locator with --size paper")
    material = gather(read_data_sets(data, split), fonts, load_settings())
    if network == OcrNetwork.LOCATOR:
        train_locator(material, size.value, steps, seed, out, imagenet)
    else:
        train_recognizer(material, size.value, steps, seed, out)
    tell(f"The {network} is in {out}. With both networks there, set RUMORWATCH_OCR to it.")


@app.command()
@reads_files
def evaluate(
    reader: "Reader",
    data: Annotated[Path, typer.Option(metavar="DIR", help="Labelled posts, or an OCR set.")],
    model: Model = None,
    split: Split = None,
    engine: Annotated[
        str | None, typer.Option(help="msrd, ppocr or a folder. Default: RUMORWATCH_OCR.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Measure a classifier on a data set's test part, or an OCR engine on an OCR set."""
    _need_train_extra()
    from workers.settings import load_settings

    settings = load_settings()
    settings = settings.model_copy(update={"ocr": engine or settings.ocr})
    if (data / "labels.jsonl").exists():
        from training.ocr.evaluate import evaluate_engine

        figures = evaluate_engine(data, settings)
    else:
        from training.datasets import read_data_sets
        from training.evaluate import evaluate_classifier

        posts = read_data_sets([data], split, reader)
        figures = evaluate_classifier(model or settings.model, posts, settings)
    if as_json:
        print(json.dumps(figures))
        return
    intervals = figures.pop("intervals", {})
    for name, value in figures.items():
        interval = "  (95%: {} to {})".format(*intervals[name]) if name in intervals else ""
        print(f"{name:<22}{value}{interval}")
