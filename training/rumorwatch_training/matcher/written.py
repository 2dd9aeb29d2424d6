"""The model-written examples: claims in both languages, and what people put round a claim."""

import random
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from rumorwatch_training.matcher.corpus import Half
from rumorwatch_workers.matching.claim_model import chinese_share

_HERE = Path(__file__).parent
# Of each ten claims, two are kept for measuring and one for choosing settings.
HELD_OUT: dict[int, Half] = {4: "test", 9: "test", 2: "dev"}


class WrittenClaim(NamedTuple):
    claim: str
    retellings: list[str]
    """The last has the fewest of the claim's words."""
    denials: list[str]
    others: list[str]
    """On the same subject, without telling the claim."""


def written_claims(half: Half) -> list[list[WrittenClaim]]:
    """Each in English and in Chinese."""
    text = re.sub("^#.*\n", "", (_HERE / "claims.txt").read_text("utf-8"), flags=re.MULTILINE)
    groups = [[line.split(" | ") for line in group.splitlines()] for group in text.split("\n\n")]
    return [
        [
            WrittenClaim(claim, retellings.split(" / "), denials.split(" / "), others)
            for claim, retellings, denials, *others in group
        ]
        for number, group in enumerate(groups)
        if HELD_OUT.get(number % 10, "train") == half
    ]


@cache
def phrases(half: Half, language: str, stance: str, is_frame: bool) -> list[str]:
    listed = _frames()[language][stance]["test" if half == "test" else "train"].split(" | ")
    return [phrase for phrase in listed if ("{}" in phrase) == is_frame]


@cache
def _frames() -> dict[str, dict[str, dict[str, str]]]:
    return dict(yaml.safe_load((_HERE / "frames.yaml").read_text("utf-8")))


def is_chinese(text: str) -> bool:
    return chinese_share(text) > 0.5


def joined(parts: list[str], rng: random.Random) -> str:
    """As sentences, with the punctuation that people use or leave out."""
    marks = (
        ["。", "！", "，", " ", "！！"] if is_chinese("".join(parts)) else [". ", "! ", " ", ", "]
    )
    text = ""
    for part in parts:
        text += f"{part} " if part[-1] in ".!?。！？" else part + rng.choice(marks)
    return text.rstrip("，, ")


def framed(claim: str, stance: str, half: Half, rng: random.Random) -> str:
    """The claim as a post of this stance has it."""
    language = "zh" if is_chinese(claim) else "en"
    remarks = rng.sample(phrases(half, language, stance, False), rng.choice([1, 1, 2]))
    if len(claim.encode()) < 150 and rng.random() < 0.3:
        frame = rng.choice(phrases(half, language, stance, True))
        claim, remarks = frame.replace("{}", claim.rstrip(".。!！")), remarks[1:]
    remarks.insert(rng.randint(0, len(remarks)), claim)
    return joined(remarks, rng)
