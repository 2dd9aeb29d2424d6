"""The GPU's graphs and batches, run on the processor, beside the processor's own."""

import os
import sys
import threading
from functools import partial

import numpy as np
import pytest

from tests.samples import IMAGES, encoded, page
from workers.images.catalogue import load_image_models
from workers.network import IMAGE_NICENESS, has_cuda, image_threads
from workers.settings import Settings


@pytest.mark.parametrize("engine", ["msrd", "ppocr"])
def test_half_precision_batches_give_what_the_processor_gives(engine, ppocr_folder, monkeypatch):
    is_msrd = engine == "msrd"
    settings = Settings(ocr="msrd" if is_msrd else str(ppocr_folder))
    files = [encoded(page([f"Bus {number} is late", "Call 4021"])) for number in (17, 38)]
    files.insert(1, (IMAGES / "notice-quake.webp").read_bytes())
    if not has_cuda():
        monkeypatch.setattr("workers.runtimes.cuda.PROVIDER", "CPUExecutionProvider")

    def analysed(on_cuda):
        monkeypatch.setattr("workers.network.has_cuda", lambda: on_cuda)
        return load_image_models(settings, "resnet50" if is_msrd else None).analyse(files)

    for ours, theirs in zip(analysed(True), analysed(False), strict=True):
        assert len(ours.lines) >= 2
        assert [line.text for line in ours.lines][:2] == [line.text for line in theirs.lines][:2]
        if is_msrd:
            means = [own.regions().mean(axis=0, dtype=np.float32) for own in (ours, theirs)]
            assert np.corrcoef(means)[0, 1] > 0.99


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives each thread a priority")
def test_image_work_gives_way_only_where_text_comes_first(monkeypatch):
    def priorities():
        own = partial(os.getpriority, os.PRIO_PROCESS, 0)
        with image_threads(1, "image") as pool:
            return pool.submit(own).result(), own()

    monkeypatch.setattr("workers.network.text_comes_first", flag := threading.Event())
    usual, _ = priorities()
    flag.set()
    assert priorities() == (max(usual, IMAGE_NICENESS), usual)
