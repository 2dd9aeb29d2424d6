from rumorwatch_workers.domain.feed_filter import FeedFilter
from rumorwatch_workers.domain.text import folded
from rumorwatch_workers.store import feed
from tests.signals import send

PLAIN = ["今天停水，请储水！(5G) Water\u200b", "太好了❤\ufe0f谢谢", "换\n行 NEWS：（一）", "a,b"]
DISGUISED = ["停\u200b水通知", "自來水", "ＷＡＴＥＲ，５", "École ВОДА"]


def test_search_finds_what_folding_would_whether_or_not_the_post_has_a_copy(application, query):
    texts = {f"post-{at}": text for at, text in enumerate(PLAIN + DISGUISED)}
    send(application, *({"id": id_, "text": text} for id_, text in texts.items()))
    assert query("SELECT count(searchable) FROM standings") == [(len(DISGUISED),)]

    spans = {text[at : at + 3] for text in texts.values() for at in range(len(text))}
    for word in {word for span in spans for word in span.split() if folded(word)} | {"换行"}:
        found = application.feed.export(FeedFilter(word))
        assert {verdict.post_id for verdict, _ in found} == {
            id_ for id_, text in texts.items() if folded(word) in folded(text).replace("\n", "")
        }, word


def test_search_follows_edits_into_and_out_of_a_copy(application):
    for text, word in ("自來水", "自来水"), ("停电了", "停电"), ("颱風", "台风"):
        send(application, {"id": "p", "text": text})
        for asked in "自来水", "停电", "台风":
            assert len(application.feed.page(FeedFilter(asked), 9)["rows"]) == (asked == word)


def test_search_goes_past_the_newest_posts(application, monkeypatch):
    monkeypatch.setattr(feed, "NEWEST", 1)
    for id_, text in {"plain": "自来水停了", "copy": "自來水停了", "newest": "晚安"}.items():
        send(application, {"id": id_, "text": text, "author": "Ana"})
    rows = application.feed.page(FeedFilter("@ana 自来水"), 9)["rows"]
    assert [row["post_id"] for row in rows] == ["copy", "plain"]
