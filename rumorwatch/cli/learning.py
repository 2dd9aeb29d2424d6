"""Commands by which a team makes the model its own: labels, models, calibrate and rescore."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rumorwatch.cli.file_options import reads_files
from rumorwatch.cli.terminal import MayAlert, emit, stored_pipeline, tell
from workers.roles import OWNER

if TYPE_CHECKING:
    from workers.readers.files import Reader

app = typer.Typer()
models = typer.Typer(help="List, shadow, compare, promote and roll back models, as workers run.")
app.add_typer(models, name="models")

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A bundle's folder, or a listed name.")]


@app.command()
def labels(out: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write the moderators' decisions as a data set. A fifth of it is held out for the test."""
    from workers.learning import export_labels

    with stored_pipeline() as pipeline:
        counts = export_labels(pipeline.database, out)
    tell(f"{out} holds {counts['rumor']} rumors and {counts['non-rumor']} non-rumors")


@app.command()
@reads_files
def calibrate(
    reader: "Reader",
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Labelled posts. Default: the store's.")
    ] = None,
    alerts_per_day: Annotated[
        float | None, typer.Option(min=0, help="Aim at so many, not at 1% of ordinary posts.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print them.")] = False,
) -> None:
    """Set the live model's thresholds from your own feed. `models rollback` undoes it."""
    from workers import calibration, releases
    from workers.joining import final_evidence
    from workers.records import threads_of

    if data and alerts_per_day is not None:
        raise typer.BadParameter("give --data or --alerts-per-day, not both")
    with stored_pipeline() as pipeline:
        if data:
            from training.datasets import read_data_sets

            ordinary = (item for item in read_data_sets([data], (), reader) if not item.is_rumor)
            threads = threads_of(event for item in ordinary for event in item.events())
            evidence = [
                post for batch in final_evidence(threads, pipeline.images) for post in batch
            ]
            thresholds = calibration.thresholds_from_ordinary(pipeline.live_scorer(), evidence)
        else:
            thresholds = calibration.thresholds_from_store(pipeline, alerts_per_day)
        if not dry_run:
            name = releases.with_thresholds(pipeline, thresholds)
            releases.promote(pipeline, OWNER.name, name)
            tell(f"{name} is live. `rumorwatch rescore` applies it to stored posts.")
    print(thresholds.model_dump_json())


@app.command()
def rescore(alert: MayAlert = False) -> None:
    """Bring stored posts up to the live model. Run it again to resume."""
    import os

    from workers.progress import track
    from workers.sweeping import rescore_history

    os.nice(5)  # Live work on this machine comes first.
    with stored_pipeline() as pipeline:
        counts = sum(track(rescore_history(pipeline, alert), "Scoring batches"), Counter[str]())
    tell(f"{counts.total()} scored again: {counts['alert']} alert, {counts['review']} review")


@models.callback(invoke_without_command=True)
def list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_models()


@models.command("list")
def list_models() -> None:
    """Print each model and its role, as JSON Lines."""
    from workers.releases import listing

    with stored_pipeline() as pipeline:
        emit(listing(pipeline))


@models.command()
def shadow(
    model: Annotated[
        str | None, typer.Argument(help="A folder or name. None ends the shadow.")
    ] = None,
) -> None:
    """Score new evidence with this model too. Its scores decide nothing."""
    from workers import releases

    with stored_pipeline() as pipeline:
        releases.shadow(pipeline, OWNER.name, name := model and releases.add(pipeline, model))
    tell(f"{name or 'No model'} is in shadow")


@models.command()
def compare(
    model: Annotated[str | None, typer.Argument(help="Default: the one in shadow.")] = None,
) -> None:
    """Measure a model beside the live one, on the moderators' labels."""
    from workers import learning, releases

    with stored_pipeline() as pipeline:
        print(
            json.dumps(
                learning.compare(pipeline, model and releases.add(pipeline, model)), indent=2
            )
        )


@models.command()
def promote(model: Model) -> None:
    """Make a model live. Workers take it up with their next batch."""
    from workers import releases

    with stored_pipeline() as pipeline:
        releases.promote(pipeline, OWNER.name, name := releases.add(pipeline, model))
    tell(f"{name} is live. `rumorwatch rescore` applies it to stored posts.")


@models.command()
def rollback() -> None:
    """Go back to the model that was live before."""
    from workers.releases import roll_back

    with stored_pipeline() as pipeline:
        tell(f"{roll_back(pipeline, OWNER.name)} is live")


@models.command()
def path(name: Annotated[str | None, typer.Argument(help="Default: the live one.")] = None) -> None:
    """Print a folder that holds a model, for `score --model` or `train --from`."""
    from workers.store.deployment import current

    with stored_pipeline() as pipeline, pipeline.database.transaction() as cursor:
        print(pipeline.models.named(cursor, name or current(cursor).live).folder)


@models.command()
def remove(name: str) -> None:
    """Take a model that is neither live nor in shadow out of the store."""
    from workers import releases

    with stored_pipeline() as pipeline:
        releases.remove(pipeline, name)
