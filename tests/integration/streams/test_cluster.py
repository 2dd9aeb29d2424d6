"""A real broker, Faust, a real Triton server and Postgres, with the commands as processes."""

import json
import re
from contextlib import closing

import httpx
import numpy as np
import pytest
from kafka import KafkaProducer
from PIL import Image

from ops.servers import eventually, free_port, running
from rumorwatch_streams.kafka.broker import create_topics, tail, topic_name
from rumorwatch_workers.domain.image_references import ANYWHERE
from rumorwatch_workers.domain.topics import Topic
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.images.decode import decode
from rumorwatch_workers.inference.images.encoder import prepare
from rumorwatch_workers.inference.images.resolver import ImageResolver
from rumorwatch_workers.store import verdicts
from tests.command import COMMAND, rumorwatch
from tests.samples import (
    IMAGES,
    ORDINARY,
    RUMOR,
    data_uri,
    demo_records,
    encoded,
    json_lines,
    page,
    without_revision,
    write_records,
)
from tests.stories import BANK_RUN, GREETING, copies, grouped, story_of, ticks


def read_topic(kafka, topic, until):
    """Its messages, up to the first with which they satisfy the condition."""
    messages = []
    with closing(tail(kafka, topic, idle_seconds=120)) as payloads:
        for payload in payloads:
            messages.append(json.loads(payload))
            if until(messages):
                return messages
    pytest.fail(f"{topic} went quiet after {messages}")


def test_triton_gives_what_the_process_gives_and_forms_batches(triton, image_models):
    address, metrics = triton
    files = [path.read_bytes() for path in sorted(IMAGES.iterdir())] + [encoded(page([]))]
    with closing(ImageResolver(Settings(triton=address), "resnet50")) as resolver:
        *served, problem = resolver.resolve(map(data_uri, [*files, b"junk"]), None).values()
    for remote, local in zip(served, image_models.analyse(files), strict=True):
        assert remote.models == local.models
        assert [line.text for line in remote.lines] == [line.text for line in local.lines]
        assert np.allclose(remote.regions(), local.regions(), atol=0.05)
    assert "not an image" in problem

    counts = httpx.get(metrics, trust_env=False).text
    requests, executions = (
        int(re.search(rf'nv_inference_{name}{{model="image_analysis".*}} (\d+)', counts)[1])
        for name in ("count", "exec_count")
    )
    assert executions < requests


def test_vgg_gives_what_torchvision_gives_in_the_process_and_on_triton(vgg19, triton):
    import torch

    (folder, network), photo = vgg19, IMAGES / "photo-sunset.webp"
    with torch.no_grad():
        maps = network(torch.from_numpy(prepare(decode(photo.read_bytes())))[None])
    for settings in (Settings(vgg19=folder), Settings(triton=triton[0])):
        with closing(ImageResolver(settings, "vgg19")) as resolver:
            (analysis,) = resolver.resolve([str(photo)], ANYWHERE).values()
        assert (analysis.models.encoder, analysis.regions().shape) == ("vgg19", (49, 512))
        expected = maps[0].flatten(1).T.numpy()
        assert np.corrcoef(expected.ravel(), analysis.regions().ravel())[0, 1] > 0.99


def test_posts_images_and_late_comments_end_as_verdicts_and_an_alert(
    kafka, triton, database, query, tmp_path
):
    large = Image.fromarray(np.random.default_rng(0).integers(0, 256, (900, 900, 3), np.uint8))
    large.paste(page(["Sent in several parts"]))
    large.save(tmp_path / "large.png")
    assert (tmp_path / "large.png").stat().st_size > 2**20
    records = [
        *demo_records(),
        {"id": "large", "text": ORDINARY, "images": ["large.png", "no.png"]},
    ]
    posts = write_records(tmp_path / "posts.jsonl", [r for r in records if "post_id" not in r])
    late = write_records(tmp_path / "late.jsonl", [r for r in records if "post_id" in r])
    expected = without_revision(json_lines(rumorwatch("score", posts, late).stdout))
    assert "several parts" in expected["large"]["ocr_text"]

    def has_settled():
        final = without_revision(verdicts.current(database))
        return final.keys() == expected.keys() and all(
            final[id_][field] == pytest.approx(verdict[field], abs=0.01)
            for id_, verdict in expected.items()
            for field in ("score", "used", "comments_seen", "notes")
        )

    env = {"RUMORWATCH_TRITON": triton[0]}
    create_topics(kafka)
    with running([*COMMAND, "worker"], tmp_path / "worker.log", env) as worker:
        rumorwatch("publish", posts)
        read_topic(kafka, Topic.VERDICTS, lambda got: got[-1]["post_id"] == "fictional-02")
        rumorwatch("publish", late, late)
        eventually(has_settled)
        eventually(lambda: query("SELECT count(*) FROM outbox") == [(0,)])
    assert worker.returncode == 0

    alerts = {a["post_id"]: a for a in json_lines(rumorwatch("alerts", "--idle", 5).stdout)}
    assert alerts["fictional-02"]["text"] == RUMOR
    assert alerts["fictional-02"]["verdict"]["explanation"]["words"]
    clusters = dict(query("SELECT post_id, cluster FROM standings"))
    assert {clusters[id_] for id_, alert in alerts.items() if alert["state"] != "retracted"} >= {
        clusters[id_] for id_, verdict in expected.items() if verdict["decision"] == "alert"
    }
    assert read_topic(kafka, Topic.REVIEW, len)[0]["decision"] == "review"
    assert query("SELECT count(*) FROM image_parts") == [(0,)]


def test_bad_messages_are_dead_lettered_and_text_goes_on_while_triton_is_down(
    kafka, database, query, tmp_path
):
    def record(id_, **fields):
        return json.dumps({"id": id_, "text": ORDINARY, **fields}).encode()

    create_topics(kafka)
    sent = [
        (Topic.POSTS, record("first", images=[data_uri(encoded(page([])))])),
        (Topic.POSTS, b"\xff\xfe"),
        (Topic.POSTS, b'{"text": "no id"}'),
        (Topic.POSTS, record("key")),
        (Topic.POSTS, None),
        (Topic.COMMENTS, record("no post")),
        (Topic.IMAGES, b"{}"),
        (Topic.POSTS, record("last")),
    ]
    with closing(
        KafkaProducer(bootstrap_servers=kafka.kafka, enable_idempotence=False)
    ) as producer:
        for topic, value in sent:
            key = b"key" if value in (None, record("key")) else b"other"
            producer.send(topic_name(kafka, topic), value, key).get(30)

    env = {"RUMORWATCH_TRITON": f"127.0.0.1:{free_port()}"}
    with running([*COMMAND, "worker", "--role", "text"], tmp_path / "text.log", env):
        letters = read_topic(kafka, Topic.DEAD_LETTER, lambda got: len(got) == 3)
        eventually(lambda: [v.post_id for v in verdicts.current(database)] == ["first", "last"])
    assert sorted(letter["reason"] for letter in letters) == [
        "id: Field required",
        "not UTF-8 (byte 1)",
        "post_id: Field required",
    ]
    log = tmp_path / "all.log"
    with running([*COMMAND, "worker"], log, env) as worker:
        eventually(lambda: "Waiting for it to come back" in log.read_text())
        rumorwatch(
            "publish", write_records(tmp_path / "more.jsonl", [{"id": "more", "text": RUMOR}])
        )
        read_topic(kafka, Topic.ALERTS, len)
    assert worker.returncode == 0
    assert query("SELECT problem FROM post_images") == [(None,)]


def test_kill_in_the_middle_loses_nothing_and_repeats_nothing(kafka, query, tmp_path):
    posts = [{"id": n, "text": f"{ORDINARY}{chr(0x4E00 + n)}"} for n in range(1000)]
    rumorwatch("publish", write_records(tmp_path / "posts.jsonl", posts))

    def scored():
        return query("SELECT count(*) FROM verdicts")[0][0]

    command = [*COMMAND, "worker", "--role", "text"]
    with running(command, tmp_path / "killed.log") as worker:
        eventually(scored)
        worker.kill()
    assert scored() < len(posts)
    with running(command, tmp_path / "second.log"):
        eventually(lambda: scored() >= len(posts))
        read_topic(kafka, Topic.VERDICTS, lambda got: len({v["post_id"] for v in got}) == 1000)
    assert query("SELECT count(*), max(revision) FROM verdicts") == [(1000, 1)]


def test_story_grows_across_workers_trends_and_is_ruled_on_once(kafka, application, tmp_path):
    def trends():
        items, _ = application.review_queue.top("ana", 9)
        return [item["story"] for item in items for r in item["referrals"] if r["kind"] == "trend"]

    told = [*copies("a", BANK_RUN[0], 12), *copies("b", BANK_RUN[1], 12)]
    posts = write_records(tmp_path / "posts.jsonl", [*told, *copies("g", GREETING, 22)])
    command = [*COMMAND, "worker", "--role", "text"]
    with running(command, tmp_path / "one.log"), running(command, tmp_path / "other.log"):
        rumorwatch("publish", posts)
        eventually(lambda: [len(story) for story in grouped(application)] == [24, 22])
        story = story_of(application, "a0")
        assert eventually(trends) == [story]
        ticked = ticks(application, story, *BANK_RUN[:2])
        application.story_editor.rule("ana", story, ticked, "rumor", banks=True)
        rulings = read_topic(kafka, Topic.RULINGS, lambda got: len(got) == len(told))
    assert {ruling["post_id"] for ruling in rulings} == {post["id"] for post in told}
    assert trends() == []
