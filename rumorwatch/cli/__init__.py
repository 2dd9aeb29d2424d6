"""The command line. Each command imports its work when it runs, so that --help is instant."""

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
from rumorwatch_workers.environment.interpreter import tune_interpreter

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


def main() -> None:
    # NumPy's matrices here are small, and its idle threads would spin against the other work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    start_logging()
    tune_interpreter()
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
