"""The queue's one row for a story, and ruling on, splitting and merging stories."""

import pytest

from rumorwatch_workers.domain.errors import RefusedError
from rumorwatch_workers.domain.feed_filter import FeedFilter, LogFilter
from rumorwatch_workers.domain.period import Period
from rumorwatch_workers.domain.roles import OWNER
from rumorwatch_workers.domain.watchlist import WatchlistRequest
from rumorwatch_workers.moderation.bank_editor import Draft
from tests.signals import queued, rule, send
from tests.stories import BANK_RUN, BRIDGE, DENIAL, copies, grouped, story_of, tell, ticks


@pytest.fixture
def story(application):
    """A watch sends all of its posts to the queue."""
    watch = WatchlistRequest(action="watch", kind="phrase", value="青禾农商银行", reason="a test")
    application.watchlist.add(OWNER, watch)
    tell(application, *copies("a", BANK_RUN[0], 3), *copies("b", BANK_RUN[1], 2))
    tell(application, *copies("no", DENIAL, 1))
    return story_of(application, "a0")


def ruled(query):
    return {post for (post,) in query("SELECT post_id FROM standings WHERE ruling IS NOT NULL")}


def test_story_is_one_item_to_list_claim_skip_and_report(application, story):
    queue = application.review_queue
    (item,), length = queue.top("ana", 9)
    assert (item["story"], item["size"], length) == (story, 6, 1)
    assert len(application.feed.page(FeedFilter(cluster=item["cluster"]), 9)["rows"]) == 6
    assert application.period_reports.on(Period.of(None, None, None)).stories[0]["posts"] == 6
    queue.claim("ana", "a0")
    assert queue.claim_next("ben") is None
    for attempt in (
        lambda: queue.claim("ben", "b0"),
        lambda: rule(application, "b0", who="ben"),
        lambda: application.story_editor.split("ben", story, ticks(application, story, DENIAL)),
    ):
        with pytest.raises(RefusedError, match="ana has claimed"):
            attempt()
    queue.skip("ana", "b1")
    assert queue.claim_next("ana") is None
    assert queue.claim_next("ben")


def test_ruling_covers_true_copies_and_only_the_ticked_retellings(application, story, query):
    tellings = application.stories.view(story).tellings
    assert [(len(one.wording.stamps), one.is_main) for one in tellings] == [
        (3, True),
        (2, False),
        (1, False),
    ]
    assert tellings[2].stance == "denies"
    rule(application, "a0", covers_cluster=True)
    assert (ruled(query), len(queued(application))) == ({"a0", "a1", "a2"}, 1)
    application.rulings.undo("ana")

    ticked = ticks(application, story, BANK_RUN[0], BANK_RUN[1])
    send(application, {"id": "a0", "text": f"{BANK_RUN[0]}？", "edited_at": "2030-01-01T00:00Z"})
    tell(application, *copies("late", BANK_RUN[1], 1))
    application.story_editor.rule("ana", story, ticked, "rumor", banks=True)
    assert ruled(query) == {"a1", "a2", "b0", "b1"}
    tell(application, *copies("c", BANK_RUN[2], 1))
    assert application.feed.verdict("c0").match.by == "meaning"
    assert application.stories.top("growth", 9)[0].ruling == "rumor"


def test_split_is_logged_and_later_posts_do_not_undo_it(application, story):
    editor = application.story_editor
    with pytest.raises(RefusedError, match="nothing would be left"):
        editor.split("ana", story, ticks(application, story, *BANK_RUN[:2], DENIAL))
    new = editor.split("ana", story, ticks(application, story, BANK_RUN[0]))
    tell(application, *copies("c", BANK_RUN[2], 1), *copies("d", BANK_RUN[0], 1))
    assert [story_of(application, post) for post in ("a0", "d0", "b0")] == [new, new, story]
    assert story_of(application, "c0") in (new, story)
    assert len(queued(application)) == 2
    act = application.feed.log(LogFilter(post_id="a2"), 9)["acts"][0]
    assert (act["action"], act["details"]) == ("split", {"posts": 3, "story": story, "into": new})


def test_merged_story_keeps_its_claim_and_its_old_number_still_leads_to_it(application, story):
    tell(application, *copies("x", BRIDGE[0], 2))
    other, editor = story_of(application, "x0"), application.story_editor
    editor.bank_claim("ana", other, Draft("The Marlow Street bridge has collapsed"))
    assert editor.merge("ana", [other, story]) == story
    assert [len(posts) for posts in grouped(application)] == [8]
    merged = application.stories.view(other).story
    assert (merged.id, merged.claim) == (story, "The Marlow Street bridge has collapsed")
    with pytest.raises(RefusedError, match="at least two"):
        editor.merge("ana", [other, story])


def test_undo_takes_back_a_merge_a_split_and_a_ruling_in_turn(application, story, query):
    def claims():
        return {listed.id: listed.claim for listed in application.stories.top("size", 9)}

    tell(application, *copies("x", BRIDGE[0], 2))
    other, editor = story_of(application, "x0"), application.story_editor
    editor.bank_claim("ana", other, Draft("The Marlow Street bridge has collapsed"))
    rule(application, "no0", "not-rumor")
    at_first = grouped(application), claims()
    new = editor.split("ana", story, ticks(application, story, BANK_RUN[1]))
    when_split = grouped(application), claims()
    editor.merge("ana", [story, other, new])

    assert application.rulings.undo("ana").action == "merge"
    assert (grouped(application), claims()) == when_split
    assert application.rulings.undo("ana") == ("b0", "split", story)
    assert (grouped(application), claims(), ruled(query)) == (*at_first, {"no0"})
    application.rulings.undo("ana")
    assert (ruled(query), application.rulings.last_action("ana")) == (set(), None)
    tell(application, *copies("y", BRIDGE[1], 1))
    assert story_of(application, "y0") == other


def test_undo_leaves_what_a_colleague_has_moved_since_or_holds(application, story):
    tell(application, *copies("x", BRIDGE[0], 2))
    other, editor = story_of(application, "x0"), application.story_editor
    new = editor.split("ana", story, ticks(application, story, BANK_RUN[1]))
    application.review_queue.claim("ben", "b0")
    with pytest.raises(RefusedError, match="ben has claimed"):
        application.rulings.undo("ana")
    editor.merge("ben", [other, new])
    assert application.rulings.undo("ana").story is None
    assert (story_of(application, "b0"), application.rulings.last_action("ana")) == (other, None)
