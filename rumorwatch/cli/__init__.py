"""The command line. Each command imports its work when it runs, so that --help is instant."""

import ctypes
import gc
import logging
import os
import signal
import sys
from typing import Annotated

import typer

from rumorwatch.cli import (
    bank,
    learning,
    offline,
    operations,
    signals,
    stories,
    streaming,
    training,
    users,
)
from rumorwatch.cli.terminal import start_logging
from rumorwatch_workers.domain.errors import (
    RefusedError,
    ServiceDownError,
    SetupError,
    UnknownFileError,
)

M_MMAP_THRESHOLD = -3

app = typer.Typer(
    help="Streaming rumor moderation for posts, their images and their comments.",
    epilog="Exit status: 0 all done; 1 some records were rejected and the rest done; "
    "2 could not run. Settings are RUMORWATCH_* variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (streaming, offline, stories, bank, signals, learning, training, users, operations):
    app.add_typer(commands.app)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(version("rumorwatch"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the release.")
    ] = False,
) -> None:
    pass


def _tune_interpreter() -> None:
    # A batch makes a million small objects and few cycles. Python would look after every 700.
    gc.set_threshold(100_000)
    # A batch of text wants the interpreter back after each query and each network, and by default
    # would wait 5 ms every time for a thread that is tracing or spelling an image's lines.
    sys.setswitchinterval(0.0003)
    if sys.platform == "linux":  # Or each thread's heap keeps the largest image that it has held.
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 2**21)


def main() -> None:
    # NumPy's matrices here are small, and its idle threads would spin against the other work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    start_logging()
    _tune_interpreter()
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # Leave through every `finally`, so that the last command out stops the private Postgres.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except (SetupError, RefusedError, ServiceDownError, UnknownFileError, OSError) as error:
        logging.getLogger("rumorwatch").error("rumorwatch: %s", error)
        sys.exit(2)
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(2)  # Python's own 1 would say that the rest was done.
