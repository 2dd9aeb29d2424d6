"""An image host that is slow, or never answers, holds up nobody else."""

import asyncio
import socket
import threading
import time
from contextlib import ExitStack

import pytest

from ops.servers import eventually
from rumorwatch_workers.domain import limits
from rumorwatch_workers.inference.images import download, resolver
from tests.image_host import PICTURE, image_host
from tests.samples import ORDINARY, events, finish_images, stored


@pytest.fixture
def silent_host():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


def post(post_id, *images):
    return {"id": post_id, "text": ORDINARY, "images": list(images)}


def test_healthy_image_and_stopping_do_not_wait_for_a_silent_host(
    new_application, silent_host, query
):
    silent = [post(n, *(f"{silent_host}/{n}/{k}" for k in range(18))) for n in range(16)]
    with image_host() as host, new_application(allow_private_urls=True) as application:
        application.ingest.take_events(events(*silent))
        application.ingest.take_events(events(post("healthy", f"{host.url}/a")))
        began = time.monotonic()
        finish_images(application)
        assert "ocr" in stored(application)["healthy"]["used"]
    assert time.monotonic() - began < limits.DOWNLOAD_SECONDS
    assert query("SELECT count(*) FROM post_images WHERE retry_at > now()") == [(16 * 18,)]


def test_slow_image_and_a_timeout_are_committed_after_their_batch(
    new_application, silent_host, query, monkeypatch
):
    monkeypatch.setattr(resolver, "PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 3)
    with image_host() as host, new_application(allow_private_urls=True) as application:
        application.ingest.take_events(
            events(post("slow", f"{host.url}/late"), post("silent", silent_host))
        )
        finish_images(application)
        assert query("SELECT FROM post_images WHERE problem IS NOT NULL") == []
        eventually(lambda: "ocr" in stored(application)["slow"]["used"])
        eventually(lambda: "no download within 3 s" in stored(application)["silent"]["notes"][0])
    assert query("SELECT failures FROM post_images ORDER BY post_id") == [(1,), (0,)]


def test_wait_for_a_connection_is_not_part_of_the_deadline(new_application, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOADS_PER_HOST", 1)
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 2)
    with image_host() as host, new_application(allow_private_urls=True) as application:
        urls = [f"{host.url}/late/{number}" for number in range(5)]
        outcomes = application.live_images.resolve(urls, None)
    assert [outcome for outcome in outcomes.values() if isinstance(outcome, str)] == []


def test_history_waits_for_a_silent_host_once(new_application, silent_host, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 0.5)
    with new_application(allow_private_urls=True) as application:
        urls = [f"{silent_host}/{number}" for number in range(60)]
        problems = list(application.live_images.resolve(urls, None).values())
    assert problems.count("no download within 0.5 s") == limits.DOWNLOADS_PER_HOST
    assert problems.count("cannot download (its host does not answer)") == 54


def download_behind(urls, healthy):
    """Returns what `healthy` gave, and how many of those that were asked for first had ended."""

    async def run():
        downloader = download.Downloader(allow_private=True)
        earlier = [asyncio.create_task(downloader.get(url)) for url in urls]
        await asyncio.sleep(0.1)
        file, ended = await downloader.get(healthy), sum(task.done() for task in earlier)
        for task in earlier:
            task.cancel()
        await asyncio.gather(*earlier, return_exceptions=True)
        await downloader.close()
        return file, ended

    return asyncio.run(run())


def test_healthy_image_does_not_wait_for_more_silent_hosts_than_there_are_slots():
    with ExitStack() as exits, image_host() as host:
        listeners = [exits.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(50)]
        ports = [listener.getsockname()[1] for listener in listeners]
        silent = [f"http://127.0.0.1:{port}/{number}" for port in ports for number in range(8)]
        assert download_behind(silent, f"{host.url}/a") == (PICTURE, 0)


def test_healthy_image_does_not_wait_for_a_host_that_trickles(monkeypatch):
    monkeypatch.setattr(download, "DOWNLOADS", 1)
    with image_host() as trickling, image_host() as host:
        assert download_behind([f"{trickling.url}/slow"], f"{host.url}/a") == (PICTURE, 0)


def test_healthy_name_does_not_wait_for_a_silent_name_server(monkeypatch):
    def look_up(name, *arguments, original=socket.getaddrinfo, **options):
        if name != "healthy.test":
            has_ended.wait(30)
            raise socket.gaierror
        return original("127.0.0.1", *arguments, **options)

    has_ended = threading.Event()
    with image_host() as host:
        monkeypatch.setattr(socket, "getaddrinfo", look_up)
        silent = [f"http://silent-{number}.test/" for number in range(50)]
        result = download_behind(silent, f"http://healthy.test:{host.server_port}/a")
    has_ended.set()
    assert result == (PICTURE, 0)


def test_download_that_had_to_give_up_its_slot_starts_again_and_comes_whole(
    silent_host, monkeypatch
):
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 2)
    monkeypatch.setattr(download, "DOWNLOADS", 1)
    monkeypatch.setattr(download, "SILENT_SECONDS", 0.1)
    with image_host() as host:
        file, _ = download_behind([silent_host], f"{host.url}/halting")
    assert (file, host.requests.count("/halting")) == (PICTURE, 2)
