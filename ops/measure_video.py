"""The figures of docs/video.md: the time of a 30-second 720p clip beside that of an image.

python -m ops.measure_video FOLDER_OF_IMAGES [--clip FILE]

Without a clip, one is made: six of the images, panned across, under eight captions.
"""

import asyncio
import json
import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import typer
from PIL import Image

from ops import drawn_media
from ops.altered_pictures import sentence
from ops.benchmark.timing import images_in
from rumorwatch_workers.environment.settings import load_settings
from rumorwatch_workers.inference.images.analysers import open_analyser

SECONDS, RATE, SCENES, CAPTIONS, REPEATS = 30, 30, 6, 8, 3


def main(folder: Path, clip: Path | None = None, images: int = 50) -> None:
    rng = random.Random(0)
    paths = rng.sample(images_in(folder), images)
    video = clip.read_bytes() if clip else made_clip(paths, rng)
    asyncio.run(_compare([path.read_bytes() for path in paths], video))


def made_clip(paths: Sequence[Path], rng: random.Random) -> bytes:
    return drawn_media.clip(_frames(paths, rng), RATE, preset="veryfast", b="1500k")


def _frames(paths: Sequence[Path], rng: random.Random) -> Iterator[Image.Image]:
    count, captions = SECONDS * RATE, [sentence(rng, 6) for _ in range(CAPTIONS)]
    scenes = [Image.open(path).convert("RGB").resize((1600, 900)) for path in paths[:SCENES]]
    for number in range(count):
        scene, step = divmod(number, count // SCENES)
        view = scenes[scene].crop((2 * step, step, 2 * step + 1280, step + 720))
        yield drawn_media.subtitled(view, captions[number * CAPTIONS // count])


async def _compare(images: list[bytes], video: bytes) -> None:
    analyser = open_analyser(load_settings(), "resnet50")

    async def milliseconds_each(files: list[bytes]) -> int:
        await analyser.analyse(files[0])
        began = time.process_time()
        for file in files:
            await analyser.analyse(file)
        return round(1000 * (time.process_time() - began) / len(files))

    image_ms, clip_ms = await milliseconds_each(images), await milliseconds_each([video] * REPEATS)
    times = {
        "image_cpu_ms": image_ms,
        "clip_cpu_ms": clip_ms,
        "ratio": round(clip_ms / image_ms, 1),
    }
    print(json.dumps({"models": str(await analyser.names())} | times))
    await analyser.close()


if __name__ == "__main__":
    typer.run(main)
