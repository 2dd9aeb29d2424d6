"""Commands that work through files and then end: score, ocr, backfill and export."""

import json
import os
import sys
from contextlib import closing
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rumorwatch.cli.file_options import Files, reads_files
from rumorwatch.cli.terminal import MayAlert, Model, application, finish, store, tell

if TYPE_CHECKING:
    from rumorwatch_workers.readers.files import Reader

app = typer.Typer()


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


class Decision(StrEnum):
    ALERT = "alert"
    REVIEW = "review"
    PASS = "pass"
    UNSCORED = "unscored"


@app.command()
@reads_files
def score(reader: "Reader", files: Files, model: Model = None) -> None:
    """Print one final verdict for each post, as JSON Lines. Needs no database."""
    from rumorwatch.api import Rumorwatch
    from rumorwatch_workers.domain.events import Post, threads_of
    from rumorwatch_workers.environment.progress import track

    events = reader.events(files)
    with Rumorwatch(model) as watch:
        threads = threads_of(events)
        posts = sum(isinstance(thread.post, Post) for thread in threads.values())
        for verdict in track(watch.score_threads(threads), "Scoring", posts, prints=True):
            print(verdict.model_dump_json())
    if strays := sum(len(t.live_comments()) for t in threads.values() if t.post is None):
        tell(f"{strays} comments belong to no post in these files")


@app.command()
def ocr(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...", help="Paths or URLs.")],
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save each image there, with its boxes.")
    ] = None,
) -> None:
    """Print the text of each image, with its lines in reading order, as JSON Lines."""
    from rumorwatch.ocr_results import read_images
    from rumorwatch_workers.environment.progress import track
    from rumorwatch_workers.environment.settings import load_settings
    from rumorwatch_workers.readers.files import Rejections

    rejections = Rejections(tell)
    with closing(read_images(images, load_settings(), draw)) as results:
        for image, result in zip(
            images, track(results, "Reading", len(images), prints=True), strict=True
        ):
            if isinstance(result, str):
                rejections.add(image, result)
            else:
                print(json.dumps({"image": image} | result, ensure_ascii=False))
    finish(rejections.count)


@app.command()
@reads_files
def backfill(
    reader: "Reader",
    files: Files = [],  # noqa: B006
    topic: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Replay a Kafka topic. May be repeated."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only posts from then on.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only posts before then.")
    ] = None,
    alert: MayAlert = False,
) -> None:
    """Score history into the store. Run it again to resume."""
    from rumorwatch_streams.backfill import Backfill
    from rumorwatch_streams.retry import retry

    if not files and not topic:
        raise typer.BadParameter("name a file or a --topic")
    paths, period = (
        reader.files(files),
        (reader.time(since, "--since"), reader.time(until, "--until")),
    )
    os.nice(5)  # Live work on this machine comes first.
    with application() as parts:
        job = Backfill(
            parts.settings,
            parts.database,
            parts.ingest,
            reader,
            alert,
            *period,
            parts.story_grouping,
        )
        with parts.story_grouping.alongside():
            job.run(paths, topic or [])
        retry(parts.story_grouping.catch_up)
        tell(job.finish())


@app.command()
def export(
    format_: Annotated[Format, typer.Option("--format")] = Format.JSONL,
    decision: Annotated[Decision | None, typer.Option(help="Only these.")] = None,
    since: Annotated[
        datetime | None, typer.Option(help="Only posts from then on, in local time.")
    ] = None,
    until: Annotated[datetime | None, typer.Option(help="Only posts before then.")] = None,
) -> None:
    """Print the current verdict of every stored post."""
    from rumorwatch.spreadsheet import csv_chunks
    from rumorwatch_workers.domain.feed_filter import FeedFilter
    from rumorwatch_workers.environment.progress import track
    from rumorwatch_workers.moderation.feed import Feed

    wanted = FeedFilter(
        decision=decision and decision.value,
        posted_since=since and since.astimezone(),
        posted_until=until and until.astimezone(),
    )
    with store() as database:
        rows = track(Feed(database).export(wanted), "Exporting", prints=True)
        if format_ == Format.CSV:
            sys.stdout.writelines(csv_chunks(rows))
        else:
            sys.stdout.writelines(verdict.model_dump_json() + "\n" for verdict, _ in rows)
