"""Commands for the console's accounts and API tokens."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from rumorwatch.cli.terminal import emit, tell
from workers.roles import OWNER

if TYPE_CHECKING:
    from workers.store.database import Cursor

app = typer.Typer()
users = typer.Typer(help="Accounts of the console, and API tokens.", no_args_is_help=True)
app.add_typer(users, name="users")


class Role(StrEnum):
    VIEWER = "viewer"
    MODERATOR = "moderator"
    ADMIN = "admin"


@contextmanager
def _acting(action: str | None = None, name: str = "") -> Iterator["Cursor"]:
    from workers.settings import load_settings
    from workers.store import acts
    from workers.store.database import open_database

    with open_database(load_settings()) as database, database.transaction() as cursor:
        yield cursor
        if action:
            acts.record(cursor, OWNER.name, action, name)


@users.command()
def add(
    name: str,
    role: Annotated[Role | None, typer.Option(help="Default for a new one: moderator.")] = None,
    password: Annotated[
        bool, typer.Option(help="Ask for one, or read it from standard input.")
    ] = True,
) -> None:
    """Add an account, or change its role or password."""
    from workers.store import accounts

    secret = None
    if password and sys.stdin.isatty():
        secret = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    elif password:
        secret = sys.stdin.readline().rstrip("\r\n")
    with _acting("account", name) as cursor:
        accounts.save(cursor, name, role.value if role else None, secret)


@users.command("list")
def list_accounts() -> None:
    """Print the accounts as JSON Lines."""
    from workers.store import accounts

    with _acting() as cursor:
        emit(accounts.listing(cursor))


@users.command()
def remove(name: str) -> None:
    """Remove an account, with its sessions and tokens. The log keeps its name."""
    from workers.store import accounts

    with _acting("account-remove", name) as cursor:
        accounts.remove(cursor, name)


@users.command()
def token(name: str) -> None:
    """Print a new API token, which has the account's role."""
    from workers.store import accounts

    with _acting("account-token", name) as cursor:
        secret = accounts.issue(cursor, name, "token")
    print(secret)


@users.command()
def revoke(name: str) -> None:
    """End all of an account's API tokens."""
    from workers.store import accounts

    with _acting("account-revoke", name) as cursor:
        tell(f"{accounts.revoke_tokens(cursor, name)} revoked")


@users.command()
def link(name: Annotated[str | None, typer.Argument(help="Default: the owner.")] = None) -> None:
    """Print a link that opens the console signed in. It works once, within an hour."""
    from rumorwatch.launching import sign_in_link
    from workers.settings import load_settings
    from workers.store.database import open_database

    settings = load_settings()
    with open_database(settings) as database:
        print(sign_in_link(database, settings.console_url, name))
