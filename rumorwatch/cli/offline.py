"""Commands that work through files and then end: score, ocr, backfill and export."""

import json
import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rumorwatch.cli.terminal import Files, Model, finish, tell

app = typer.Typer()


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


@app.command()
def score(files: Files, model: Model = None) -> None:
    """Print one final verdict for each post, as JSON Lines. Needs no database."""
    from rumorwatch.api import Rumorwatch
    from streams.files import Rejections, events_in
    from workers.progress import track
    from workers.records import Post, threads_of

    rejections = Rejections(tell)
    events = events_in(files, rejections)
    with Rumorwatch(model) as watch:
        threads = threads_of(track(events, "Reading"))
        posts = sum(isinstance(thread.post, Post) for thread in threads.values())
        for verdict in track(watch.score_threads(threads), "Scoring", posts):
            print(verdict.model_dump_json())
    if strays := sum(len(t.live_comments()) for t in threads.values() if t.post is None):
        tell(f"{strays} comments belong to no post in these files")
    finish(rejections.count)


@app.command()
def ocr(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...", help="Paths or URLs.")],
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save each image there, with its boxes.")
    ] = None,
) -> None:
    """Print the text of each image, with its lines in reading order, as JSON Lines."""
    from rumorwatch.reading import read_images
    from streams.files import Rejections
    from workers.progress import track
    from workers.settings import load_settings

    rejections = Rejections(tell)
    with closing(read_images(images, load_settings(), draw)) as results:
        for image, result in zip(images, track(results, "Reading", len(images)), strict=True):
            if isinstance(result, str):
                rejections.add(image, result)
            else:
                print(json.dumps({"image": image} | result, ensure_ascii=False))
    finish(rejections.count)


@app.command()
def backfill(
    files: Files,
    alert: Annotated[
        bool, typer.Option("--alert", help="Raise alerts, as for live posts.")
    ] = False,
) -> None:
    """Score history into the store. Run it again to resume."""
    from streams.backfill import backfill
    from streams.files import Rejections, check_readable
    from workers.pipeline import open_pipeline
    from workers.settings import load_settings

    check_readable(files)
    rejections = Rejections(tell)
    with open_pipeline(load_settings()) as pipeline:
        summary = backfill(pipeline, files, alert, rejections)
    events = summary.pop("events", 0)
    decisions = "".join(f", {count} {name}" for name, count in sorted(summary.items()))
    tell(f"{events} events stored; {summary.total()} new verdict revisions{decisions}")
    finish(rejections.count)


@app.command()
def export(format_: Annotated[Format, typer.Option("--format")] = Format.JSONL) -> None:
    """Print the current verdict of every stored post."""
    from rumorwatch.spreadsheet import write_csv
    from workers.progress import track
    from workers.settings import load_settings
    from workers.store import verdicts
    from workers.store.database import open_database

    with open_database(load_settings()) as database:
        current = track(verdicts.current(database), "Exporting")
        if format_ == Format.CSV:
            write_csv(current, sys.stdout)
        else:
            sys.stdout.writelines(verdict.model_dump_json() + "\n" for verdict in current)
