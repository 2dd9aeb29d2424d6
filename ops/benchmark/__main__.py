"""python -m ops.benchmark DATA [--only images|text|stream|store]

DATA holds original_images, ocr_mtwi, socialnet_v2 and weibo19. Each figure is a line of JSON.
"""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from ops.benchmark import images, store, stream, text

PARTS = {"images": images.run, "text": text.run, "stream": stream.run, "store": store.run}


def main(
    data: Path,
    only: Annotated[list[str] | None, typer.Option()] = None,
    scale: Annotated[float, typer.Option(help="Multiplies the size of every input.")] = 1,
) -> None:
    for name in only or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            for figure in PARTS[name](data.resolve(), Path(scratch), scale):
                rounded = {k: round(v, 3) if isinstance(v, float) else v for k, v in figure.items()}
                print(json.dumps({"part": name} | rounded), flush=True)


typer.run(main)
