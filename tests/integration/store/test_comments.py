from rumorwatch_workers.domain.evidence import RankedComment, sample_comments
from rumorwatch_workers.store.comments import LONGEST_UNINDEXED
from tests.samples import ORDINARY, events
from tests.signals import send


def test_thread_reads_the_same_while_it_is_short_once_it_is_long_and_after_it_shrinks(
    application, query
):
    thread = [
        {"id": f"c{at}", "post_id": "p", "text": f"第{at}楼", "created_at": 1.7e9 + at * 37 % 101}
        for at in range(100)
    ]
    send(application, {"id": "p", "text": ORDINARY})

    def assert_holds(comments, is_indexed):
        ranked = [*map(RankedComment.of, events(*comments))]
        assert application.feed.post("p").post.comments == sample_comments(ranked)
        by_time = [comment.id for comment in sorted(ranked, key=lambda item: item.created_at)]
        assert [row["id"] for row in application.feed.comments("p", 5, 20)] == by_time[5:25]
        assert query("SELECT DISTINCT is_indexed FROM comments") == [(is_indexed,)]

    sent = 0
    for size in 10, LONGEST_UNINDEXED, LONGEST_UNINDEXED + 1, 99:
        send(application, *thread[sent:size])
        assert_holds(thread[: (sent := size)], size > LONGEST_UNINDEXED)
    send(application, *(comment | {"deleted": True} for comment in thread[:90]))
    send(application, thread[99])
    assert_holds(thread[90:], True)
