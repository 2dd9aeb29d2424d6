"""Grouping posts into stories, and letting fast ones into the queue."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from ops.drawn_media import photo
from rumorwatch_workers.domain.errors import ServiceDownError
from rumorwatch_workers.pipeline import story_grouping
from rumorwatch_workers.pipeline.story_grouping import StoryGrouping
from rumorwatch_workers.store import story_anchors
from tests.samples import ORDINARY, data_uri, encoded, events, finish_images
from tests.signals import decisions, queued, rule, send
from tests.stories import BANK_RUN, BRIDGE, GREETING, copies, grouped, story_of, tell, ticks

ANCHORED = "SELECT post_id FROM story_anchors WHERE representation IS NOT NULL ORDER BY 1"


def posts(**texts):
    return [{"id": name, "text": text} for name, text in texts.items()]


def ago(**time):
    return (datetime.now(UTC) - timedelta(**time)).isoformat()


def reasons(application):
    items, _ = application.review_queue.top("ana", 100)
    return [r["reason"] for item in items for r in item["referrals"] if r["kind"] == "trend"]


def test_retellings_form_one_story_whichever_worker_places_them(application, database):
    workers = [StoryGrouping(database) for _ in range(2)]
    for at, text in enumerate([*BANK_RUN, *BRIDGE, ORDINARY]):
        send(application, {"id": str(at), "text": text})
        workers[at % 2].catch_up()
    assert grouped(application) == [{"0", "1", "2"}, {"3", "4"}]


def test_workers_at_once_count_each_post_once(application, database, monkeypatch):
    monkeypatch.setattr(story_grouping, "POSTS_AT_A_TIME", 3)
    send(application, *(post for at in range(3) for post in copies("abc"[at], BANK_RUN[at], 5)))
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: StoryGrouping(database).catch_up(), range(3)))
    (story,) = application.stories.top("growth", 9)
    assert (story.size, story.authors, story.growth) == (15, 15, 15)


def test_same_event_in_another_place_is_another_story(application):
    elsewhere = "The Denver airport tunnel collapsed last night with a train in it"
    tell(application, *posts(a=BRIDGE[0], b=BRIDGE[1], c=elsewhere))
    assert grouped(application) == [{"a", "b"}]


def test_two_claims_about_one_town_are_two_stories(application):
    milk = "Officials in Larkmoor are secretly adding sedatives to school milk"
    tell(application, *posts(a=milk))
    tell(application, *posts(b="They say farms poisoned the Larkmoor reservoir, 40 dead"))
    assert grouped(application) == []


def test_failed_step_leaves_no_anchor_behind_in_memory(application, monkeypatch):
    def fail(*_):
        raise ServiceDownError("Postgres")

    send(application, *posts(a=BRIDGE[0]))
    with monkeypatch.context() as patch:
        patch.setattr(story_anchors, "advance", fail)
        with pytest.raises(ServiceDownError):
            application.story_grouping.step()
    tell(application, {"id": "a", "deleted": True}, *posts(b=BRIDGE[1]))
    assert len(application.story_grouping._index) == 1


def test_anchors_are_bounded_by_the_window_and_in_number(application, query, monkeypatch):
    monkeypatch.setattr(story_grouping, "TRIM_SECONDS", 0)
    tell(application, *posts(a=BRIDGE[0]))
    query("UPDATE story_posts SET seen_at = now() - interval '73 hours'")
    tell(application, *posts(b=BRIDGE[1]))
    assert (grouped(application), query(ANCHORED)) == ([], [("b",)])
    monkeypatch.setattr(story_grouping, "MOST_ANCHORS", 1)
    tell(application, *posts(c=BANK_RUN[0]))
    tell(application, *posts(d="好"))
    assert query(ANCHORED) == [("c",)]


def test_anchors_of_an_earlier_matcher_are_encoded_again(application, database, query, monkeypatch):
    monkeypatch.setattr(story_grouping, "POSTS_AT_A_TIME", 1)
    tell(application, *posts(a=BRIDGE[0], b=BANK_RUN[0]))
    query("UPDATE story_anchors SET encoder = 'earlier', representation = 'unreadable'")
    send(application, *posts(c=BRIDGE[1], d=BANK_RUN[1]))
    StoryGrouping(database).catch_up()
    assert grouped(application) == [{"a", "c"}, {"b", "d"}]


def show(application, post_id, text, *seeds):
    """Each post saves its photos in another quality, so no two files are the same."""
    files = (encoded(photo(seed), "JPEG", quality=ord(post_id) - 30) for seed in seeds)
    send(application, {"id": post_id, "text": text, "images": [*map(data_uri, files)]})
    application.story_grouping.catch_up()
    finish_images(application)


def test_picture_without_words_joins_the_story_that_has_it(application, database):
    show(application, "a", "", 1)
    show(application, "b", "天哪", 1)
    show(application, "c", "", 2, 1)
    tell(application)
    assert grouped(application) == [{"a", "b"}]
    show(application, "d", BRIDGE[0], 3, 1)
    StoryGrouping(database).catch_up()
    show(application, "e", "", 3)
    tell(application)
    assert grouped(application) == [{"a", "b", "d", "e"}]

    story = story_of(application, "d")
    application.story_editor.split("ana", story, ticks(application, story, "天哪"))
    show(application, "f", "", 1)
    tell(application)
    assert story_of(application, "b") != story


def test_picture_that_illustrates_two_stories_joins_neither_to_anything(application):
    for post_id, text in (("a", BRIDGE[0]), ("b", BANK_RUN[0]), ("c", ""), ("d", "")):
        show(application, post_id, text, 1)
    tell(application)
    assert grouped(application) == [{"c", "d"}]


def test_deleted_posts_leave_their_story_at_once_and_it_goes_on(application, query):
    tell(application, *copies("a", BANK_RUN[0], 1))
    tell(application, *copies("b", f"请转发 {BANK_RUN[0]}", 2))
    send(application, {"id": "a0", "deleted": True})
    assert query(ANCHORED) == []
    assert application.stories.top("size", 9)[0].text is None
    tell(application)
    tell(application, *posts(c=BANK_RUN[1]))
    assert grouped(application) == [{"b0", "b1", "c"}]
    tell(application, *({"id": name, "deleted": True} for name in ("b0", "b1", "c")))
    for table in ("stories", "story_posts", "story_clusters", "story_anchors"):
        assert query(f"SELECT * FROM {table}") == []


def test_edited_post_moves_to_the_story_that_it_now_tells(application):
    tell(application, *posts(a=BANK_RUN[0], b=BANK_RUN[1], c=BRIDGE[0]))
    tell(application, {"id": "b", "text": BRIDGE[1], "edited_at": ago()})
    assert grouped(application) == [{"b", "c"}]


def test_rumor_whose_copies_all_pass_enters_the_queue_once(application):
    spread = [
        post | {"created_at": ago(seconds=3000 - 25 * at)}
        for at, post in enumerate(copies("a", BANK_RUN[0], 120))
    ]
    tell(application, *spread[:19])
    assert queued(application) == []
    tell(application, *spread[19:40])
    tell(application, *spread[40:])
    assert set(decisions(application).values()) == {"pass"}
    assert reasons(application) == [
        "40 authors posted this story within an hour, and it makes a claim"
    ]
    rule(application, "a0", "not-rumor", covers_cluster=True)
    tell(application, *copies("b", BANK_RUN[0], 40))
    assert queued(application) == []


@pytest.mark.parametrize(
    "records",
    [
        copies("a", GREETING, 25),
        copies("a", "Retweet and follow to win one of three new headphones, drawn on Sunday!", 25),
        copies("a", BANK_RUN[0], 25, author_id="one"),
        [p | {"created_at": ago(hours=at)} for at, p in enumerate(copies("a", BANK_RUN[0], 25))],
    ],
    ids=["greeting", "lottery", "one author", "slow"],
)
def test_these_are_no_trend(application, records):
    tell(application, *records)
    assert (len(grouped(application)[0]), reasons(application)) == (25, [])


def test_story_that_makes_no_claim_enters_when_its_comments_doubt_it(application):
    tell(application, *copies("a", "大家快看看这个吧", 20))
    assert reasons(application) == []
    doubts = [
        "真的假的？",
        "这是谣言，别传了",
        "假的，早就辟谣了",
        "有官方消息吗？求证",
        "造谣",
        "不是真的",
    ]
    tell(application, *({"id": text, "post_id": "a3", "text": text} for text in doubts))
    assert reasons(application) == [
        "20 authors posted this story within an hour, and people doubt it"
    ]


def test_trend_comes_back_when_the_post_that_stood_for_it_is_deleted(application):
    tell(application, *copies("a", BANK_RUN[0], 22))
    (standing,) = queued(application)
    tell(application, {"id": standing, "deleted": True})
    assert len(reasons(application)) == 1


def test_cap_holds_a_trend_back_until_the_hour_has_room(new_application, query):
    with new_application(trends_per_hour=1, trend_authors=3) as application:
        tell(application, *copies("a", BANK_RUN[0], 3), *copies("b", BRIDGE[0], 3))
        assert len(reasons(application)) == 1
        query("UPDATE referrals SET at = at - interval '61 minutes'")
        tell(application)
        assert len(reasons(application)) == 2


def test_backfill_groups_history_and_starts_no_trend(application):
    history = copies("a", BANK_RUN[0], 25, created_at="2020-05-01T08:00:00Z")
    with application.story_grouping.alongside():
        application.ingest.take_history(events(*history), False, None, "file")
    tell(application)
    (story,) = application.stories.top("growth", 9)
    assert (story.size, story.growth, reasons(application)) == (25, 0, [])
