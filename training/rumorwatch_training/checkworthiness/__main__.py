"""python -m rumorwatch_training.checkworthiness DATA

Rebuilds the shipped head, and prints the share of each held-out group that it takes for claims.
"""

import json
import random
import re
from pathlib import Path

import numpy as np
import typer
import yaml
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from rumorwatch_training.matcher.corpus import Corpus, Half
from rumorwatch_workers.matching.story_reading import (
    CHECKWORTHINESS,
    checkworthiness,
    checkworthiness_features,
    claim_in,
)

HELD_OUT = 4
CHATTER = ("greetings", "slogans", "lotteries")
# Each set's label to take, and how many of its posts. Everyday posts are assumed to be no claims.
CLAIM_SETS = {
    "socialnet_v2": ("rumor", 500),
    "weibo20": ("rumor", 400),
    "ltcr": (None, 300),
    "constraint21": (None, 400),
    "mide22": ("rumor", 300),
}
EVERYDAY_SETS = {"ordinary_zh": 300, "ordinary_en": 200}
# A rough way to find real chatter among everyday posts, to learn from. Serving uses no such list.
_CHATTER = re.compile(
    "快乐！|节快乐|生日快乐|[早晚]安|祝你|祝大家|愿你|抽奖|红包|打call|超话|签到|投票|加油"
    "|happy (birthday|new year|\\w+ day)|merry|good (morning|night|luck)|giveaway|to win|congrat",
    re.IGNORECASE,
)
FOUND_CHATTER, MIXED, MEASURED = 400, 300, 200
# Everyday posts count for little: they are seldom copied, and many rumors are told like them.
WEIGHTS = dict.fromkeys((*CHATTER, "claims"), 25.0) | dict.fromkeys(EVERYDAY_SETS, 0.6)

Groups = dict[str, tuple[list[str], bool]]
"""By name: some texts, and whether they are claims."""


def written(half: Half) -> Groups:
    lists = yaml.safe_load(Path(__file__).with_name("written.yaml").read_text("utf-8"))
    return {
        name: (
            [line for at, line in enumerate(lines, 1) if (at % HELD_OUT == 0) == (half == "test")],
            name not in CHATTER,
        )
        for name, lines in lists.items()
    }


def collected(corpus: Corpus, rng: random.Random, most: int | None = None) -> Groups:
    groups: Groups = {}
    for name, (label, count) in CLAIM_SETS.items():
        groups[name] = rng.sample(corpus.texts(name, label), most or count), True
    for name, count in EVERYDAY_SETS.items():
        texts = corpus.texts(name)
        groups[name] = rng.sample(texts, most or count), False
        groups[f"{name}, chatter"] = (
            [*filter(_CHATTER.search, texts)][: most or FOUND_CHATTER],
            False,
        )
    return groups


def mixed(groups: Groups, rng: random.Random, count: int) -> Groups:
    """A greeting added to a claim leaves it a claim, and two greetings make none."""
    chatter = [text for name in CHATTER for text in groups[name][0]]
    claims = [text[:100] for texts, is_claim in groups.values() if is_claim for text in texts]

    def pairs(texts: list[str]) -> list[str]:
        firsts = rng.choices(texts, k=count)
        alike = ([text for text in chatter if text.isascii() == one.isascii()] for one in firsts)
        both = zip(firsts, map(rng.choice, alike), strict=True)
        return [" ".join(rng.sample(pair, 2)) for pair in both]

    return {"claim with chatter": (pairs(claims), True), "more chatter": (pairs(chatter), False)}


def main(data: Path) -> None:
    rng = random.Random(0)
    groups = written("train") | collected(Corpus(data, "train"), rng)
    groups |= mixed(groups, rng, MIXED)
    rows = [
        (checkworthiness_features(claim), is_claim, WEIGHTS.get(name, 1))
        for name, (texts, is_claim) in groups.items()
        for claim in filter(None, map(claim_in, texts))
    ]
    features, labels, weights = map(np.array, zip(*rows, strict=True))
    head = LogisticRegression(C=1).fit(features, labels, weights)
    tensors = {"weights": head.coef_[0], "bias": head.intercept_}
    save_file({name: value.astype(np.float32) for name, value in tensors.items()}, CHECKWORTHINESS)

    groups = written("test") | collected(Corpus(data, "test"), rng, MEASURED)
    for name, (texts, _) in (groups | mixed(groups, rng, MEASURED // 2)).items():
        share = np.mean([checkworthiness(text) >= 0.5 for text in texts])
        print(json.dumps({"group": name, "posts": len(texts), "claims": round(share, 2)}))


if __name__ == "__main__":
    typer.run(main)
