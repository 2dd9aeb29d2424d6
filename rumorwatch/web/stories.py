"""The pages of stories, and what a moderator does on them."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response
from pydantic import BaseModel, TypeAdapter, ValidationError

from rumorwatch.web.access import Moderator, SentForm, Viewer
from rumorwatch.web.dependencies import FeedDep, RulingsDep, StoriesDep, StoryEditorDep
from rumorwatch.web.differences import readable_differences
from rumorwatch.web.fields import Field, Line, RowId, Serial
from rumorwatch.web.refusals import Render, shown_by
from rumorwatch.web.rendering import ROWS, brief, go, page, with_news
from rumorwatch.web.ruling_news import ruling_news
from rumorwatch_workers.domain.feed_filter import FeedFilter
from rumorwatch_workers.domain.stories import Order
from rumorwatch_workers.domain.verdicts import Label
from rumorwatch_workers.moderation.bank_editor import Draft
from rumorwatch_workers.moderation.rulings import Rulings
from rumorwatch_workers.moderation.stories import NO_SUCH_STORY, Stories


class Ticks(BaseModel):
    story: Serial
    wordings: list[str] = []
    """A box that is ticked sends the stamps of its posts."""

    def stamps(self) -> list[str]:
        return " ".join(self.wordings).split()


class StoryRuling(Ticks):
    label: Label
    banks: bool = False


class Merge(BaseModel):
    story: Serial | None = None
    others: list[Serial] = []


def _list_page(
    request: Request, stories: Stories, order: Order, status: int = 200, refusal: str | None = None
) -> Response:
    rows = stories.top(order, ROWS)
    return page(request, "stories/list.html", status, rows=rows, order=order, refusal=refusal)


def _story_page(
    request: Request,
    stories: Stories,
    rulings: Rulings,
    story: int,
    status: int = 200,
    refusal: str | None = None,
) -> Response | None:
    """None if the story is gone."""
    if (view := stories.view(story)) is None:
        return None
    values = {"last_action": rulings.last_action(request.state.account.name), "refusal": refusal}
    return page(
        request,
        "stories/story.html",
        status,
        readable_differences=readable_differences,
        **view._asdict(),
        **values,
    )


def _page_of_form(
    request: Request, form: SentForm, stories: StoriesDep, rulings: RulingsDep
) -> Render:
    """The story's page as it is now, or the list if the form was there or the story is gone."""
    show_list = partial(_list_page, request, stories, "growth")
    try:
        story = TypeAdapter(Serial).validate_python(form.get("story"))
    except ValidationError:
        return show_list
    show_story = partial(_story_page, request, stories, rulings, story)
    return lambda *refusal: show_story(*refusal) or show_list(*refusal)


router = APIRouter(dependencies=[shown_by(_page_of_form)])


@router.get("/stories")
def show_stories(
    request: Request, stories: StoriesDep, _: Viewer, by: Order = "growth"
) -> Response:
    return _list_page(request, stories, by)


@router.get("/story")
def show_story(
    request: Request,
    stories: StoriesDep,
    rulings: RulingsDep,
    feed: FeedDep,
    _: Viewer,
    story: Annotated[Serial, Query(alias="id")],
) -> Response:
    if response := _story_page(request, stories, rulings, story):
        return response
    if story and feed.page(FeedFilter(cluster=story), 1)["rows"]:
        return with_news(go("/", cluster=story), "These posts are still to be placed in a story.")
    raise HTTPException(404, NO_SUCH_STORY)


@router.post("/story/decide")
def rule(
    editor: StoryEditorDep, feed: FeedDep, account: Moderator, form: Annotated[StoryRuling, Form()]
) -> Response:
    stamps = form.stamps()
    outcome = editor.rule(account.name, form.story, stamps, form.label, form.banks)
    return with_news(go("/story", id=form.story), *ruling_news(feed, outcome, len(set(stamps))))


@router.post("/story/split")
def split(editor: StoryEditorDep, account: Moderator, form: Annotated[Ticks, Form()]) -> Response:
    new = editor.split(account.name, form.story, form.stamps())
    return with_news(go("/story", id=new), f"This story was split from story {form.story}.")


@router.post("/story/merge")
def merge(editor: StoryEditorDep, account: Moderator, form: Annotated[Merge, Form()]) -> Response:
    kept = editor.merge(account.name, [*filter(None, [form.story]), *form.others])
    return with_news(go("/story", id=kept), "The stories are now one.")


@router.post("/story/claim")
def bank_claim(
    editor: StoryEditorDep,
    account: Moderator,
    story: RowId,
    claim: Field,
    note: Annotated[Line, Form()] = "",
    source: Annotated[Line, Form()] = "",
) -> Response:
    entry = editor.bank_claim(account.name, story, Draft(claim, note, source))
    return with_news(go("/story", id=story), f"The entry {brief(entry)} is in the bank.")
