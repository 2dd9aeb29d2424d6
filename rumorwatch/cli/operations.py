"""Commands for whoever runs it: doctor, delete, dead-letters, backup, restore and schema."""

import json
from pathlib import Path
from typing import Annotated

import typer

from rumorwatch.cli.terminal import emit, finish, stored_pipeline, tell
from workers.roles import OWNER

app = typer.Typer()
letters = typer.Typer(help="Records that were set aside.", no_args_is_help=True)
app.add_typer(letters, name="dead-letters")

LetterIds = Annotated[list[int], typer.Argument(metavar="[ID...]")]
Everything = Annotated[bool, typer.Option("--all")]


@app.command()
def doctor() -> None:
    """Check each service and model, and say how to mend what is wrong."""
    from rumorwatch.doctor import Doctor
    from workers.settings import load_settings

    levels = set()
    for level, subject, detail in Doctor(load_settings()).examine():
        print(f"{level:<9}{subject:<10}{detail}", flush=True)
        levels.add(level)
    if "failed" in levels:
        raise typer.Exit(2)


@app.command()
def delete(ids: Annotated[list[str], typer.Argument(metavar="POST_ID...")]) -> None:
    """Delete posts and all that is stored of them, for good. A replay does not bring them back."""
    from workers.records import Post, parse_record
    from workers.store import acts

    parsed = {id_: parse_record({"id": id_, "text": "-"})[0] for id_ in ids}
    good = [post.id for post in parsed.values() if isinstance(post, Post)]
    with stored_pipeline() as pipeline:
        pipeline.delete(good)
        with pipeline.database.transaction() as cursor:
            for post_id in good:
                acts.record(cursor, OWNER.name, "delete", post_id)
    for id_, fault in parsed.items():
        if not isinstance(fault, Post):
            tell(f"{id_[:80]!r}: {fault}")
    finish(len(parsed) - len(good))


@letters.command("list")
def list_letters() -> None:
    """Print them as JSON Lines, the newest first."""
    from workers.store.dead_letters import every

    with stored_pipeline() as pipeline:
        emit(every(pipeline.database))


@letters.command()
def replay(ids: LetterIds = [], everything: Everything = False) -> None:  # noqa: B006
    """Try them again. One that is still bad is named, and kept."""
    from streams.redelivery import retry
    from workers.errors import RefusedError
    from workers.store import dead_letters

    _check_choice(ids, everything)
    failed = 0
    with stored_pipeline() as pipeline:
        stored = (
            own["id"] for own in dead_letters.every(pipeline.database) if own["record"] is not None
        )
        for id_ in sorted(ids or stored):
            try:
                retry(pipeline, OWNER.name, id_)
            except RefusedError as error:
                tell(str(error))
                failed += 1
    finish(failed)


@letters.command()
def discard(ids: LetterIds = [], everything: Everything = False) -> None:  # noqa: B006
    """Drop them for good."""
    from workers.store import dead_letters

    _check_choice(ids, everything)
    with stored_pipeline() as pipeline:
        ids = ids or [letter["id"] for letter in dead_letters.every(pipeline.database)]
        with pipeline.database.transaction() as cursor:
            tell(f"{dead_letters.remove(cursor, ids)} discarded")


def _check_choice(ids: list[int], everything: bool) -> None:
    if bool(ids) == everything or not all(0 < id_ < 2**63 for id_ in ids):
        raise typer.BadParameter("name some ids from `dead-letters list`, or say --all")


@app.command()
def backup(file: Path) -> None:
    """Write the whole store to a new file, as it is, while work goes on."""
    from workers.settings import load_settings
    from workers.store.backup import back_up
    from workers.store.database import open_database

    with open_database(load_settings(), migrates=False) as database:
        back_up(database, file)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    replace: Annotated[bool, typer.Option("--replace", help="Discard what it holds now.")] = False,
) -> None:
    """Fill the store from a backup. Stop the workers first."""
    from workers.store import backup

    with stored_pipeline() as pipeline:
        backup.restore(pipeline.database, file, replace, pipeline.settings.home)


@app.command()
def schema(
    topic: Annotated[str, typer.Argument(help="Such as alerts, without the prefix.")],
) -> None:
    """Print the JSON Schema of a topic's messages."""
    from rumorwatch.schemas import schemas

    if topic not in (known := schemas()):
        raise typer.BadParameter(f"the topics are {', '.join(known)}")
    print(json.dumps(known[topic], indent=2))
