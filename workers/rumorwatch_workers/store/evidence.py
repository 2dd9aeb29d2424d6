"""All that is stored of some posts, in the form that is scored."""

from collections.abc import Sequence

from rumorwatch_workers.domain.evidence import Evidence, sample_comments
from rumorwatch_workers.store import comments, images, posts
from rumorwatch_workers.store.database import Cursor
from rumorwatch_workers.store.posts import PostState


def evidence_of(cursor: Cursor, states: Sequence[PostState]) -> list[Evidence]:
    threads = comments.candidates(cursor, [post.id for post in states if post.comments_seen])
    outcomes = images.outcomes_of(cursor, [post.id for post in states])
    return [
        Evidence(
            post.id,
            post.text,
            [outcome for outcome, _ in outcomes.get(post.id, ())],
            sample_comments(threads.get(post.id, ())),
            post.comments_seen,
            posts.wording_of(post.text, post.passages).passages,
            tuple(post.notes or ()),
            tuple(at for at, (_, is_video) in enumerate(outcomes.get(post.id, ())) if is_video),
        )
        for post in states
    ]
