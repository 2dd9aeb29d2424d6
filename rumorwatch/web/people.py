"""Signing in and out, the choice of language, and accounts."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response

from rumorwatch.web.access import SESSION_COOKIE, Admin, Line, Viewer, Work
from rumorwatch.web.rendering import LANGUAGE_COOKIE, go, page
from workers.errors import RefusedError
from workers.pipeline import Pipeline
from workers.roles import ROLES, Role
from workers.store import accounts, acts

router = APIRouter()

Field = Annotated[Line, Form()]
Next = Annotated[Line, Query(alias="next")]
YEAR = 365 * 86400


def _within_console(wanted: str) -> str:
    return wanted.removesuffix("?") if re.fullmatch(r"/(?![/\\])[!-~]*", wanted) else "/"


def _signed_in(request: Request, pipeline: Pipeline, name: str, wanted: str) -> Response:
    with pipeline.database.transaction() as cursor:
        session = accounts.issue(cursor, name, "session")
    response = go(_within_console(wanted))
    is_tls = request.url.scheme == "https" or pipeline.settings.console_url.startswith("https:")
    response.set_cookie(SESSION_COOKIE, session, httponly=True, samesite="lax", secure=is_tls)
    return response


def _check_password(request: Request, pipeline: Pipeline, name: str, password: str) -> bool:
    with pipeline.database.transaction() as cursor:
        if not accounts.may_try(cursor, name, request.client.host if request.client else ""):
            raise HTTPException(
                429, "too many tries; wait a quarter of an hour", {"Retry-After": "900"}
            )
    with pipeline.database.transaction() as cursor:
        return accounts.has_password(cursor, name, password)


@router.get("/login")
def show_login(request: Request, wanted: Next = "/") -> Response:
    return page(request, "login.html", wanted=wanted)


@router.post("/login")
def sign_in(
    request: Request, pipeline: Work, name: Field, password: Field, wanted: Field = "/"
) -> Response:
    # There is no session yet to tie a token to, so the browser is asked where the form was.
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise HTTPException(403, "this form has expired; reload the page")
    if not _check_password(request, pipeline, name.strip(), password):
        return page(request, "login.html", 401, wanted=wanted, problem="wrong name or password")
    return _signed_in(request, pipeline, name.strip(), wanted)


@router.get("/enter")
def follow_link(request: Request, pipeline: Work, key: Line) -> Response:
    with pipeline.database.transaction() as cursor:
        account = accounts.behind(cursor, key, "link")
        if account is None or not accounts.end(cursor, key):
            problem = "this link has been used, or has expired"
            return page(request, "login.html", 401, wanted="/", problem=problem)
    return _signed_in(request, pipeline, account.name, "/")


@router.post("/logout")
def sign_out(request: Request, pipeline: Work, _: Viewer) -> Response:
    with pipeline.database.transaction() as cursor:
        accounts.end(cursor, request.cookies.get(SESSION_COOKIE, ""))
    response = go("/login")
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.get("/language/{language}")
def choose_language(language: Literal["en", "zh"], wanted: Next = "/") -> Response:
    response = go(_within_console(wanted))
    response.set_cookie(LANGUAGE_COOKIE, language, YEAR, samesite="lax")
    return response


@router.get("/accounts")
def show_accounts(request: Request, pipeline: Work, account: Viewer) -> Response:
    with pipeline.database.transaction() as cursor:
        people = accounts.listing(cursor) if account.can_be("admin") else []
    return page(request, "accounts.html", people=people, roles=ROLES)


@router.post("/accounts/password")
def change_password(
    request: Request, pipeline: Work, account: Viewer, old: Field, new: Field
) -> Response:
    if not _check_password(request, pipeline, account.name, old):
        raise RefusedError("wrong name or password")
    with pipeline.database.transaction() as cursor:
        accounts.save(cursor, account.name, None, new)
        acts.record(cursor, account.name, "account", account.name)
    return _signed_in(request, pipeline, account.name, "/")


@router.post("/accounts")
def save_account(
    pipeline: Work, account: Admin, name: Field, role: Annotated[Role, Form()], password: Field = ""
) -> Response:
    with pipeline.database.transaction() as cursor:
        accounts.save(cursor, name, role, password or None)
        acts.record(cursor, account.name, "account", name, role=role)
    return go("/accounts")


@router.post("/accounts/{action}")
def manage_account(
    request: Request,
    pipeline: Work,
    account: Admin,
    action: Literal["token", "revoke", "remove"],
    name: Field,
) -> Response:
    with pipeline.database.transaction() as cursor:
        acts.record(cursor, account.name, f"account-{action}", name)
        if action == "token":
            return page(
                request, "token.html", name=name, token=accounts.issue(cursor, name, "token")
            )
        (accounts.remove if action == "remove" else accounts.revoke_tokens)(cursor, name)
    return go("/accounts")
