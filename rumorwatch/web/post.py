"""A post's page: the reasons for its verdict, its comments, and its changes."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from rumorwatch.web.access import Viewer
from rumorwatch.web.dependencies import FeedDep, RulingsDep
from rumorwatch.web.differences import readable_differences
from rumorwatch.web.fields import Line
from rumorwatch.web.rendering import fragment, page
from rumorwatch_workers.moderation.feed import Feed
from rumorwatch_workers.moderation.rulings import NO_SUCH_POST, Rulings

router = APIRouter()

PostId = Annotated[Line, Query(alias="id")]
Count = Annotated[int, Query(ge=0, lt=2**31)]
COMMENTS = 200


def post_page(
    request: Request,
    feed: Feed,
    rulings: Rulings,
    post_id: str,
    status: int = 200,
    refusal: str | None = None,
) -> Response | None:
    """None if the post is gone."""
    if (view := feed.post(post_id)) is None:
        return None
    return page(
        request,
        "post.html",
        status,
        **view._asdict(),
        comments={comment.id: comment.text for comment in view.post.comments},
        readable_differences=readable_differences,
        last_action=rulings.last_action(request.state.account.name),
        refusal=refusal,
    )


@router.get("/post")
def show_post(
    request: Request, feed: FeedDep, rulings: RulingsDep, _: Viewer, post_id: PostId
) -> Response:
    if (response := post_page(request, feed, rulings, post_id)) is None:
        raise HTTPException(404, NO_SUCH_POST)
    return response


@router.get("/post/status")
def show_status(
    request: Request, feed: FeedDep, _: Viewer, post_id: PostId, seen: Line, comments: Count
) -> Response:
    now = feed.status(post_id, seen)
    return fragment(request, "post/status.html", post_id=post_id, now=now, shown=comments)


@router.get("/post/comments")
def show_comments(
    request: Request, feed: FeedDep, _: Viewer, post_id: PostId, start: Count = 0
) -> Response:
    comments = feed.comments(post_id, start, COMMENTS + 1)
    following = start + COMMENTS if len(comments) > COMMENTS else None
    values = {"post_id": post_id, "start": start, "following": following}
    return page(request, "comments.html", 200, comments=comments[:COMMENTS], **values)


@router.get("/thumbnail/{digest}")
def show_thumbnail(feed: FeedDep, _: Viewer, digest: Line) -> Response:
    if (picture := feed.thumbnail(digest)) is None:
        raise HTTPException(404, "there is no thumbnail of this image")
    return Response(picture, media_type="image/jpeg")
