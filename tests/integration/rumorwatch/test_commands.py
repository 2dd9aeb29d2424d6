import csv
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from PIL import Image

from ops.servers import eventually, free_port, running
from tests.command import COMMAND, rumorwatch
from tests.samples import (
    ENGLISH,
    IMAGES,
    ORDINARY,
    RUMOR,
    demo_records,
    events,
    json_lines,
    without_revision,
    write_records,
)

CLAIM = "震惊！打针西瓜含有剧毒，吃了致癌，已有十八人中毒死亡，央视都曝光了！快转！"


def test_score_names_bad_lines_and_does_the_rest(tmp_path):
    path = write_records(
        tmp_path / "posts.jsonl",
        [
            {"id": "a", "text": ENGLISH, "images": ["none.png"]},
            {"text": "x"},
            {"id": "b", "text": RUMOR},
        ],
    )
    result = rumorwatch("score", path, status=1)
    assert f"{path}:2: id: Field required" in result.stderr
    first, second = json_lines(result.stdout)
    assert first["notes"] == [
        "image 0 is left out: cannot read the file (No such file or directory)"
    ]
    assert second["decision"] == "alert"


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["score", "missing.jsonl"], {}, "no such file"),
        (["score", "-", "--model", "nowhere"], {}, "not a usable model bundle"),
        (["worker"], {}, "RUMORWATCH_KAFKA"),
        (["ocr", "a.png"], {"RUMORWATCH_OCR": "tesseract"}, "msrd, ppocr or a folder"),
        (["export"], {"RUMORWATCH_PARTITIONS": "many"}, "RUMORWATCH_PARTITIONS"),
        (["export"], {"RUMORWATCH_DATABASE_URL": "host=/nowhere"}, "Postgres"),
    ],
)
def test_command_that_cannot_run_exits_2_with_the_cause(arguments, env, cause):
    assert cause in rumorwatch(*arguments, status=2, stdin="", env=env).stderr


def test_serving_imports_neither_torch_nor_telemetry():
    program = f"""
import sys, rumorwatch
rumorwatch.score([{{"id": "p", "images": [{str(IMAGES / "chat-salt.webp")!r}]}}])
assert "openvino" in sys.modules
assert not [name for name in ("torch", "sklearn", "openvino_telemetry") if sys.modules.get(name)]
"""
    assert subprocess.call([sys.executable, "-c", program]) == 0


def test_ocr_prints_lines_draws_boxes_and_names_a_broken_image(tmp_path):
    image = IMAGES / "notice-bridge.webp"
    result = rumorwatch("ocr", __file__, image, "--draw", tmp_path, status=1)
    assert f"{__file__}: not an image" in result.stderr
    (page,) = json_lines(result.stdout)
    assert (page["image"], page["engine"]) == (str(image), "msrd")
    assert page["text"].startswith("Planned bridge repairs\n")
    assert Image.open(page["picture"]).getpixel(tuple(page["lines"][0]["quad"][2])) == (255, 0, 0)


def test_backfill_then_export_gives_what_score_gives_and_no_alert(tmp_path):
    records = [*demo_records(), {"id": "=1+1", "text": ORDINARY}]
    path, env = write_records(tmp_path / "feed.jsonl", records), {"RUMORWATCH_HOME": str(tmp_path)}
    rumorwatch("backfill", path, env=env)
    exported = json_lines(rumorwatch("export", env=env).stdout)
    assert without_revision(exported) == without_revision(
        json_lines(rumorwatch("score", path).stdout)
    )
    assert rumorwatch("alerts", "--idle", 0, env=env).stdout == ""

    table = rumorwatch("export", "--format", "csv", env=env).stdout
    rows = list(csv.DictReader(io.StringIO(table.removeprefix("\ufeff"))))
    assert [row["post_id"] for row in rows[:2]] == ["'=1+1", "fictional-01"]
    assert len(rows) == len(exported)


def test_export_of_a_week_goes_by_when_posts_were_made(application):
    days = {"before": "2026-04-28", "within": "2026-05-04", "after": "2026-05-12"}
    posts = [{"id": id_, "text": ORDINARY, "created_at": day} for id_, day in days.items()]
    application.ingest.take_events(events(*posts, {"id": "undated", "text": ORDINARY}))
    week = rumorwatch("export", "--since", "2026-05-01", "--until", "2026-05-08").stdout
    assert [verdict["post_id"] for verdict in json_lines(week)] == ["within"]


def test_up_plays_the_demo_and_serves_the_api_behind_a_token(database_url, tmp_path):
    port, log = free_port(), tmp_path / "up.log"
    with (
        running([*COMMAND, "up", "--demo", f"--port={port}"], log) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        eventually(lambda: "HTTP API" in log.read_text() or process.poll())
        assert client.get("/healthz").status_code == 200
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert client.post("/api/events", json={}, headers=headers).status_code == 401
            assert client.get("/api/verdicts", headers=headers).status_code == 401
            assert client.get("/metrics", headers=headers).status_code == 401
        token = (Path(os.environ["RUMORWATCH_HOME"]) / "api-token").read_text()
        client.headers["Authorization"] = f"Bearer {token}"

        receipt = client.post("/api/events", json=[{"id": "a", "text": CLAIM}, {"id": "b"}]).json()
        assert receipt == {
            "accepted": 1,
            "rejected": [
                {"index": 1, "reason": "a post needs text or an image, a video or `repost_of`"}
            ],
        }
        assert client.post("/api/events", content=b"{").status_code == 400
        first = client.get("/api/verdicts", params={"limit": 1}).json()
        assert (first["verdicts"][0]["decision"], first["next"]) == ("alert", "a")
        assert 'rumorwatch_revisions_total{decision="alert"}' in client.get("/metrics").text
        eventually(lambda: "The feed has ended" in log.read_text() or process.poll())
    assert process.returncode == 0
    assert "FICTIONAL" in log.read_text()
    assert re.search(r"fictional-08 .* image\+ocr .*紧急通知", log.read_text())
    assert '"post_id":"a"' in rumorwatch("alerts", "--idle", 0).stdout
