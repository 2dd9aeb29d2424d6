"""A worker's memory with a full bank, after each of ten equal loads of new posts."""

from pathlib import Path

from ops.benchmark.stream import COMMENTED, SCORED, open_rig, shuffled_comments, without_thread
from ops.benchmark.timing import Figures, images_in, sample_posts

LOADS, POSTS, THREADS, IMAGES, CLAIMS = 10, 1500, 120, 30, 14_000


def run(data: Path, scratch: Path, scale: float) -> Figures:
    posts = sample_posts(data / "weibo_2026", round(LOADS * POSTS * scale))
    threads = sample_posts(data / "weibo19", round(LOADS * THREADS * scale))
    images = images_in(data / "weibo19/images")[: round(LOADS * IMAGES * scale)]
    claims = sample_posts(data / "claims_en", round(CLAIMS * scale), "claims")
    with open_rig(scratch, claims) as rig:
        for load in range(LOADS):
            rig.send_images(images[load::LOADS])
            rig.rate([*posts[load::LOADS], *without_thread(threads[load::LOADS])], SCORED)
            rig.rate(shuffled_comments(threads[load::LOADS]), COMMENTED)
            rig.finish_images()
            yield {"loads": load + 1} | rig.memory()
