"""Posts that spread a claim, ask about it or deny it."""

import random
import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from rumorwatch_training.matcher.corpus import Corpus, by_event
from rumorwatch_training.matcher.written import framed, is_chinese, joined, phrases, written_claims
from rumorwatch_workers.matching.account_names import names_in
from rumorwatch_workers.matching.judge import Stance

FRAMED_CLAIMS, EVERYDAY_REMARKS, USES_OF_A_PHRASE = 1300, 200, 8
# The most that are taken of each source of long posts.
MOST = {"tweets": 500, "replies": 300, "weibo_comments": 700, "corrections": 900, "opinions": 300}

# These only choose training examples from unlabelled text. The model learns the rest from context.
_DOUBTS = re.compile(
    r"谣|假|不实|求证|真的|真相|属实|骗|fake|hoax|false|true|rumou?r", re.IGNORECASE
)
_DENIES = re.compile(
    r"(?<![不没求])(?:辟谣了|是谣言|假新闻|假消息|造谣|(?<!真的)假的|不实)(?!.*[吗么吧?？])"
)
_ASKS = re.compile(r"真的假的|是真的[吗么]|求证|求真相|求辟谣|是否属实")
_CORRECTS = re.compile(
    r"\b(?:false|fake|no evidence|not true|incorrect|did not|is not|was not|never|AI.generated)\b"
)
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|will|has|have|can)\b(?!'| not)")
_NEGATED = {
    "会": "不会",
    "能": "不能",
    "可以": "不可以",
    "是": "并不是",
    "有": "没有",
    "将": "不会",
}
_CHINESE_AUXILIARY = re.compile(r"(?<![不没社机功性只含所还但])(?:会|能|可以|是|有|将)")


class StanceExample(NamedTuple):
    post: str
    claim: str
    stance: str
    source: str


def stance_examples(corpus: Corpus, rng: random.Random) -> list[StanceExample]:
    makers = (
        _framed_claims, _written, _remarks, _tweets, _replies, _weibo_comments, _corrections,
        _opinions,
    )  # fmt: skip
    examples = []
    for maker in makers:
        source = maker.__name__.strip("_")
        made = [StanceExample(*told, source) for told in maker(corpus, rng) if told[0].strip()]
        examples += rng.sample(made, min(len(made), MOST.get(source, len(made))))
    return examples


def phrase_examples(corpus: Corpus, rng: random.Random) -> list[StanceExample]:
    """Each written phrase several times: alone, and with a short claim."""
    written = [told.claim for versions in written_claims(corpus.half) for told in versions]
    claims = [text for texts in (*short_claims(corpus), written, written) for text in texts]
    short = [claim.rstrip(".。!！") for claim in claims if 15 < len(claim.encode()) < 80]
    examples = []
    for language, stance in product(("en", "zh"), Stance._fields):
        alike = [claim for claim in short if is_chinese(claim) == (language == "zh")]
        for remark in phrases(corpus.half, language, stance, False):
            examples.append(StanceExample(remark, "", stance, "phrases"))
            for claim in rng.sample(alike, USES_OF_A_PHRASE):
                post = joined(rng.sample([remark, claim], 2), rng)
                examples.append(StanceExample(post, claim, stance, "phrases"))
        for frame in phrases(corpus.half, language, stance, True):
            for claim in rng.sample(alike, USES_OF_A_PHRASE):
                examples.append(StanceExample(frame.replace("{}", claim), claim, stance, "phrases"))
    return examples


Triples = Iterator[tuple[str, str, str]]


def short_claims(corpus: Corpus) -> tuple[list[str], list[str]]:
    """In English and in Chinese."""
    english = [*corpus.texts("constraint21", "rumor"), *corpus.texts("twitter15")]
    return (
        [text for text in english if 25 < len(text) < 140 and "?" not in text],
        [claim["text"] for claim in corpus.records("claims_zh", "claims")],
    )


def negated(claim: str) -> str | None:
    if is_chinese(claim):
        changed = _CHINESE_AUXILIARY.sub(lambda word: _NEGATED[word[0]], claim, count=1)
    else:
        changed = _AUXILIARY.sub(r"\g<0> not", claim, count=1).replace("can not", "can't")
    return changed if changed != claim else None


def _framed_claims(corpus: Corpus, rng: random.Random) -> Triples:
    english, chinese = short_claims(corpus)
    long_english = [post["text"] for post in corpus.records("mide22") if post["label"] == "rumor"]
    long_chinese = [text[:90] for text in corpus.texts("weibo20", "rumor")]
    chatter = corpus.texts("ordinary_en"), corpus.texts("ordinary_zh")
    for _ in range(FRAMED_CLAIMS):
        claim = rng.choice(rng.choice([*[english, chinese] * 4, long_english, long_chinese]))
        for stance in Stance._fields:
            post = framed(claim, stance, corpus.half, rng)
            if rng.random() < 0.15:
                post = joined([post, rng.choice(chatter[is_chinese(claim)])[:60]], rng)
            yield post, claim, stance
        if rng.random() < 0.15:
            yield claim, claim, "spreads"
        if len(claim.encode()) < 110 and rng.random() < 0.6 and (opposite := negated(claim)):
            yield opposite, claim, "denies"
            yield rng.choice([(claim, opposite, "denies"), (opposite, opposite, "spreads")])


def _written(corpus: Corpus, rng: random.Random) -> Triples:
    for versions in written_claims(corpus.half):
        for told, banked in product(versions, repeat=2):
            for denial in told.denials:
                yield denial, banked.claim, "denies"
                yield denial, rng.choice(banked.retellings), "denies"
            yield rng.choice(told.retellings), banked.claim, "spreads"
            yield told.claim, rng.choice(banked.retellings), "spreads"
            # A rumor may itself say that something is not so.
            if rng.random() < 0.5:
                denial = rng.choice(banked.denials)
                yield rng.choice(
                    [(told.claim, denial, "denies"), (told.denials[0], denial, "spreads")]
                )
            for stance in Stance._fields if told is banked else [rng.choice(Stance._fields)]:
                text = rng.choice([told.claim, *told.retellings])
                yield framed(text, stance, corpus.half, rng), banked.claim, stance


def _remarks(corpus: Corpus, rng: random.Random) -> Triples:
    """With no claim: what a comment says, or the name of an account that a post mentions."""
    for language, stance in product(("en", "zh"), Stance._fields):
        yield from (
            (remark, "", stance) for remark in phrases(corpus.half, language, stance, False)
        )
    for name in ("ordinary_en", "ordinary_zh"):
        texts = [text for text in corpus.texts(name) if not _DOUBTS.search(text)]
        yield from ((text[:50], "", "spreads") for text in rng.sample(texts, EVERYDAY_REMARKS))
    for name in ("pheme5", "ced"):
        texts = [comment["text"] for post in corpus.whole(name) for comment in post["comments"]]
        names = sorted({name for text in texts for name in names_in(text)})
        for name in rng.sample(names, EVERYDAY_REMARKS):
            if not _DOUBTS.search(name):
                yield name, "", "spreads"


def _tweets(corpus: Corpus, rng: random.Random) -> Triples:
    for posts in by_event(corpus.records("mide22")):
        false = [post["text"] for post in posts if post["annotation"] == "false"]
        for post in posts:
            if false and post["annotation"] != "other":
                stance = "spreads" if post["annotation"] == "false" else "denies"
                yield post["text"], rng.choice(false), stance


def _replies(corpus: Corpus, rng: random.Random) -> Triples:
    stances = {"support": "spreads", "query": "asks", "deny": "denies"}
    for post in corpus.records("rumoureval2019"):
        claim = post["text"][:200]
        for reply in post["comments"]:
            if reply["stance"] in stances and len(reply["text"]) < 200:
                yield joined([reply["text"], claim], rng), claim, stances[reply["stance"]]


def _weibo_comments(corpus: Corpus, rng: random.Random) -> Triples:
    for post in corpus.whole("ced"):
        if post["label"] != "rumor" or corpus.half != "train":
            continue
        claim, found = post["text"][:50], {}
        for text in (comment["text"] for comment in post["comments"]):
            if not 3 < len(text) < 50 or "@" in text:
                continue
            if _ASKS.search(text):
                found["asks"] = text
            elif _DENIES.search(text):
                found["denies"] = text
            elif not _DOUBTS.search(text):
                found["spreads"] = text
        for stance, text in found.items():
            if rng.random() < 0.7:
                yield joined(rng.sample([text, claim], 2), rng), claim, stance


def _corrections(corpus: Corpus, rng: random.Random) -> Triples:
    for claim in corpus.records("claims_zh", "claims"):
        if claim.get("finding") and claim["rating"] == "false":
            yield claim["finding"][:140], claim["text"], "denies"
        elif claim.get("retelling", "").strip() and not _DOUBTS.search(claim["retelling"]):
            yield claim["retelling"].strip()[:140], claim["text"], "spreads"
    for post in corpus.records("community_notes"):
        note = post.get("note") or ""
        if len(note) < 220 and _CORRECTS.search(note) and "NNN" not in note:
            yield note, post["text"], "denies"
            yield post["text"], post["text"][: len(post["text"]) // 2], "spreads"


def _opinions(corpus: Corpus, rng: random.Random) -> Triples:
    """Each post has a sentence that agrees with it and one that contradicts it."""
    pairs = [pair for pair in corpus.whole("c_stance", "pairs") if pair["stance"] != "neutral"]
    for pair in pairs if corpus.half == "train" else ():
        yield pair["claim"], pair["text"], "denies" if pair["stance"] == "deny" else "spreads"
