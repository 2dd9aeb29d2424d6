"""python -m ops.benchmark DATA [--only images|device|text|methods|stream|store]

DATA holds original_images, ocr_mtwi, socialnet_v2, twitter15 and weibo19, and in `bundles` the work
folder of ops.compare_methods. Each figure is a line of JSON.
"""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from ops.benchmark import device, images, methods, store, stream, text

PARTS = {
    part.__name__.rpartition(".")[2]: part.run
    for part in (images, device, text, methods, stream, store)
}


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
