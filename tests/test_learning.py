"""From moderators' decisions to a new live model, and back."""

import json
import random

import pytest

from tests.command import rumorwatch
from tests.samples import FILLER, ORDINARY, RUMOR, events, json_lines, stored, write_records
from training.datasets import read_data_sets
from training.default.recipe import Recipe
from workers import calibration, releases
from workers.errors import RefusedError
from workers.moderation import Decision, rule
from workers.scoring.bundle import SHIPPED
from workers.scoring.evidence import Evidence
from workers.scoring.scorer import Scorer
from workers.settings import Settings
from workers.sweeping import rescore_history

# A new kind of rumor, which the shipped model has no reason to suspect.
NEW_CLAIM = "云栖绿萝节免费领票"


def feed(count, seed=0):
    dice = random.Random(seed)
    for number in range(count):
        text = "".join(dice.sample(FILLER.split(), 9))
        is_rumor = number % 2
        yield {
            "id": f"p{number}",
            "text": text + NEW_CLAIM * is_rumor,
            "created_at": 1.7e9 + 864 * number,
        }


def test_decisions_teach_a_model_that_is_shadowed_compared_promoted_and_rolled_back(
    pipeline, alerts, tmp_path
):
    pipeline.take_events(events(*feed(80)))
    for post in feed(80):
        rule(
            pipeline,
            "ana",
            Decision(post["id"], "rumor" if NEW_CLAIM in post["text"] else "not-rumor"),
        )
    assert "40 rumors and 40 non-rumors" in rumorwatch("labels", tmp_path / "labels").stderr
    card = Recipe(Settings(), tmp_path / "new").continue_from(
        SHIPPED, read_data_sets([tmp_path / "labels"])
    )
    old = pipeline.live_scorer().card.name
    assert Scorer(tmp_path / "new").score(Evidence("p", RUMOR)).decision == "alert"

    rumorwatch("models", "shadow", tmp_path / "new")
    assert [own.model for own in pipeline.take_events(events({"id": "a", "text": ORDINARY}))] == [
        old
    ]
    comparison = json.loads(rumorwatch("models", "compare").stdout)
    before, after = (comparison["held_out_labels"][name] for name in (old, card.name))
    assert 5 < after["posts"] < 30
    assert after["accuracy"] > max(0.85, before["accuracy"])
    assert comparison["live_to_shadow_decisions"] == {"pass -> pass": 1}

    rumorwatch("models", "promote", card.name)
    assert [own.model for own in pipeline.take_events(events({"id": "b", "text": ORDINARY}))] == [
        card.name
    ]
    assert [(own["name"], own["role"]) for own in json_lines(rumorwatch("models").stdout)] == [
        (old, "idle"),
        (card.name, "live"),
    ]
    sent = len(alerts())
    assert "81 scored again" in rumorwatch("rescore").stderr
    assert {verdict["model"] for verdict in stored(pipeline).values()} == {card.name}
    assert (stored(pipeline)["p1"]["ruling"]["label"], len(alerts())) == ("rumor", sent)

    assert releases.roll_back(pipeline, "ana") == old == pipeline.live_scorer().card.name
    with pytest.raises(RefusedError, match="none to go back to"):
        releases.roll_back(pipeline, "ana")


def test_calibrating_gives_the_alerts_asked_for_and_rescoring_raises_none_unasked(
    pipeline, alerts, tmp_path
):
    with pytest.raises(RefusedError, match="needs 200"):
        calibration.thresholds_from_store(pipeline, None)
    dice = random.Random(1)
    posts = [
        own | {"text": "".join(chr(0x4E00 + dice.randrange(900)) for _ in range(12))}
        for own in feed(301)
    ]
    pipeline.take_events(events(*posts))
    sent = len(alerts())

    def alerting():
        list(rescore_history(pipeline, may_alert=False))
        return sum(verdict["decision"] == "alert" for verdict in stored(pipeline).values())

    rumorwatch("calibrate", "--alerts-per-day", 10)
    assert 26 <= alerting() <= 30  # The feed is three days long.
    assert len(alerts()) == sent
    labelled = write_records(
        tmp_path / "ours.jsonl", [own | {"label": "non-rumor"} for own in posts]
    )
    thresholds = json.loads(rumorwatch("calibrate", "--data", labelled).stdout)
    assert 1 <= alerting() <= 3
    assert calibration.thresholds_from_store(pipeline, None).model_dump() == thresholds
