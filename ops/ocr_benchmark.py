"""The OCR engines beside RapidOCR at its defaults, in one run, an image at a time.

A folder with labels.jsonl is scored and timed. Any other folder's images are only timed.
"""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import rapidocr
import typer
from PIL import Image

from training.ocr.evaluate import LineReader, PageReader, measure, readers, stopwatch
from workers.images.analysis import Line
from workers.images.decode import decode

PEER = "RapidOCR"


def main(folders: list[Path], engine: list[str] = ["msrd"]) -> None:  # noqa: B006
    """Print one JSON line for each folder and engine."""
    engines = [(PEER, *_peer()), *map(readers, engine)]
    for folder in folders:
        peer: dict[str, Any] = {}
        for name, read_page, read_line in engines:
            if (folder / "labels.jsonl").exists():
                figures = measure(folder, read_page, read_line)
            else:
                figures = _time(folder, read_page)
            peer = peer or figures
            ratios = {
                f"{clock}times_faster": round(peer[key] / figures[key], 1)
                for clock, key in (("", "ms_per_image"), ("cpu_", "cpu_ms_per_image"))
            }
            print(json.dumps({"set": folder.name, "engine": name} | figures | ratios), flush=True)


def _peer() -> tuple[PageReader, LineReader]:
    # Two, since a call's options stay set for later calls.
    pages, crops = (rapidocr.RapidOCR(params={"Global.log_level": "critical"}) for _ in range(2))
    read_crop = partial(crops, use_det=False, use_cls=False)

    def read_page(encoded: bytes) -> Sequence[Line]:
        result = pages(decode(encoded)[..., ::-1].copy())
        if not getattr(result, "txts", None):
            return []
        return [
            Line(quad=box.round().astype(int).tolist(), text=text, confidence=score)
            for box, text, score in zip(result.boxes, result.txts, result.scores, strict=True)
        ]

    return read_page, lambda encoded: "".join(read_crop(decode(encoded)[..., ::-1].copy()).txts)


def _time(folder: Path, read_page: PageReader) -> dict[str, Any]:
    paths = sorted(
        path for path in folder.iterdir() if path.suffix in Image.registered_extensions()
    )
    times = stopwatch()
    characters = sum(len(line.text) for path in paths for line in read_page(path.read_bytes()))
    return {"images": len(paths), "characters_read": characters, **times(len(paths))}


if __name__ == "__main__":
    typer.run(main)
