"""Commands of the live pipeline: up, worker, publish and alerts."""

from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from rumorwatch.cli.file_options import Files, reads_files
from rumorwatch.cli.terminal import tell

if TYPE_CHECKING:
    from workers.readers.files import Reader

app = typer.Typer()


class Role(StrEnum):
    TEXT = "text"
    IMAGES = "images"


@app.command()
def up(
    demo: Annotated[bool, typer.Option("--demo", help="Play a fictional feed.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8470,
) -> None:
    """Run everything on this machine: the store, the pipeline and the HTTP API."""
    from rumorwatch import http
    from rumorwatch.demo import play
    from streams.services import pipeline_services, run_until_stopped
    from workers.pipeline import open_pipeline
    from workers.settings import load_settings

    settings = load_settings()
    with http.listen(port) as listener, open_pipeline(settings) as pipeline:
        services = pipeline_services(pipeline, [role.value for role in Role])
        services.append(http.service(pipeline, listener))
        if demo:
            services.append(partial(play, pipeline))
        run_until_stopped(services)


@app.command()
def worker(
    role: Annotated[Role | None, typer.Option(help="Only these agents. Default: all.")] = None,
) -> None:
    """Run the Faust agents, and the relay from the outbox to Kafka."""
    from streams.broker import addresses
    from streams.services import pipeline_services, run_until_stopped
    from workers.pipeline import open_pipeline
    from workers.settings import load_settings

    settings = load_settings()
    addresses(settings)
    with open_pipeline(settings) as pipeline:
        roles = [each.value for each in Role if role in (None, each)]
        services = pipeline_services(pipeline, roles)
        tell(f"Taking {' and '.join(roles)} from Kafka at {settings.kafka}")
        run_until_stopped(services)


@app.command()
@reads_files
def publish(reader: "Reader", files: Files) -> None:
    """Send posts, their comments and their local images to Kafka."""
    from streams.publish import publishing
    from workers.settings import load_settings

    events = reader.events(files)
    with publishing(load_settings()) as send:
        tell(f"{send(events)} messages published")


@app.command()
@reads_files
def follow(
    reader: "Reader",
    source: Annotated[str, typer.Argument(help="bluesky, mastodon, or a crawler's folder.")],
    url: Annotated[
        str | None, typer.Option(help="The Jetstream endpoint, or the Mastodon server.")
    ] = None,
    lang: Annotated[list[str] | None, typer.Option(help="Only posts in one of these.")] = None,
    keyword: Annotated[list[str] | None, typer.Option(help="Only posts with one of these.")] = None,
) -> None:
    """Follow a live feed into Kafka or, with no broker set, into the store. Resumes."""
    from streams.feeds.follower import Filter
    from streams.feeds.sources import follow
    from workers.settings import load_settings

    follow(source, url, Filter(lang or (), keyword or ()), reader, load_settings())


@app.command()
def alerts(
    idle: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=0, help="End after so long with no alert."),
    ] = None,
) -> None:
    """Print the alert topic from its start, as JSON Lines, and keep following it."""
    from streams.broker import create_topics, tail
    from streams.relay import held_alerts
    from workers.settings import load_settings
    from workers.store.database import open_database
    from workers.store.outbox import Topic

    settings = load_settings()
    if settings.kafka:
        create_topics(settings)
        for alert in tail(settings, Topic.ALERTS, idle):
            print(alert, flush=True)
    else:
        with open_database(settings) as database:
            for alert in held_alerts(database, idle):
                print(alert, flush=True)
