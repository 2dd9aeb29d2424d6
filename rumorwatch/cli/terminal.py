"""Messages for people. They go to standard error; data goes to standard output."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="A model bundle. Default: RUMORWATCH_MODEL, or the shipped one."
    ),
]


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class _Teller(logging.Handler):
    """Looks standard error up each time, since a progress bar swaps it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        tell(self.format(record))


def start_logging() -> None:
    logging.basicConfig(format="%(message)s", handlers=[_Teller()])
    for package in ("rumorwatch", "streams", "workers", "training"):
        logging.getLogger(package).setLevel(logging.INFO)
    for package in ("kafka", "huggingface_hub"):  # Their failures are raised, and told once.
        logging.getLogger(package).setLevel(logging.CRITICAL)
    for package in ("faust", "mode", "aiokafka"):
        logging.getLogger(package).setLevel(logging.ERROR)


def finish(rejected: int) -> None:
    if rejected:
        tell(f"{rejected} rejected; the rest is done")
        raise typer.Exit(1)
