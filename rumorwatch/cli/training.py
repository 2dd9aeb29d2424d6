"""Commands that make and measure models: train, train-ocr, import-data and evaluate."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rumorwatch.cli.file_options import reads_files
from rumorwatch.cli.terminal import Model, finish, tell
from rumorwatch.train_extra import need_train_extra
from rumorwatch_workers.domain.errors import SetupError

if TYPE_CHECKING:
    from rumorwatch_workers.readers.files import Reader

app = typer.Typer()

DataSets = Annotated[
    list[Path], typer.Option("--data", metavar="DIR", help="A data set. May be repeated.")
]
Splits = Annotated[
    list[str],
    typer.Option(
        metavar="NAME",
        help="One in splits.json; group, event or time; or the date from which posts are the test. "
        "SET=NAME is for one set alone. Default: official.",
    ),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the result goes.")]


class Method(StrEnum):
    DEFAULT = "default"
    MSRD = "msrd"
    MCBP = "mcbp"
    CLKD_IMRD = "clkd-imrd"
    CMT_GA = "cmt-ga"
    BC3BLA = "bc3bla"


class ImageEncoder(StrEnum):
    RESNET50 = "resnet50"
    VGG19 = "vgg19"


class Layout(StrEnum):
    CED = "ced"
    PHEME = "pheme"
    TWITTER15 = "twitter15"
    TWITTER16 = "twitter16"
    MEDIAEVAL = "mediaeval"
    WEIBO17 = "weibo17"


class OcrNetwork(StrEnum):
    LOCATOR = "locator"
    RECOGNIZER = "recognizer"


class OcrSize(StrEnum):
    SLIM = "slim"
    PAPER = "paper"


@app.command()
@reads_files
def train(
    reader: "Reader",
    method: Annotated[Method, typer.Argument(help="`default` is the shipped model's recipe.")],
    data: DataSets,
    out: Out,
    split: Splits = [],  # noqa: B006
    encoder: Annotated[
        ImageEncoder | None, typer.Option(help="Default: vgg19 for msrd and mcbp, else resnet50.")
    ] = None,
    ablation: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of the paper's simpler variants.")
    ] = None,
    text_encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="For bc3bla and default: hub name or folder.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="DIR", help="For default: go on from a bundle, or `shipped`."
        ),
    ] = None,
    unseen: Annotated[
        list[Path],
        typer.Option(metavar="DIR", help="For default: its ordinary posts set the thresholds."),
    ] = [],  # noqa: B006
    epochs: Annotated[int | None, typer.Option(min=1, help="At most.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train a classifier, and write it as a bundle. Run it again to resume."""
    need_train_extra()
    from rumorwatch_training.data.datasets import read_data_sets
    from rumorwatch_training.export.bundles import check_destination
    from rumorwatch_workers.environment.settings import load_settings

    is_default = method == Method.DEFAULT
    if ablation if is_default else start or unseen:
        raise SetupError("--from and --unseen are for default, and --ablation for the others")
    check_destination(out)
    if start and unseen:
        raise SetupError("--from keeps the thresholds; set them afterwards with `calibrate`")
    settings, image_encoder = load_settings(), encoder.value if encoder else None
    if start:
        from rumorwatch_training.default.retraining import retrain
        from rumorwatch_workers.inference.weights import DEFAULT_CLASSIFIER

        folder = DEFAULT_CLASSIFIER if start == "shipped" else Path(start)
        card = retrain(folder, data, out, settings, split, reader)
    elif is_default:
        from rumorwatch_training.default.recipe import Recipe

        posts = read_data_sets(data, split, reader)
        ordinary = [item for item in read_data_sets(unseen, (), reader) if not item.is_rumor]
        card = Recipe(settings, out, ordinary, seed).train(
            posts, image_encoder, text_encoder, epochs
        )
    else:
        from rumorwatch_training.methods import METHODS
        from rumorwatch_training.methods.dataset import TrainingData
        from rumorwatch_training.methods.train import Run, fit_method, write_method

        chosen, posts = METHODS[method].ablated(ablation), read_data_sets(data, split, reader)
        dataset = TrainingData(posts, chosen, settings, image_encoder, text_encoder)
        run = Run(method.value, dataset, settings.home, ablation, seed, epochs)
        card = write_method(run, fit_method(run), out)
    tell(f"{card.name} is in {out}")
    print(card.model_dump_json())


@app.command()
def import_data(
    layout: Layout,
    download: Annotated[Path, typer.Argument(help="The publisher's download, unpacked.")],
    out: Out,
) -> None:
    """Turn a research set, as its publisher gives it out, into a data set."""
    from rumorwatch_training.data.importers import import_data_set
    from rumorwatch_workers.readers.files import Rejections

    rejections = Rejections(tell)
    counts = import_data_set(layout.value, download, out, rejections)
    tell(f"{out} holds " + ", ".join(f"{count} {label}" for label, count in counts.items()))
    finish(rejections.count)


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
    start: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on from this exported network.")
    ] = None,
    split: Splits = [],  # noqa: B006
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train one network of the msrd OCR engine. Run it again to resume."""
    need_train_extra()
    from rumorwatch_training.data.datasets import read_data_sets
    from rumorwatch_training.ocr.train import gather, train_locator, train_recognizer
    from rumorwatch_workers.environment.settings import load_settings

    if imagenet and (network, size, start) != (OcrNetwork.LOCATOR, OcrSize.PAPER, None):
        raise SetupError("--imagenet fits only a new locator with --size paper")
    dataset = gather(read_data_sets(data, split), fonts, load_settings())
    if network == OcrNetwork.LOCATOR:
        train_locator(dataset, size.value, steps, seed, out, start, imagenet)
    else:
        train_recognizer(dataset, size.value, steps, seed, out, start)
    tell(f"The {network} is in {out}. With both networks there, set RUMORWATCH_OCR to it.")


@app.command()
@reads_files
def evaluate(
    reader: "Reader",
    data: Annotated[Path, typer.Option(metavar="DIR", help="Labelled posts, or an OCR set.")],
    model: Model = None,
    split: Splits = [],  # noqa: B006
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write plots and a page there.")
    ] = None,
    engine: Annotated[
        str | None, typer.Option(help="msrd, ppocr or a folder. Default: RUMORWATCH_OCR.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Measure a classifier on a data set's test part, or an OCR engine on an OCR set."""
    need_train_extra()
    from rumorwatch_workers.environment.settings import load_settings

    settings = load_settings()
    settings = settings.model_copy(update={"ocr": engine or settings.ocr})
    if (data / "labels.jsonl").exists():
        from rumorwatch_training.ocr.evaluate import evaluate_engine

        metrics = evaluate_engine(data, settings)
    else:
        from rumorwatch_training.data.datasets import read_data_sets
        from rumorwatch_training.evaluation.evaluate import Evaluation
        from rumorwatch_workers.inference.classifier.scorer import Scorer

        scorer = Scorer(model or settings.model)
        evaluation = Evaluation(scorer, read_data_sets([data], split, reader), settings)
        metrics = evaluation.summary()
        if report:
            from rumorwatch_training.evaluation.report import write_report

            tell(f"The report is {write_report(evaluation, metrics, report)}")
    if as_json:
        print(json.dumps(metrics))
        return
    baseline = metrics.pop("baseline", None) or {}
    for name in (name for name in metrics if name != "intervals"):
        beside = f"character n-grams: {_with_interval(baseline, name)}" if name in baseline else ""
        print(f"{name:<26}{_with_interval(metrics, name):<34}{beside}".rstrip())


def _with_interval(metrics: dict[str, Any], name: str) -> str:
    interval = metrics.get("intervals", {}).get(name)
    return f"{metrics[name]}" + (" (95%: {} to {})".format(*interval) if interval else "")
