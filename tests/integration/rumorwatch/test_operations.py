import json
import re
import ssl
import stat
import subprocess

import httpx
import jsonschema
import platformdirs
import trustme
import yaml

from ops import servers
from ops.servers import PROJECT, eventually, free_port, running
from rumorwatch.schemas import schemas
from rumorwatch_streams.intake.decoding import KafkaRecord, decode_events
from rumorwatch_workers.domain.roles import OWNER
from rumorwatch_workers.domain.topics import Topic
from rumorwatch_workers.domain.watchlist import WatchlistRequest
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.moderation.rulings import RulingRequest
from rumorwatch_workers.store.private import conda
from tests.command import COMMAND, rumorwatch
from tests.samples import ORDINARY, OTHER_RUMOR, RUMOR, demo_records, events, write_records


def test_backup_restores_into_another_home_and_never_over_data_unasked(tmp_path):
    first, second = ({"RUMORWATCH_HOME": str(tmp_path / name)} for name in "ab")
    posts, backup = (
        write_records(tmp_path / "posts.jsonl", [{"id": 1, "text": RUMOR}]),
        tmp_path / "backup",
    )
    rumorwatch("backfill", posts, env=first)
    rumorwatch("backup", backup, env=first)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    rumorwatch("restore", backup, env=second)
    assert "not empty" in rumorwatch("restore", backup, status=2, env=second).stderr
    backup.write_bytes(backup.read_bytes()[:-200])
    rumorwatch("restore", backup, "--replace", status=2, env=second)
    assert rumorwatch("export", env=second).stdout == rumorwatch("export", env=first).stdout != ""


def test_doctor_names_what_is_wrong_and_how_to_mend_it(database_url):
    lines = rumorwatch(
        "doctor", status=2, env={"RUMORWATCH_TRITON": f"127.0.0.1:{free_port()}"}
    ).stdout
    assert re.search(
        r"ok +model .*\nok +postgres .*\nok +kafka .*\nfailed +images .*RUMORWATCH_TRITON", lines
    )


def test_triton_is_reached_over_tls_only_with_its_authority(database_url, tmp_path):
    authority, certificate = trustme.CA(), tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(certificate)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with servers.triton(tmp_path / "log", {}, None, f"--certificate={certificate}") as (address, _):
        rumorwatch(
            "doctor",
            env={"RUMORWATCH_TRITON": address, "RUMORWATCH_TRITON_CA": str(tmp_path / "ca.pem")},
        )
        rumorwatch(
            "doctor", status=2, env={"RUMORWATCH_TRITON": address, "RUMORWATCH_TRITON_TLS": "true"}
        )


def test_worker_on_tls_reports_health_logs_no_post_and_serves_the_metrics_that_ops_reads(
    query, tmp_path
):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    front, port, log = free_port(), free_port(), tmp_path / "worker.log"
    env = {
        "RUMORWATCH_KAFKA": f"127.0.0.1:{front}",
        "RUMORWATCH_KAFKA_CA": str(tmp_path / "ca.pem"),
        "RUMORWATCH_HOME": str(tmp_path / "not/made/yet"),
        "RUMORWATCH_PARTITIONS": "1",
        "RUMORWATCH_LOG_FORMAT": "json",
    }
    with (
        servers.tansu(tmp_path / "broker.log", advertised=front) as (address, _),
        servers.proxy(front, address, context),
        running([*COMMAND, "worker", "--role=text", f"--port={port}"], log, env) as worker,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        rumorwatch(
            "publish", write_records(tmp_path / "p.jsonl", [{"id": 1, "text": RUMOR}]), env=env
        )
        eventually(lambda: query("SELECT FROM verdicts"))
        eventually(
            lambda: client.get("/readyz").status_code == client.get("/healthz").status_code == 200
        )
        eventually(
            lambda: 'rumorwatch_lag_messages{topic="posts"} 0.0' in client.get("/metrics").text
        )
        served = client.get("/metrics").text
    assert worker.returncode == 0
    assert all(json.loads(line)["level"] for line in log.read_text().splitlines())
    assert "自来水" not in log.read_text()

    monitoring = "".join(path.read_text() for path in (PROJECT / "ops/monitoring").iterdir())
    wanted = set(re.findall(r"rumorwatch_\w+", monitoring))
    assert len(wanted) > 8
    assert wanted <= set(re.findall(r"^\w+", served, re.MULTILINE))
    assert "rumorwatch_first_verdict_seconds_count 1.0" in served
    for kind in ("outbox_alerts", "outbox_webhook"):
        assert f'kind="{kind}"' in served


def test_compose_is_valid_pinned_checked_and_on_loopback(monkeypatch):
    prefix = platformdirs.user_cache_path("rumorwatch") / "docker-compose"
    if not (prefix / "bin/docker-compose").exists():
        conda.install(["docker-compose"], prefix)
    files = [
        f"--file={PROJECT / name}" for name in ("docker-compose.yml", "docker-compose.gpu.yml")
    ]
    command = [prefix / "bin/docker-compose", *files, "--env-file=/dev/null", "config"]
    monkeypatch.delenv("POSTGRES_PASSWORD", raising=False)
    assert b"POSTGRES_PASSWORD" in subprocess.run(command, capture_output=True).stderr
    monkeypatch.setenv("POSTGRES_PASSWORD", "for the test")
    services = yaml.safe_load(subprocess.check_output(command))["services"]
    assert services.keys() == {"kafka", "postgres", "triton", "worker", "console"}
    assert not {"ports", "container_name"} & services["worker"].keys()
    for service in services.values():
        assert (service["restart"], "healthcheck" in service) == ("unless-stopped", True)
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}
        recipe = (
            (PROJECT / service["build"]["dockerfile"]).read_text() if "build" in service else ""
        )
        assert re.search(r":\d+\.\d+", service.get("image", recipe))
        assert service.get("user") or "\nUSER rumorwatch" in recipe
    names = {name.lower() for name in services["worker"]["environment"] if name != "PGPASSWORD"}
    assert names - {f"rumorwatch_{name}" for name in Settings.model_fields} == {
        "rumorwatch_log_format"
    }


def test_published_schemas_are_current_and_fit_real_messages(new_application, query):
    published = {
        path.stem: json.loads(path.read_text()) for path in (PROJECT / "docs/schemas").iterdir()
    }
    assert published == schemas()
    with new_application(kafka="unused:1", alerts_per_minute=1) as application:
        watch = WatchlistRequest(action="watch", kind="phrase", value="beach", reason="a review")
        application.watchlist.add(OWNER, watch)
        application.ingest.take_events(
            events(*demo_records(), {"id": "p", "text": OTHER_RUMOR + ORDINARY})
        )
        application.ingest.take_events(
            *decode_events([KafkaRecord(Topic.POSTS, 0, 0, None, b"junk")])
        )
        application.rulings.rule("ana", RulingRequest("p", "rumor"))
    messages = query("SELECT topic, payload::json FROM outbox")
    assert {topic for topic, _ in messages} == published.keys() - {"posts", "comments", "reports"}
    messages += [
        ("comments" if "post_id" in record else "posts", record) for record in demo_records()
    ]
    checkers = {
        topic: jsonschema.Draft202012Validator(schema) for topic, schema in published.items()
    }
    for topic, message in messages:
        checkers[topic].validate(message)


def test_every_setting_is_in_the_manual():
    manual = (PROJECT / "docs/configuration.md").read_text()
    assert [n for n in Settings.model_fields if f"`RUMORWATCH_{n.upper()}`" not in manual] == []
