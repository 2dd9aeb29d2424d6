"""The review queue, and what a moderator does with its items: claim, rule, skip and undo."""

from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from rumorwatch.web.access import Moderator, SentForm, Viewer
from rumorwatch.web.dependencies import FeedDep, QueueDep, RulingsDep
from rumorwatch.web.fields import Field, Line, Serial
from rumorwatch.web.post import post_page
from rumorwatch.web.refusals import Render, shown_by
from rumorwatch.web.rendering import ROWS, go, page, with_news
from rumorwatch.web.ruling_news import bank_news, name_of, ruling_news
from rumorwatch_workers.domain.errors import RefusedError
from rumorwatch_workers.domain.events import storable
from rumorwatch_workers.domain.verdicts import Label
from rumorwatch_workers.moderation.review_queue import ReviewQueue
from rumorwatch_workers.moderation.rulings import NO_SUCH_POST, Reversal, RulingRequest, Rulings


class RulingForm(BaseModel):
    post_id: Line
    label: Label
    seen: Line
    copies: str = ""
    wordings: list[str] = []
    """A box that is ticked sends the stamps of its posts."""
    banks: bool = False
    allows: bool = False
    note: Line = ""
    source: Line = ""

    def request(self) -> RulingRequest:
        return RulingRequest(
            self.post_id,
            self.label,
            remembers={"rumor": self.banks, "not-rumor": self.allows}.get(self.label, False),
            note=self.note or None,
            source=self.source or None,
            seen=self.seen,
            counted=frozenset(" ".join([self.copies, *self.wordings]).split()),
        )


def _queue_page(
    request: Request,
    queue: ReviewQueue,
    rulings: Rulings,
    status: int = 200,
    refusal: str | None = None,
) -> Response:
    who = request.state.account.name
    items, length = queue.top(who, 2 * ROWS)
    values = {"items": items, "length": length, "last_action": rulings.last_action(who)}
    return page(request, "queue.html", status, refusal=refusal, **values)


def _page_of_form(
    request: Request, form: SentForm, feed: FeedDep, queue: QueueDep, rulings: RulingsDep
) -> Render:
    """The post's page as it is now, or the queue if the form was there or the post is gone."""
    show_post = partial(post_page, request, feed, rulings, storable(str(form.get("post_id"))))
    show_queue = partial(_queue_page, request, queue, rulings)
    return lambda *refusal: ("seen" in form and show_post(*refusal)) or show_queue(*refusal)


router = APIRouter(dependencies=[shown_by(_page_of_form)])


@router.get("/queue")
def show_queue(request: Request, queue: QueueDep, rulings: RulingsDep, _: Viewer) -> Response:
    return _queue_page(request, queue, rulings)


@router.post("/next")
def take_next(queue: QueueDep, account: Moderator) -> Response:
    return _onward(queue, account.name)


@router.post("/claim")
def claim(queue: QueueDep, account: Moderator, post_id: Field) -> Response:
    if not queue.claim(account.name, post_id):
        raise RefusedError(NO_SUCH_POST)
    return go("/post", id=post_id)


@router.post("/claim/renew", status_code=204)
def renew_claim(queue: QueueDep, account: Moderator, post_id: Field) -> None:
    queue.renew(account.name, post_id)


@router.post("/decide")
def rule(
    rulings: RulingsDep,
    queue: QueueDep,
    feed: FeedDep,
    account: Moderator,
    form: Annotated[RulingForm, Form()],
) -> Response:
    request = form.request()
    outcome = rulings.rule(account.name, request)
    news = list(ruling_news(feed, outcome, 1 + len(request.counted)))
    if (form.note or form.source) and not outcome.bank.entry:
        news.append("Your note and link were not saved, as no entry was made.")
    return _onward(queue, account.name, *news)


@router.post("/skip")
def skip(queue: QueueDep, feed: FeedDep, account: Moderator, post_id: Field) -> Response:
    queue.skip(account.name, post_id)
    return _onward(queue, account.name, f"Skipped “{name_of(feed, post_id)}”.")


@router.post("/undo")
def undo(
    rulings: RulingsDep,
    queue: QueueDep,
    feed: FeedDep,
    account: Moderator,
    action: Field,
    story: Annotated[Serial | None, Form()] = None,
) -> Response:
    """`story` is the one on whose page it was asked for."""
    outcome = rulings.undo(account.name, action)
    name = name_of(feed, outcome.post_id)
    if isinstance(outcome, Reversal):
        if outcome.story is None:
            return with_news(go("/stories"), "Nothing moved: those posts were moved on or deleted.")
        return with_news(go("/story", id=outcome.story), f"Undone for “{name}”: {outcome.action}.")
    news = [f"Undone for “{name}”: {outcome.label or 'skip'}."]
    if outcome.label:
        news += [f"Posts covered: {len(outcome.posts)}.", *bank_news(outcome)]
    if story and (post := feed.post(outcome.post_id)) and post.coverage.story == story:
        return with_news(go("/story", id=story), *news)
    is_there = True
    with suppress(RefusedError):  # Its page says who has it.
        is_there = queue.claim(account.name, outcome.post_id)
    return with_news(go("/post", id=outcome.post_id) if is_there else go("/queue"), *news)


def _onward(queue: ReviewQueue, who: str, *news: str) -> Response:
    if post_id := queue.claim_next(who):
        return with_news(go("/post", id=post_id), *news)
    if queue.top(who, 1)[0]:
        return with_news(go("/queue"), *news, "The rest you have skipped, or others have claimed.")
    return with_news(go("/queue"), *news, "The queue is empty.")
