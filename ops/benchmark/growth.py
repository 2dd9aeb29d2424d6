"""Each command and page that reads the store, and the same with ten times as much in it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ops.benchmark.store import fill, page_times
from ops.benchmark.timing import (
    Figures,
    add_to_bank,
    command_seconds,
    sample_posts,
    vacuum,
)
from ops.made_up import events_of
from rumorwatch_workers.application import Application, open_application
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.moderation.rulings import RulingRequest
from rumorwatch_workers.store import stories, story_anchors, verdict_changes

POSTS, SCORED, POSTS_TO_A_RULING, POSTS_TO_A_CLAIM, POSTS_TO_A_STORY = 5000, 250, 100, 20, 4
COMMANDS = (
    *("export", "export --format csv", "stories", "authors list", "domains list"),
    *("alerts --idle 0", "bank list", "bank export", "watchlist list", "models list"),
    *("dead-letters list", "report", "labels {}/labels", "backup {}/backup"),
    "calibrate --dry-run --force",
)
PAGES = (
    *("/", "/?q=青禾市", "/?q=harbour", "/queue", "/post?id={post}", "/stories", "/log"),
    *("/story?id={story}", "/authors", "/author?source=weibo&id=0", "/bank", "/bank?q=vaccine"),
    *("/watchlist", "/report", "/models", "/dead-letters", "/metrics", "/api/verdicts"),
    *("/api/verdicts?changed_since=0", "/api/stories", "/api/offenders"),
)


def run(data: Path, scratch: Path, scale: float) -> Figures:
    sampled = enumerate(sample_posts(data / "weibo_2026", SCORED))
    posts = [post | {"author_id": at % 50, "created_at": None} for at, post in sampled]
    usual, ten_times = (
        _milliseconds(data, scratch / str(count), posts, count)
        for count in (round(POSTS * scale), round(10 * POSTS * scale))
    )
    for name, took in usual.items():
        yield {"of": name, "ms": took, "ms_at_ten_times": ten_times[name]}


def _milliseconds(data: Path, home: Path, posts: Sequence[Any], count: int) -> dict[str, float]:
    env = {"RUMORWATCH_HOME": str(home)}
    with open_application(Settings(home=home)) as application:
        claims = sample_posts(data / "claims_en", count // POSTS_TO_A_CLAIM, "claims")
        add_to_bank(home, claims)
        application.ingest.take_events(events_of(posts), source="weibo")
        fill(application.database, count // len(posts) - 1)
        story = _group_and_rule(application)
        took = {
            command: 1000 * command_seconds(*command.format(home).split(), env=env, may_reject=True)
            for command in COMMANDS
        }
        pages = {page: page.format(post=posts[0]["id"], story=story).__str__ for page in PAGES}
        return took | {row["page"]: row["median_ms"] for row in page_times(home, pages)}


def _group_and_rule(application: Application) -> int:
    """Copies have no words of their own to be grouped by. Returns a story's id."""
    with application.database.transaction() as cursor:
        cursor.execute("SELECT post_id FROM standings")
        ids = [post_id for (post_id,) in cursor]
        clusters = sorted(set(stories.follow_posts(cursor, ids)[1].values()))
        homes = {id_: clusters[at - at % POSTS_TO_A_STORY] for at, id_ in enumerate(clusters)}
        stories.place_each(cursor, homes)
        stories.summarize(cursor, set(homes.values()))
        story_anchors.advance(cursor, verdict_changes.last_position(cursor), "")
    vacuum(application.database)
    for at, post_id in enumerate(ids[::POSTS_TO_A_RULING]):
        application.rulings.rule("ana", RulingRequest(post_id, "rumor" if at % 2 else "not-rumor"))
    return clusters[0]
