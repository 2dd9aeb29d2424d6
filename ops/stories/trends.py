"""Which stories would enter the queue if they grew fast enough, whatever the cap."""

import random
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from ops.benchmark.timing import Figures
from ops.stories.stage import empty_application, send, trending_posts
from rumorwatch_training.matcher.corpus import Corpus, Record
from rumorwatch_workers.pipeline.trends import DRAWS_DOUBT, READ_COMMENTS, Reading
from rumorwatch_workers.store.story_listing import Told

TOPICS, SAMPLE, THREADS = 60, 200, 60
# These only pick out posts to measure on. The product has no such list.
KINDS = {
    "greetings": "生日快乐|节快乐|七夕快乐|早安|晚安",
    "lotteries": "抽奖|转发.{0,12}抽|[抽揪].{1,3}[位个名].{0,8}送",
    "fan slogans": "打call|未来可期|应援",
}
# The CRC-32 of each picked text that reports or discusses news. They are model-labelled.
NEWS = """352dc758 b4dfeb5e 4b2d328f 820e0493 6c5563ee 87c32a61 3e90920a 14bd1569 193563ff 4be6ff7f
    cf53eb30 4da4e315 2b97905e 532bba98 21a9d568 fb905ae2 6d981f76 5a990bd0 c6a8ae46 5468f513
    3411c46e 5b2a8d64 93a3c741"""


def run(data: Path) -> Figures:
    corpus, rng = Corpus(data, "test"), random.Random(0)
    texts = sorted({re.sub("#[^#]*#", " ", text) for text in corpus.texts("weibo_2026")})
    groups = {
        f"weibo_2026, {kind}": [text for text in texts if re.search(words, text[:140])]
        for kind, words in KINDS.items()
    }
    groups |= {
        f"{name}, without news": [
            text for text in group if f"{zlib.crc32(text.encode()):08x}" not in NEWS
        ]
        for name, group in groups.items()
    }
    groups |= {
        "weibo_2026, any": texts,
        "socialnet_v2, rumors": corpus.texts("socialnet_v2", "rumor"),
    }
    for name, group in groups.items():
        sample = rng.sample(group, min(SAMPLE, len(group)))
        entering = sum(bool(_reason(text, [])) for text in sample)
        yield {"copies of": name, "posts": len(sample), "enter": entering / len(sample)}
    for label in ("rumor", "non-rumor"):
        threads = rng.sample([p for p in corpus.records("ced") if p["label"] == label], THREADS)
        doubted = sum(_reason(post["text"], post["comments"]) == DRAWS_DOUBT for post in threads)
        yield {"comments on": f"ced, {label}", "posts": THREADS, "doubted": doubted / THREADS}
    with empty_application() as application:
        send(application, records := trending_posts(data, TOPICS))
        while application.trends.step():
            pass
        listed = application.stories.top("size", len(records))
        yield {
            "weibo_2026 topics, all in one hour": TOPICS,
            "posts": len(records),
            "fast stories": sum(s.growth >= application.settings.trend_authors for s in listed),
            "entered": sum(bool(story.trend) for story in listed),
        }


def _reason(text: str, comments: Sequence[Record]) -> str | None:
    told = Told(cluster=0, size=1, ruled=0, post_id="", words=text, score=0, is_allowed=False)
    return Reading.of([told], [comment["text"] for comment in comments[:READ_COMMENTS]]).reason()
