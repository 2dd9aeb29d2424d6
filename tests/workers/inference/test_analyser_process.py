"""The child process in which a worker analyses images."""

import logging
import multiprocessing
import os
import threading
from contextlib import closing

import pytest

from rumorwatch_workers.domain.errors import SetupError
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.images.resolver import ImageResolver
from rumorwatch_workers.inference.runtimes.threads import IMAGE_NICENESS
from tests.samples import NOTICE, data_uri


@pytest.fixture(autouse=True)
def _as_in_a_worker(monkeypatch):
    flag = threading.Event()
    flag.set()
    monkeypatch.setattr("rumorwatch_workers.inference.images.analysers.text_comes_first", flag)


def test_it_gives_way_to_text_survives_a_crash_and_ends_with_its_parent(caplog):
    others, broken = set(multiprocessing.active_children()), data_uri(b"no image")
    caplog.set_level(logging.INFO, "rumorwatch_workers")
    with closing(ImageResolver(Settings(), None)) as resolver:
        assert isinstance(resolver.resolve([broken], None)[broken], str)
        assert "Image models: msrd" in caplog.text
        (child,) = set(multiprocessing.active_children()) - others
        own = os.getpriority(os.PRIO_PROCESS, 0)
        assert os.getpriority(os.PRIO_PROCESS, child.pid) == min(own + IMAGE_NICENESS, 19)

        child.kill()
        assert resolver.resolve([NOTICE], None)[NOTICE].lines
    assert set(multiprocessing.active_children()) == others


def test_wrong_setting_is_named(tmp_path):
    with (
        closing(ImageResolver(Settings(ocr=str(tmp_path / "missing")), None)) as resolver,
        pytest.raises(SetupError, match="RUMORWATCH_OCR must be"),
    ):
        resolver.start()
