"""Fictional posts, and images drawn for the tests."""

import base64
import io
import json
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from rumorwatch.demo import FEED
from workers.readers.files import Reader, Rejections
from workers.readers.options import ReadOptions
from workers.records import parse_record

IMAGES = FEED.parent / "images"

RUMOR = (
    "紧急通知！青禾市自来水已被剧毒污染，已有三十多人死亡，"
    "医院封锁消息！千万不要喝水，赶紧转发给家人！"
)
ORDINARY = "周末做了番茄牛腩，炖了两个小时，汤汁拌饭太香了"
ENGLISH = "Thank you to the volunteers who cleared the beach this morning."


def events(*records):
    parsed = [event for record in records for event in parse_record(record)]
    assert not any(isinstance(event, Exception) for event in parsed), parsed
    return parsed


def demo_records():
    records = json_lines(FEED.read_text(encoding="utf-8"))
    for record in records:
        if "images" in record:
            record["images"] = [str(FEED.parent / image) for image in record["images"]]
    return records


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def write_records(path: Path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def page(lines, size=(640, 240), font_size=28, step=56, ink="black", paper="white", mode="RGB"):
    image = Image.new(mode, size, paper)
    font = ImageFont.load_default(font_size)
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((20, 20 + step * row), line, ink, font)
    return image


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def data_uri(content):
    return "data:image/png;base64," + base64.b64encode(content).decode()


def without_revision(verdicts):
    """By post id. How many revisions led to a final verdict depends on timing."""
    plain = [v if isinstance(v, dict) else json.loads(v.model_dump_json()) for v in verdicts]
    return {verdict["post_id"]: verdict | {"revision": None} for verdict in plain}


def read_file(folder, content, **options):
    """The events of a file with this content, and what was rejected."""
    path, faults = folder / "file", []
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    reader = Reader(ReadOptions(**options), Rejections(faults.append))
    return list(reader.events([path])), faults
