"""The review queue, a post with the reasons for its verdict, and a moderator's decisions."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response

from rumorwatch.web.access import Line, Moderator, Viewer, Work
from rumorwatch.web.rendering import ROWS, go, page
from workers import moderation
from workers.errors import RefusedError
from workers.judging import evidence_of
from workers.pipeline import Pipeline
from workers.store import images, posts, queue, verdicts
from workers.verdict import Label

router = APIRouter()

REVISIONS = 60
Done = Label | Literal["skip", "undo"] | None
Cluster = Annotated[int, Form(ge=0, lt=2**63)]
Field = Annotated[Line, Form()]


@router.get("/queue")
def show_queue(
    request: Request, pipeline: Work, _: Viewer, done: Done = None, count: int = 1
) -> Response:
    with pipeline.database.transaction() as cursor:
        items, length = queue.items(cursor, 2 * ROWS), queue.length(cursor)
    return page(request, "queue.html", items=items, length=length, done=done, count=count)


@router.get("/post")
def show_post(
    request: Request,
    pipeline: Work,
    _: Viewer,
    post_id: Annotated[Line, Query(alias="id")],
    done: Done = None,
    count: int = 1,
) -> Response:
    with pipeline.database.transaction() as cursor:
        cursor.execute(
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        )  # Spans must fit the text.
        details = posts.details(cursor, post_id)
        if details is None:
            raise HTTPException(404, "there is no such post; it may have been deleted")
        (post,) = evidence_of(cursor, posts.states(cursor, [post_id]))
        values = {
            "verdict": verdicts.latest(cursor, [post_id])[post_id],
            "history": verdicts.history(cursor, post_id, REVISIONS),
            "holder": queue.holder(cursor, details["cluster"]),
            "stamp": moderation.stamp(cursor, post),
        }
    comments = {comment.id: comment.text for comment in post.comments}
    shown = {"post": post, "details": details, "comments": comments, "done": done, "count": count}
    return page(request, "post.html", 200, **values | shown)


@router.get("/thumbnail/{digest}")
def show_thumbnail(pipeline: Work, _: Viewer, digest: Line) -> Response:
    with pipeline.database.transaction() as cursor:
        picture = images.thumbnail(cursor, digest)
    if picture is None:
        raise HTTPException(404, "there is no thumbnail of this image")
    return Response(picture, media_type="image/jpeg")


@router.post("/next")
def take_next(pipeline: Work, account: Moderator) -> Response:
    return _onward(pipeline, account.name)


@router.post("/claim")
def claim(pipeline: Work, account: Moderator, cluster: Cluster, post_id: Field) -> Response:
    with pipeline.database.transaction() as cursor:
        if not queue.claim(cursor, cluster, account.name):
            raise RefusedError("another moderator has claimed this item")
    return go("/post", id=post_id)


@router.post("/decide")
def decide(
    pipeline: Work,
    account: Moderator,
    post_id: Field,
    label: Annotated[Label, Form()],
    seen: Field,
    covers_cluster: Annotated[bool, Form()] = False,
    remembers: Annotated[bool, Form()] = False,
    note: Field = "",
    source: Field = "",
) -> Response:
    decision = moderation.Decision(
        post_id, label, covers_cluster, remembers, note or None, source or None, seen
    )
    count = moderation.rule(pipeline, account.name, decision)
    return _onward(pipeline, account.name, done=label, count=count)


@router.post("/skip")
def skip(pipeline: Work, account: Moderator, cluster: Cluster) -> Response:
    with pipeline.database.transaction() as cursor:
        queue.skip(cursor, cluster, account.name)
    return _onward(pipeline, account.name, done="skip")


@router.post("/undo")
def undo(pipeline: Work, account: Moderator) -> Response:
    post_id = moderation.undo(pipeline, account.name)
    with pipeline.database.transaction() as cursor:
        if details := posts.details(cursor, post_id):
            queue.claim(cursor, details["cluster"], account.name)
    return go("/post", id=post_id, done="undo") if details else go("/queue", done="undo")


def _onward(pipeline: Pipeline, who: str, **news: object) -> Response:
    with pipeline.database.transaction() as cursor:
        post_id = queue.claim_next(cursor, who)
    return go("/post", id=post_id, **news) if post_id else go("/queue", **news)
