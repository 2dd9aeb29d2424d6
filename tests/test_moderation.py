from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from tests.samples import (
    IMAGES,
    ORDINARY,
    OTHER_RUMOR,
    RUMOR,
    data_uri,
    edit,
    events,
    finish_images,
    stored,
)
from workers.errors import RefusedError
from workers.moderation import Decision, rule, undo
from workers.store import queue, rulings


def labels(pipeline):
    return {id_: own["ruling"] and own["ruling"]["label"] for id_, own in stored(pipeline).items()}


def ask(pipeline, function, *arguments):
    with pipeline.database.transaction() as cursor:
        return function(cursor, *arguments)


def test_decision_outlives_new_evidence_but_not_an_edit(pipeline, alerts):
    photo = data_uri((IMAGES / "photo-stew.webp").read_bytes())
    pipeline.take_events(events(edit(RUMOR, 1) | {"images": [photo]}))
    rule(pipeline, "ana", Decision("p", "not-rumor"))
    finish_images(pipeline)
    pipeline.take_events(events({"id": "c", "post_id": "p", "text": "假的"}))
    pipeline.take_events(events(edit(RUMOR, 2) | {"images": [photo], "author": "renamed"}))
    verdict = stored(pipeline)["p"]
    assert (verdict["decision"], verdict["ruling"]["by"]) == ("pass", "ana")
    assert alerts()[-1]["reason"] == "a moderator ruled that it is not a rumor"

    other = data_uri((IMAGES / "notice-quake.webp").read_bytes())
    for record in (
        edit(RUMOR, 3) | {"images": [other]},
        edit(RUMOR + "啊", 4) | {"images": [photo]},
    ):
        pipeline.take_events(events(record))
        finish_images(pipeline)
        assert labels(pipeline) == {"p": None}
    assert alerts()[-1]["state"] == "reopened"


def test_decision_covers_its_cluster_but_not_debunkers_and_can_be_undone(pipeline, query):
    texts = {"a": RUMOR, "b": f"转{RUMOR}", "debunk": f"{RUMOR} 已辟谣", "other": OTHER_RUMOR}
    pipeline.take_events(events(*({"id": id_, "text": text} for id_, text in texts.items())))
    assert rule(pipeline, "ana", Decision("a", "rumor", covers_cluster=True, remembers=True)) == 2
    assert labels(pipeline) == {"a": "rumor", "b": "rumor", "debunk": None, "other": None}
    assert query("SELECT id, is_allowed FROM bank") == [("a", False)]
    (row,) = ask(pipeline, rulings.precision)
    assert (row["flagged"], row["rumors"], row["others"]) == ("alert", 1, 0)

    with pytest.raises(RefusedError, match="no decision"):
        undo(pipeline, "ben")
    assert undo(pipeline, "ana") == "a"
    assert (set(labels(pipeline).values()), query("SELECT FROM bank")) == ({None}, [])
    assert [action for (action,) in query("SELECT action FROM acts ORDER BY id")] == [
        *("rumor", "bank-add", "bank-remove", "undo")
    ]


@pytest.mark.parametrize(
    "statement", ["DELETE FROM acts", "UPDATE acts SET who = ''", "TRUNCATE acts"]
)
def test_log_cannot_be_changed(query, statement):
    with pytest.raises(psycopg2.Error, match="append-only"):
        query(statement)


def test_queue_has_a_row_for_each_cluster_and_a_spreading_one_comes_first(pipeline, query):
    pipeline.take_events(events({"id": "a", "text": RUMOR}, {"id": "b", "text": OTHER_RUMOR}))
    pipeline.take_events(events({"id": "fine", "text": ORDINARY}))
    first, second = ask(pipeline, queue.items, 10)
    assert first["score"] >= second["score"]
    pipeline.take_events(events(*({"id": n, "text": second["text"]} for n in range(30))))
    assert [(own["cluster"], own["size"]) for own in ask(pipeline, queue.items, 10)] == [
        (second["cluster"], 31),
        (first["cluster"], 1),
    ]
    query("UPDATE clusters SET heated_at = now() - interval '1 day'")
    assert ask(pipeline, queue.items, 10)[0]["cluster"] == first["cluster"]


def test_of_many_who_claim_at_once_one_gets_it_and_the_claim_lapses(pipeline, query):
    pipeline.take_events(events({"id": "p", "text": RUMOR}))
    with ThreadPoolExecutor(6) as people:
        got = list(people.map(lambda who: ask(pipeline, queue.claim_next, who), "abcdef"))
    assert sorted(map(str, got)) == ["None"] * 5 + ["p"]
    with pytest.raises(RefusedError, match="claimed"):
        rule(pipeline, "late", Decision("p", "rumor"))
    query("UPDATE claims SET until = now()")
    assert ask(pipeline, queue.claim_next, "late") == "p"
