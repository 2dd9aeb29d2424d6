"""Makes an OCR set of screenshots from held-out posts: 14 to 34 px text, JPEG quality 30 to 80.

They are drawn by Pillow's own text layout, not by the generator that the engine is trained on.
"""

import json
import random
import textwrap
from pathlib import Path
from typing import Annotated, Any

import opencc
import typer
from PIL import Image, ImageDraw, ImageFont

from rumorwatch_training.data.datasets import read_data_sets
from rumorwatch_training.ocr.corpus import plain
from rumorwatch_training.ocr.typefaces import MAINLAND_FACE, TAIWAN_FACE, Typeface

FONTS = (
    *("NotoSansCJK-Regular.ttc", "NotoSansCJK-Medium.ttc", "NotoSerifCJK-Regular.ttc"),
    *("wqy-microhei.ttc", "wqy-zenhei.ttc", "LXGWWenKai-Regular.ttf"),
)
THEMES = (("#111", "white"), ("#333", "#f2f2f2"), ("#111", "#95ec69"), ("#ddd", "#191919"))


def main(
    data: Annotated[list[Path], typer.Option()],
    out: Annotated[Path, typer.Option()],
    fonts: Path = Path("/usr/share/fonts"),
    part: str = "test",
    count: int = 100,
    turn: Annotated[int, typer.Option(help="Quarter turns anticlockwise.")] = 0,
    vertical: Annotated[bool, typer.Option(help="Chinese in columns, from the right.")] = False,
    traditional: Annotated[bool, typer.Option(help="In Taiwan's characters.")] = False,
) -> None:
    rng = random.Random(0)
    region = TAIWAN_FACE if traditional else MAINLAND_FACE
    faces = [Typeface(next(fonts.rglob(name)), region) for name in FONTS]
    convert = opencc.OpenCC("s2tw").convert if traditional else str
    texts = [plain(item.post.text) for item in read_data_sets(data) if item.part == part]
    out.mkdir(parents=True, exist_ok=True)
    with (out / "labels.jsonl").open("w", encoding="utf-8") as labels:
        for number, text in enumerate(rng.sample(texts, count)):
            face, size = rng.choice(faces), rng.randint(14, 34)
            text = "".join(
                c for c in convert(text) if ord(c) in face.characters and c.isprintable()
            )
            draw = _columns if vertical else _screenshot
            image, lines = draw(text, face.at(size), size * rng.randint(16, 30), rng)
            for _ in range(turn):
                for line in lines:
                    line["quad"] = [(y, image.width - x) for x, y in line["quad"]]
                image = image.transpose(Image.Transpose.ROTATE_90)
            image.save(out / f"{number}.jpg", quality=rng.randint(30, 80))
            print(json.dumps({"image": f"{number}.jpg", "lines": lines}), file=labels)


def _screenshot(
    text: str, font: ImageFont.FreeTypeFont, width: int, rng: random.Random
) -> tuple[Image.Image, list[dict[str, Any]]]:
    rows = [""]
    for character in text:
        if font.getlength(rows[-1] + character) > width:
            rows.append("")
        rows[-1] += character
    (ink, paper), leading = rng.choice(THEMES), round(font.size * rng.uniform(1.3, 1.7))
    image = Image.new("RGB", (width + 40, leading * len(rows) + 40), paper)
    pen, lines = ImageDraw.Draw(image), []
    for number, row in enumerate(filter(None, map(str.strip, rows))):
        pen.text((20, 20 + number * leading), row, ink, font)
        left, top, right, bottom = pen.textbbox((20, 20 + number * leading), row, font)
        quad = [(left, top), (right, top), (right, bottom), (left, bottom)]
        lines.append({"quad": quad, "text": row})
    return image, lines


def _columns(
    text: str, font: ImageFont.FreeTypeFont, height: int, rng: random.Random
) -> tuple[Image.Image, list[dict[str, Any]]]:
    text = "".join(character for character in text if not character.isascii())
    size, step = round(font.size), round(font.size * rng.uniform(1, 1.2))
    columns = textwrap.wrap(text, height // step)
    (ink, paper), leading = rng.choice(THEMES), round(size * rng.uniform(1.3, 1.7))
    image = Image.new("RGB", (leading * len(columns) + 40, height + 40), paper)
    pen, lines = ImageDraw.Draw(image), []
    for number, column in enumerate(columns):
        right = image.width - 20 - number * leading
        for row, character in enumerate(column):
            pen.text((right - size / 2, 20 + (row + 0.5) * step), character, ink, font, "mm")
        left, bottom = right - size, 20 + len(column) * step
        quad = [(left, 20), (right, 20), (right, bottom), (left, bottom)]
        lines.append({"quad": quad, "text": column})
    return image, lines


if __name__ == "__main__":
    typer.run(main)
