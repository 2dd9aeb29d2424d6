"""The bank, the log, precision by model, and dead letters."""

import uuid
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from rumorwatch.web.access import Admin, Line, Moderator, Passage, Viewer, Work
from rumorwatch.web.rendering import ROWS, go, page
from streams import redelivery
from workers import moderation
from workers.errors import RefusedError
from workers.matching.entry import Entry
from workers.scoring.evidence import Evidence
from workers.store import acts, bank, dead_letters, deployment, rulings

router = APIRouter()

Before = Annotated[int | None, Query(ge=0, lt=2**63)]
Field = Annotated[Line, Form()]


@router.get("/bank")
def show_bank(
    request: Request, pipeline: Work, _: Viewer, q: Line = "", after: Line = ""
) -> Response:
    with pipeline.database.transaction() as cursor:
        return page(request, "bank.html", entries=bank.page(cursor, after, ROWS, q), q=q)


@router.post("/bank")
def add_entry(
    pipeline: Work,
    account: Moderator,
    text: Annotated[Passage, Form()],
    is_allowed: Annotated[bool, Form()] = False,
    note: Field = "",
    source: Field = "",
) -> Response:
    post = Evidence(f"typed-{uuid.uuid4().hex[:8]}", text)
    entry = Entry.of(post, is_allowed, note or None, source or None)
    if not entry.can_be_found():
        raise RefusedError("the post has too little in it to be recognized again")
    moderation.add_entries(pipeline, account.name, [entry])
    return go("/bank")


@router.post("/bank/remove")
def remove_entry(pipeline: Work, account: Moderator, entry: Field) -> Response:
    moderation.remove_entries(pipeline, account.name, [entry])
    return go("/bank")


@router.get("/log")
def show_log(request: Request, pipeline: Work, _: Viewer, before: Before = None) -> Response:
    with pipeline.database.transaction() as cursor:
        return page(request, "log.html", acts=acts.page(cursor, before, ROWS))


@router.get("/models")
def show_models(request: Request, pipeline: Work, _: Viewer) -> Response:
    live = pipeline.live_scorer().card
    with pipeline.database.transaction() as cursor:
        shadow, rows = deployment.current(cursor).shadow, rulings.precision(cursor)
    return page(request, "models.html", live=live, shadow=shadow, rows=rows)


@router.get("/dead-letters")
def show_dead_letters(
    request: Request, pipeline: Work, _: Admin, before: Before = None
) -> Response:
    with pipeline.database.transaction() as cursor:
        return page(request, "dead_letters.html", letters=dead_letters.page(cursor, before, ROWS))


@router.post("/dead-letters/retry")
def retry(
    pipeline: Work,
    account: Admin,
    letter: Annotated[int, Form(ge=0, lt=2**63)],
    record: Annotated[str | None, Form()] = None,
) -> Response:
    redelivery.retry(pipeline, account.name, letter, record)
    return go("/dead-letters")
