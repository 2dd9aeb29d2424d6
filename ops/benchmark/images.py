"""Posts with distinct images and comments, through everything, with the peer's own OCR weights."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from PIL import Image

from ops import servers
from ops.benchmark import peers
from ops.benchmark.timing import Figures, sample_posts, seconds
from ops.made_up import events_of
from training.ocr.evaluate import comparable
from workers.pipeline import open_pipeline
from workers.settings import Settings

POSTS = 150


def run(data: Path, scratch: Path, scale: float) -> Figures:
    files = sorted(data.glob("original_images/*"))
    files = [path for path in files if path.suffix in Image.registered_extensions()]
    warm_up, *files = random.Random(0).sample(files, min(len(files), round(POSTS * scale) + 1))
    first, *posts = (
        post | {"images": [str(path)]}
        for post, path in zip(
            sample_posts(data / "weibo19", POSTS), [warm_up, *files], strict=False
        )
    )

    def per_image(read: Callable[[Path], Any]) -> tuple[float, list[Any]]:
        read(warm_up)
        results: list[Any] = []
        return seconds(lambda: results.extend(map(read, files))) / len(files), results

    default, texts = per_image(peers.rapid_ocr())
    openvino, _ = per_image(peers.rapid_ocr(on_openvino=True))
    encoding, _ = per_image(peers.resnet50())
    bert = peers.bert_base()
    reading = seconds(lambda: [bert(p["text"] + t) for p, t in zip(posts, texts, strict=True)])
    rivals = {"rapidocr": default, "rapidocr_openvino": openvino}
    rivals["assembled"] = default + encoding + reading / len(files)
    yield {"posts": len(posts)} | {f"{name}_ms": 1000 * own for name, own in rivals.items()}

    def through_everything(name: str, **settings: Any) -> dict[str, Any]:
        with (
            open_pipeline(Settings(home=scratch / name, **settings)) as pipeline,
            closing(pipeline),
        ):
            pipeline.take_history(events_of([first]), may_alert=True)
            verdicts: list[Any] = []
            took = seconds(lambda: verdicts.extend(pipeline.take_history(events_of(posts), True)))
        read = {verdict.post_id: verdict.ocr_text for verdict in verdicts}
        agreement = _character_f1([read[post["id"]] for post in posts], texts)
        ratios = {f"times_{rival}": own * len(posts) / took for rival, own in rivals.items()}
        return {"product": name, "ms": 1000 * took / len(posts), "agreement": agreement} | ratios

    yield through_everything("ppocr", ocr=str(peers.PPOCR_FOLDER))
    yield through_everything("msrd", ocr="msrd")
    with servers.triton(scratch / "triton.log", {"RUMORWATCH_OCR": "msrd"}) as (address, _):
        yield through_everything("msrd on triton", triton=address)


def _character_f1(ours: Sequence[str], theirs: Sequence[str]) -> float:
    bags = [[Counter(comparable(text)) for text in pair] for pair in zip(ours, theirs, strict=True)]
    return 2 * sum((a & b).total() for a, b in bags) / sum(a.total() + b.total() for a, b in bags)
