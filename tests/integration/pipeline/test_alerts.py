import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch_workers.domain.errors import RefusedError
from rumorwatch_workers.moderation.rulings import RulingRequest
from tests.samples import ORDINARY, OTHER_RUMOR, RUMOR, UNCOVERED, edit, events


def states(messages):
    return [message["state"] for message in messages]


def copies(numbers):
    return events(*({"id": n, "text": f"{'转发快看注意'[n % 6]}{RUMOR}{n % 97}"} for n in numbers))


def test_alert_carries_enough_to_act_on(application, alerts):
    application.ingest.take_events(
        events({"id": "a/b?c", "text": RUMOR, "url": "https://example.org/1"})
    )
    (alert,) = alerts()
    assert (alert["text"], alert["url"]) == (RUMOR, "https://example.org/1")
    assert alert["link"] == "http://127.0.0.1:8470/post?id=a%2Fb%3Fc"
    assert alert["reason"] == f"the decision is alert, with a score of {alert['verdict']['score']}"


def test_one_alert_opens_is_retracted_reopens_and_then_does_not_flap(application, alerts, query):
    for minute in range(10):
        application.ingest.take_events(events(edit((RUMOR, ORDINARY)[minute % 2], minute)))
        application.maintenance.send_due_alerts()
    assert states(alerts()) == ["open", "retracted", "reopened"]
    query("UPDATE alerts SET retract_at = retract_at - interval '10 minutes'")
    application.maintenance.send_due_alerts()
    assert states(alerts())[3:] == ["retracted"]
    assert len({alert["alert_id"] for alert in alerts()}) == 1


def test_flood_of_1000_copies_through_three_workers_gives_at_most_four_alerts(
    application, alerts, query
):
    batches = [copies([n]) for n in range(12)] + [
        copies(range(n, n + 26)) for n in range(12, 1000, 26)
    ]
    with ThreadPoolExecutor(3) as workers:
        list(workers.map(application.ingest.take_events, batches))
    assert query("SELECT size FROM clusters") == [(1000,)]
    assert 3 <= len(alerts()) <= 4
    sizes = [alert["cluster_size"] for alert in alerts()]
    assert all(later >= 10 * earlier for earlier, later in pairwise(sizes))


def test_deleting_the_alerted_copy_retracts_it_and_hands_the_alert_on(application, alerts, query):
    application.ingest.take_events(copies(range(5)))
    application.ingest.delete([alerts()[0]["post_id"]])
    assert states(alerts()) == ["retracted", "open"]
    assert query(UNCOVERED) == []


def test_past_the_rate_cap_alerts_wait_and_one_summary_says_so(new_application, alerts, query):
    rng = random.Random(0)
    with new_application(alerts_per_minute=2) as application:
        for number in range(5):
            text = "".join(chr(0x4E00 + rng.randrange(3000)) for _ in range(30))
            application.ingest.take_events(events({"id": number, "text": text}))
            application.rulings.rule("ana", RulingRequest(str(number), "rumor"))
            application.maintenance.send_due_alerts()
        assert states(alerts()) == ["open", "open", "summary"]
        for _ in range(2):
            query("UPDATE alerts SET sent_at = sent_at - interval '1 minute'")
            application.maintenance.send_due_alerts()
    assert [alert["post_id"] for alert in alerts()] == ["0", "1", "", "2", "3", "4"]


@settings(max_examples=12)
@given(st.integers())
def test_whatever_happens_every_alerting_post_is_covered_and_nothing_else(
    application, query, alerts, seed
):
    rng = random.Random(seed)
    query(
        "TRUNCATE posts, verdicts, attention_maps, standings, clusters, removed_posts, alerts, "
        "outbox, rulings"
    )
    for minute in range(25):
        id_, act = str(rng.randrange(5)), rng.random()
        try:
            if act < 0.6:
                record = edit(rng.choice([RUMOR, RUMOR + "快", OTHER_RUMOR, ORDINARY]), minute, id_)
                application.ingest.take_events(events(record))
            elif act < 0.65:
                application.ingest.delete([id_])
            elif act < 0.9:
                application.rulings.rule(
                    "ana",
                    RulingRequest(id_, rng.choice(["rumor", "not-rumor"]), rng.random() < 0.5),
                )
            else:
                application.rulings.undo("ana")
        except RefusedError:
            continue
        assert query(UNCOVERED) == []
    query("UPDATE alerts SET retract_at = now() WHERE retract_at IS NOT NULL")
    application.maintenance.send_due_alerts()
    told = {alert["post_id"]: alert["state"] for alert in alerts()}
    alerting = {id_ for (id_,) in query("SELECT post_id FROM standings WHERE decision = 'alert'")}
    assert {id_ for id_, state in told.items() if state != "retracted"} <= alerting
    assert query(UNCOVERED) == []
    assert query("SELECT coalesce(sum(size), 0) FROM clusters") == query(
        "SELECT count(*) FROM standings"
    )
