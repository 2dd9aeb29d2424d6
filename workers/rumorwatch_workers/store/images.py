"""Which images and videos each post has, and which are still to be analysed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from rumorwatch_workers.domain import limits
from rumorwatch_workers.domain.events import DELETED, Post
from rumorwatch_workers.domain.evidence import PENDING
from rumorwatch_workers.domain.image_analysis import (
    ImageAnalysis,
    ImageOutcome,
    PassingProblem,
    digest_of,
)
from rumorwatch_workers.domain.image_parts import ImageJob
from rumorwatch_workers.domain.image_references import UPLOAD
from rumorwatch_workers.store import image_analyses
from rumorwatch_workers.store.database import Cursor, Database, write_rows


def _short(reference: str) -> str:
    """What stands for a reference in the store. A data: URI is not kept past its analysis."""
    is_inline = reference[:5].lower() == "data:"
    return f"data:{digest_of(reference.encode())}" if is_inline else reference


def link(cursor: Cursor, posts: Sequence[Post]) -> None:
    """Make these the posts' images. What an image has already given is kept through an edit.

    One that failed, has no thumbnail, or was analysed while a model was missing, is tried again.
    """
    cursor.execute(
        """DELETE FROM post_images WHERE post_id = ANY(%s)
           RETURNING post_id, reference, digest, problem, EXISTS (
               SELECT FROM image_analyses WHERE digest = post_images.digest
               AND ocr_engine IS NOT NULL AND encoder IS NOT NULL AND thumbnail IS NOT NULL)""",
        ([post.id for post in posts],),
    )
    before = {(post_id, reference): rest for post_id, reference, *rest in cursor}
    rows = []
    for post in posts:
        for position, source in enumerate(post.media):
            reference = _short(source)
            digest, problem, is_done = before.get((post.id, reference), (None, None, False))
            awaited, is_video = None if is_done else source, position >= len(post.images)
            rows.append((post.id, position, reference, awaited, digest, problem, is_video))
    columns = "post_id, position, reference, source, digest, problem, is_video"
    write_rows(cursor, f"INSERT INTO post_images ({columns}) VALUES %s", rows)
    image_analyses.drop_unused(
        cursor, {known[0] for known in before.values()} - {row[4] for row in rows}
    )


def unlink(cursor: Cursor, ids: list[str]) -> None:
    cursor.execute("DELETE FROM image_parts WHERE post_id = ANY(%s)", (ids,))
    cursor.execute("DELETE FROM post_images WHERE post_id = ANY(%s) RETURNING digest", (ids,))
    image_analyses.drop_unused(cursor, {digest for (digest,) in cursor})


def waiting(cursor: Cursor, ids: Collection[str]) -> list[str]:
    """Those of the posts that have an image still to be analysed."""
    cursor.execute(
        """SELECT DISTINCT post_id FROM post_images
           WHERE post_id = ANY(%s) AND source IS NOT NULL ORDER BY post_id""",
        (list(ids),),
    )
    return [post_id for (post_id,) in cursor]


def due_for_retry(cursor: Cursor) -> set[str]:
    """The posts whose failed downloads are now to be tried again."""
    cursor.execute(
        """UPDATE post_images SET retry_at = NULL WHERE (post_id, position) IN (
               SELECT post_id, position FROM post_images WHERE retry_at <= now()
               LIMIT 1000 FOR UPDATE SKIP LOCKED)
           RETURNING post_id"""
    )
    return {post_id for (post_id,) in cursor}


def ready_sources(cursor: Cursor, ids: Collection[str]) -> list[str]:
    """The images that can be fetched for these posts now."""
    return [source for _, source in _ready(cursor, ids, False)]


def ready_videos(cursor: Cursor, ids: Collection[str]) -> list[tuple[str, str]]:
    """Pairs of a post's id and a video that can be fetched now."""
    return _ready(cursor, ids, True)


def _ready(cursor: Cursor, ids: Collection[str], are_videos: bool) -> list[tuple[str, str]]:
    """All but uploads that have not wholly come, unless a stored analysis will do."""
    cursor.execute(
        """SELECT post_id, source FROM post_images AS image, LATERAL (
               SELECT count(*) AS count, max(parts) AS parts FROM image_parts
               WHERE post_id = image.post_id AND digest = substr(source, %(after)s)) AS come
           WHERE post_id = ANY(%(ids)s) AND source IS NOT NULL AND retry_at IS NULL
           AND is_video = %(videos)s AND (
               NOT starts_with(source, %(upload)s) OR come.count >= come.parts
               OR EXISTS (SELECT FROM image_analyses WHERE digest = substr(source, %(after)s)
                          AND (thumbnail IS NOT NULL OR come.count = 0)))
           ORDER BY post_id, position""",
        {"ids": list(ids), "upload": UPLOAD, "after": len(UPLOAD) + 1, "videos": are_videos},
    )
    return cursor.fetchall()


def give_up(cursor: Cursor, ids: Collection[str], problem: str) -> None:
    """Until somebody asks for another try."""
    cursor.execute(
        """UPDATE post_images SET retry_at = 'infinity', problem = %s
           WHERE post_id = ANY(%s::text[]) AND source IS NOT NULL""",
        (problem, list(ids)),
    )


def take_up(cursor: Cursor, ids: Collection[str]) -> None:
    cursor.execute(
        "UPDATE post_images SET retry_at = NULL WHERE post_id = ANY(%s::text[])", (list(ids),)
    )


def store_parts(cursor: Cursor, jobs: Iterable[ImageJob]) -> None:
    write_rows(
        cursor,
        "INSERT INTO image_parts VALUES %s ON CONFLICT DO NOTHING",
        sorted(
            (job.post_id, part.digest, part.part, part.parts, part.data)
            for job in jobs
            if (part := job.upload)
        ),
    )


def store_outcomes(
    cursor: Cursor, ids: Collection[str], outcomes: Mapping[str, ImageOutcome]
) -> None:
    """Record the outcome of each source that one of these posts is waiting for."""
    cursor.execute(
        """SELECT post_id, position, reference, failures FROM post_images
           WHERE post_id = ANY(%s) AND source IS NOT NULL""",
        (list(ids),),
    )
    by_reference = {_short(source): outcome for source, outcome in outcomes.items()}
    rows: list[tuple[str, int, str | None, str | None, int | None]] = []
    analyses = []
    for post_id, position, reference, failures in cursor.fetchall():
        outcome = by_reference.get(reference)
        if isinstance(outcome, ImageAnalysis):
            analyses.append(outcome)
            rows.append((post_id, position, outcome.digest, None, None))
        elif outcome is not None:
            pauses = limits.RETRY_SECONDS[failures:] if isinstance(outcome, PassingProblem) else ()
            rows.append((post_id, position, None, str(outcome), next(iter(pauses), None)))
    image_analyses.store_analyses(cursor, analyses)
    # A second try that fails leaves the first one's analysis in place.
    write_rows(
        cursor,
        """UPDATE post_images AS image
           SET digest = coalesce(new.digest, image.digest), problem = new.problem,
               source = CASE WHEN new.pause IS NOT NULL THEN source END,
               retry_at = now() + new.pause::int * interval '1 second',
               failures = failures + (new.digest IS NULL)::int
           FROM (VALUES %s) AS new (post_id, position, digest, problem, pause)
           WHERE (image.post_id, image.position) = (new.post_id, new.position)""",
        rows,
    )
    cursor.execute(
        """DELETE FROM image_parts AS upload WHERE post_id = ANY(%s) AND (
               EXISTS (SELECT FROM posts WHERE id = upload.post_id AND version = %s)
               OR EXISTS (SELECT FROM post_images WHERE post_id = upload.post_id
                          AND reference = %s || upload.digest AND source IS NULL))""",
        (list(ids), DELETED, UPLOAD),
    )


def outcomes_of(cursor: Cursor, ids: list[str]) -> dict[str, list[tuple[ImageOutcome, bool]]]:
    """Each with whether it is a video."""
    cursor.execute(
        """SELECT post_id, digest, problem, is_video FROM post_images
           WHERE post_id = ANY(%s) ORDER BY post_id, position""",
        (ids,),
    )
    rows = cursor.fetchall()
    stored = image_analyses.analyses(cursor, {digest for _, digest, *_ in rows if digest})
    outcomes = defaultdict(list)
    for post_id, digest, problem, is_video in rows:
        outcomes[post_id].append((stored.get(digest) or problem or PENDING, is_video))
    return outcomes


class StoredImages:
    """The resolver's archive."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def analysis(self, digest: str) -> ImageAnalysis | None:
        with self._database.transaction() as cursor:
            return image_analyses.analyses(cursor, [digest], with_thumbnails=True).get(digest)

    def upload(self, digest: str) -> bytes | None:
        """One post's parts, joined, if they have that digest."""
        with self._database.transaction() as cursor:
            cursor.execute(
                """SELECT whole FROM (
                       SELECT string_agg(data, '' ORDER BY part) AS whole FROM image_parts
                       WHERE digest = %(digest)s GROUP BY post_id) AS upload
                   WHERE encode(sha256(whole), 'hex') = %(digest)s LIMIT 1""",
                {"digest": digest},
            )
            row = cursor.fetchone()
        return bytes(row[0]) if row else None
