"""Commands of the bank of known rumors and the allow list."""

from typing import TYPE_CHECKING, Annotated

import typer

from rumorwatch.cli.file_options import Files, reads_files
from rumorwatch.cli.terminal import MayAlert, emit, finish, stored_pipeline, tell
from workers.roles import OWNER

if TYPE_CHECKING:
    from workers.readers.files import Reader

app = typer.Typer()
bank = typer.Typer(help="Keep debunked posts, and posts known to be true.", no_args_is_help=True)
app.add_typer(bank, name="bank")


@bank.command()
@reads_files
def add(
    reader: "Reader",
    files: Files,
    note: Annotated[str | None, typer.Option(help="For rows without a `note`.")] = None,
    source: Annotated[str | None, typer.Option(help="A link, for rows without a `source`.")] = None,
    allow: Annotated[bool, typer.Option("--allow", help="They are true: let them pass.")] = False,
    days: Annotated[float, typer.Option(min=0, help="Search posts stored this recently.")] = 7,
    alert: MayAlert = False,
) -> None:
    """Add the files' posts, and find them among recently stored posts."""
    from rumorwatch.banking import Deposit
    from workers.moderation import add_entries
    from workers.readers.files import Reader
    from workers.sweeping import sweep

    reader = Reader(reader.options, reader.rejections, makes_ids=True)
    paths, added = reader.files(files), set()
    with stored_pipeline() as pipeline:
        for entries in Deposit(pipeline, reader, allow, note, source).entries(paths):
            add_entries(pipeline, OWNER.name, entries, days, alert)
            added |= {entry.id for entry in entries}
        tell(f"{len(added)} added; {sum(sweep(pipeline))} stored posts judged again")


@bank.command("list")
def list_entries() -> None:
    """Print every entry as JSON Lines, the newest first."""
    from workers.settings import load_settings
    from workers.store.bank import page
    from workers.store.database import open_database

    with open_database(load_settings()) as database, database.transaction() as cursor:
        after = ""
        while entries := page(cursor, after, 5000):
            emit(entries)
            after = entries[-1]["id"]


@bank.command()
def remove(ids: Annotated[list[str], typer.Argument(metavar="ID...")]) -> None:
    """Remove entries, and judge again the posts that rested on them."""
    from workers.moderation import remove_entries

    with stored_pipeline() as pipeline:
        missing = set(ids) - remove_entries(pipeline, OWNER.name, ids)
    for id_ in sorted(missing):
        tell(f"{id_}: not in the bank")
    finish(len(missing))
