"""The pictures of recent stories' posts."""

from typing import NamedTuple

from rumorwatch_workers.store.database import Cursor
from rumorwatch_workers.store.stories import WINDOW_START


class Shown(NamedTuple):
    """An image in a cluster's post. A video is represented by one of its frames."""

    digest: str
    cluster: int
    is_first: bool
    """Of its post's images."""
    perceptual_hash: bytes


def of_posts(cursor: Cursor, ids: list[str]) -> list[Shown]:
    """Of those that came within the window, the earliest first. Plain images are left out."""
    cursor.execute(
        f"""SELECT digest, cluster, post_images.position = 0, likeness
            FROM post_images JOIN story_posts USING (post_id) JOIN image_analyses USING (digest)
            WHERE post_id = ANY(%s::text[]) AND likeness IS NOT NULL AND seen_at > {WINDOW_START}
            ORDER BY seen_at, post_id, post_images.position""",
        (ids,),
    )
    return [Shown(digest, cluster, first, bytes(hash_)) for digest, cluster, first, hash_ in cursor]
