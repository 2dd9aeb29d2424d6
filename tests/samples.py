"""Fictional posts, and images drawn for the tests."""

import base64
import io
import json
import random
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from rumorwatch.demo import FEED
from rumorwatch_streams.intake.records import Intake
from rumorwatch_streams.intake.redelivery import DeadLetters
from rumorwatch_streams.outbox.relay import analyse_once
from rumorwatch_workers.domain.events import parse_record
from rumorwatch_workers.readers.files import Reader, Rejections
from rumorwatch_workers.readers.options import ReadOptions
from rumorwatch_workers.store import verdicts

IMAGES = FEED.parent / "images"
UNCOVERED = """SELECT post_id FROM standings WHERE decision = 'alert' AND may_alert
               AND cluster NOT IN (SELECT cluster FROM alerts
                   WHERE state IN ('open', 'reopened'))"""

RUMOR = (
    "紧急通知！青禾市自来水已被剧毒污染，已有三十多人死亡，"
    "医院封锁消息！千万不要喝水，赶紧转发给家人！"
)
OTHER_RUMOR = (
    "紧急扩散！一百多个外地人已进入云栖县专门偷小孩挖器官，已丢失二十多个孩子！"
    "警方封锁消息，为了孩子请转发！"
)
ORDINARY = "周末做了番茄牛腩，炖了两个小时，汤汁拌饭太香了"
ENGLISH = "Thank you to the volunteers who cleared the beach this morning."


def events(*records):
    parsed = [event for record in records for event in parse_record(record)]
    assert not any(isinstance(event, Exception) for event in parsed), parsed
    return parsed


CUES = {"rumor": "震惊 快转 剧毒 内幕", "non-rumor": "晴天 散步 读书 晚餐"}
FILLER = "今天 我们 城市 大家 朋友 看到 这个 时候 地方 事情 学校 公司 马路 公园 早上 周末 孩子 老人"


def labelled_posts(count, cues=CUES):
    """Each label has words of its own, in the post and in its comment."""
    rng = random.Random(0)
    for number in range(count):
        label = rng.choice(list(cues))
        words = rng.choices(FILLER.split(), k=10) + rng.choices(cues[label].split(), k=3)
        post = {"id": str(number), "text": "".join(rng.sample(words, len(words))), "label": label}
        yield post | {"comments": [{"id": "c", "text": rng.choice(cues[label].split())}]}


def edit(text, minute, post_id="p"):
    return {"id": post_id, "text": text, "edited_at": f"2026-05-01T08:{minute:02}:00Z"}


def intake_of(application):
    limit = application.settings.dead_letters_per_minute
    return Intake(application.database, application.ingest, limit)


def dead_letters_of(application):
    return DeadLetters(application.database, application.ingest, bool(application.settings.kafka))


def finish_images(application):
    while analyse_once(application.database, intake_of(application)):
        pass


def stored(application):
    return without_revision(verdicts.current(application.database))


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


NOTICE = data_uri((IMAGES / "notice-quake.webp").read_bytes())
