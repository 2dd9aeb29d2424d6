"""python -m ops.benchmark DATA [--only PART]

DATA holds claims_en, original_images, ocr_mtwi, socialnet_v2, twitter15, weibo19 and weibo_2026,
and in `bundles` the work folder of ops.compare_methods. Each figure is a line of JSON.
"""

import json
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

PARTS = (
    *("images", "video", "device", "text", "bank", "methods"),
    *("stream", "memory", "store", "growth", "batches"),
)


def main(
    data: Path,
    only: Annotated[list[str] | None, typer.Option()] = None,
    scale: Annotated[float, typer.Option(help="Multiplies the size of every input.")] = 1,
) -> None:
    for name in only or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            for figure in import_module(f"ops.benchmark.{name}").run(
                data.resolve(), Path(scratch), scale
            ):
                rounded = {k: round(v, 3) if isinstance(v, float) else v for k, v in figure.items()}
                print(json.dumps({"part": name} | rounded), flush=True)


typer.run(main)
