"""From moderators' rulings to a new live model, and back."""

import json
import random
import shutil

import pytest
from safetensors.numpy import load_file, save_file

from ops.servers import eventually
from rumorwatch import train_extra
from rumorwatch_workers.domain.errors import RefusedError
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.model_card import Card
from rumorwatch_workers.inference.classifier.bundle import EMBEDDINGS
from rumorwatch_workers.inference.classifier.scorer import Scorer
from rumorwatch_workers.inference.weights import DEFAULT_CLASSIFIER
from rumorwatch_workers.moderation.learning import Learning, WorseModelError
from rumorwatch_workers.moderation.rulings import RulingRequest
from rumorwatch_workers.pipeline.rescoring import rescore_history
from rumorwatch_workers.registry import calibration
from tests.command import rumorwatch
from tests.integration.rumorwatch.conftest import client_of  # noqa: F401
from tests.samples import FILLER, ORDINARY, RUMOR, events, json_lines, stored, write_records

# A new kind of rumor, which the shipped model has no reason to suspect.
NEW_CLAIM = "，云栖绿萝节免费领票"


def feed(count, claim=NEW_CLAIM):
    """Every third post makes the claim."""
    rng = random.Random(0)
    for number in range(count):
        text = "".join(rng.sample(FILLER.split(), 9)) + claim * (number % 3 == 0)
        yield {"id": f"p{number}", "text": text, "created_at": 1.7e9 + 864 * number}


def rule_on(application, posts):
    for post in posts:
        label = "not-rumor" if int(post["id"][1:]) % 3 else "rumor"
        application.rulings.rule("ana", RulingRequest(post["id"], label))


def model_of_next_post(application, post_id):
    (verdict,) = application.ingest.take_events(events({"id": post_id, "text": ORDINARY}))
    return verdict.model


@pytest.fixture
def ruled_queue(application):
    """A feed of which moderators have ruled on the rumors, and on nothing else."""
    posts = list(feed(60, "。" + RUMOR))
    application.ingest.take_events(events(*posts))
    with application.database.transaction() as cursor:  # Each is a story of its own.
        cursor.execute("UPDATE standings SET cluster = 1000 + substr(post_id, 2)::int")
    rule_on(application, posts[::3])


REVERSED = {"direction": lambda row: -0.2 * row, "grams": lambda rows: rows * [[1], [-0.2]]}


def altered(folder, **changes):
    """A copy of the shipped model, with some of its tables changed."""
    shutil.copytree(DEFAULT_CLASSIFIER, folder)
    tables = load_file(folder / EMBEDDINGS)
    save_file(
        tables | {name: change(tables[name]) for name, change in changes.items()},
        folder / EMBEDDINGS,
    )
    Card.load(folder).model_copy(update={"name": folder.name}).save(folder)
    return str(folder)


def test_rulings_teach_a_model_that_is_shadowed_compared_promoted_and_rolled_back(
    application, alerts, tmp_path
):
    posts = list(feed(180))
    application.ingest.take_events(events(*posts))
    rule_on(application, posts[:120])
    assert "40 rumors and 80 non-rumors" in rumorwatch("labels", tmp_path / "labels").stderr
    unseen = json_lines((tmp_path / "labels" / "feed.jsonl").read_text(encoding="utf-8"))
    assert 30 < len(unseen) < 60
    assert min(int(post["id"][1:]) for post in unseen) >= 120
    old = application.models.live().card.name
    train_extra.retrain_bundle(
        application.settings, DEFAULT_CLASSIFIER, tmp_path / "labels", tmp_path / "new"
    )
    taught = Scorer(tmp_path / "new")
    new = taught.card.name
    assert taught.score(Evidence("p", RUMOR)).decision != "pass"

    application.releases.shadow("ana", application.releases.add(str(tmp_path / "new")))
    assert model_of_next_post(application, "a") == old
    comparison = json.loads(rumorwatch("models", "compare").stdout)
    before, after = (comparison["held_out_labels"][name] for name in (old, new))
    assert 10 < after["posts"] < 40
    assert after["auc"] > max(0.95, before["auc"])
    assert comparison["conclusion"] != "worse"
    assert comparison["live_to_shadow_decisions"] == {"pass -> pass": 1}

    rumorwatch("models", "promote", new)
    assert model_of_next_post(application, "b") == new
    listed = json_lines(rumorwatch("models").stdout)
    assert [(model["name"], model["role"]) for model in listed] == [(old, "idle"), (new, "live")]
    sent = len(alerts())
    assert "181 scored again" in rumorwatch("rescore").stderr
    assert {verdict["model"] for verdict in stored(application).values()} == {new}
    assert (stored(application)["p3"]["ruling"]["label"], len(alerts())) == ("rumor", sent)

    assert application.releases.roll_back("ana") == old == application.models.live().card.name
    with pytest.raises(RefusedError, match="none to go back to"):
        application.releases.roll_back("ana")


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (REVERSED, "its AUC is"),
        ({"scales": lambda scales: scales - [0, 9]}, "it flags 0 confirmed rumors"),
        ({"scales": lambda scales: scales + [0, 9]}, "it flags 100% of the feed"),  # noqa: RUF005
    ],
)
def test_clearly_worse_model_is_promoted_only_by_force(
    application, ruled_queue, tmp_path, changes, reason
):
    learning, live = Learning(application.releases), application.models.live().card.name
    name = application.releases.add(altered(tmp_path / "worse", **changes))
    with pytest.raises(WorseModelError, match=reason) as refusal:
        learning.promote("ana", name)
    assert application.models.live().card.name == live
    volume = refusal.value.comparison.at_equal_volume
    assert volume.newly_flagged.count == volume.newly_missed.count
    assert (volume.newly_missed.rumors > 10) == (reason == "its AUC is")
    learning.promote("ana", name, force=True)
    assert application.models.live().card.name == name


def test_models_page_retrains_compares_promotes_and_rolls_back(
    application,
    ruled_queue,
    client_of,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    admin, shipped = client_of("root"), application.models.live().card.name

    def run(task, **form):
        assert admin.post(f"/models/{task}", data=form).status_code == 303
        eventually(lambda: not Learning(application.releases).overview()["job"]["is_running"])
        return admin.get("/models").text

    assert client_of("ana").post("/models/retrain").status_code == 403
    worse = altered(tmp_path / "worse", **REVERSED)
    assert admin.post("/models/promote", data={"name": worse}).status_code == 409
    refused = run("promote", name=application.releases.add(worse))
    assert "it was not promoted" in refused
    assert "Promote it anyway" in refused
    assert RUMOR[:9] in refused

    assert "this needs 3 rumors" in run("retrain")  # They are all copies of one.
    others = list(feed(90))[60:]
    application.ingest.take_events(events(*others))
    rule_on(application, others)
    assert "Newly missed" in run("retrain")
    candidate = application.releases.overview()["shadow"]
    assert "The model was promoted" in run("promote", name=candidate)
    assert application.models.live().card.name == candidate != shipped
    run("promote", name="worse", force="true")
    twice = [admin.post("/models/rollback", data={"live": "worse"}).status_code for _ in range(2)]
    assert (twice, application.models.live().card.name) == ([303, 409], candidate)

    monkeypatch.setattr(train_extra, "find_spec", lambda _: None)
    assert "needs the train extra" in admin.get("/models").text
    assert "needs the train extra" in admin.post("/models/retrain").text
    Learning(application.releases).start_job("ben", "compare")
    assert "another job is running" in admin.post("/models/compare", data={"name": "worse"}).text


def test_calibrating_gives_the_volumes_that_it_prints_and_refuses_absurd_ones(
    application, alerts, tmp_path
):
    with pytest.raises(RefusedError, match="needs 200"):
        calibration.from_store(application.database, application.models.live(), None)
    rng = random.Random(1)
    posts = [
        record | {"text": "".join(chr(0x4E00 + rng.randrange(900)) for _ in range(12))}
        for record in feed(301)
    ]
    application.ingest.take_events(events(*posts))
    sent = len(alerts())

    def decided(decision):
        live = application.models.live().card.name
        list(rescore_history(application.database, application.committer, live, may_alert=False))
        return sum(verdict["decision"] == decision for verdict in stored(application).values())

    with pytest.raises(RefusedError, match=r"would flag 50% of your 100 .* at most 5"):
        calibration.from_store(application.database, application.models.live(), 10)
    forced = calibration.from_store(application.database, application.models.live(), 10, force=True)
    assert forced.alert_share + forced.review_share == pytest.approx(0.5, abs=0.01)

    assert "4 alerts and 16 reviews a day" in rumorwatch("calibrate", "--alerts-per-day", 4).stderr
    assert 11 <= decided("alert") <= 12  # The feed is three days long.
    assert 46 <= decided("review") <= 49
    assert len(alerts()) == sent
    labelled = [post | {"label": "non-rumor"} for post in posts]
    printed = rumorwatch("calibrate", "--data", write_records(tmp_path / "ours.jsonl", labelled))
    assert 1 <= decided("alert") <= 3
    from_store = calibration.from_store(application.database, application.models.live(), None)
    assert from_store.thresholds.model_dump() == json.loads(printed.stdout)
