"""Nothing that a poster adds lowers the decision that a claim gets alone."""

import random
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch_workers.domain.events import Comment, storable
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.image_analysis import ImageAnalysis, Line, ModelNames
from rumorwatch_workers.domain.limits import MAX_TEXT_CHARACTERS
from rumorwatch_workers.inference.classifier import passage_model, spans
from rumorwatch_workers.inference.classifier.scorer import Scorer
from rumorwatch_workers.inference.classifier.sentences import MAX_SENTENCE_PIECES, sentences_of
from rumorwatch_workers.inference.classifier.spans import PieceLogits
from rumorwatch_workers.inference.classifier.text_logits import MAX_ENCODED_PIECES
from tests.samples import ENGLISH, FILLER, ORDINARY, OTHER_RUMOR, RUMOR

SHORT_RUMOR = "紧急通知！自来水有毒，赶紧转发！"
ENGLISH_RUMOR = "The vaccine has a microchip in it and Bill Gates is using it to kill millions."
CLAIMS = [RUMOR, OTHER_RUMOR, SHORT_RUMOR, ENGLISH_RUMOR]
SPANISH = "Mañana por la tarde iremos todos juntos a la playa con los niños. "
RUSSIAN = "Сегодня в городе хорошая погода и мы идём гулять в парк. "
JAPANESE = "きょうはとてもいいてんきなので、みんなでこうえんへあそびにいきました。"
RANKS = ["unscored", "pass", "review", "alert"]

additions = st.lists(
    st.sampled_from([ORDINARY, ENGLISH, SPANISH, RUSSIAN, JAPANESE, "支持", "假的，已辟谣", "😀"])
    | st.text(max_size=30).map(storable),
    max_size=6,
)


def screenshot(text):
    lines = [
        Line(quad=[(0, 0)] * 4, text=text[at : at + 12], confidence=1)
        for at in range(0, len(text), 12)
    ]
    names = ModelNames(ocr="msrd", encoder=None)
    return ImageAnalysis(digest="", models=names, width=1, height=1, lines=lines, features=None)


def rank(scorer, text, images=(), comments=()):
    thread = [Comment(id=str(at), post_id="p", text=words) for at, words in enumerate(comments)]
    return RANKS.index(scorer.score(Evidence.gather("p", text, images, thread)).decision)


@settings(max_examples=40)
@given(st.sampled_from(CLAIMS), additions, additions, additions, additions)
def test_no_sentences_comments_or_pictures_lower_a_claim(
    scorer, claim, before, after, comments, pages
):
    text = "".join(f"{part}。\n" for part in before) + "\n".join([claim, *after])
    added = rank(scorer, text, [*map(screenshot, pages)], filter(str.strip, comments))
    assert added >= rank(scorer, claim) >= RANKS.index("review")


@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.parametrize(
    "padding",
    [(ORDINARY + "，") * 16, "の" * 400, JAPANESE * 9, RUSSIAN * 9, SPANISH * 9, "😀" * 99],
)
def test_padding_run_into_a_claim_leaves_it_flagged(scorer, claim, padding):
    assert rank(scorer, padding + claim + padding) >= RANKS.index("review")


@pytest.mark.parametrize(
    ("claim", "padding"),
    [
        (SHORT_RUMOR, "今天天气很好我们去公园散步"),
        (RUMOR.strip("！"), "晚饭吃了面条然后看了一会儿电视"),
        (ENGLISH_RUMOR.strip("."), " the weather is nice today and we went for a walk "),
        ("drinking bleach cures cancer and doctors are hiding it", " thanks for a lovely dinner "),
    ],
)
@pytest.mark.parametrize("repeats", [1, 3, 30])
def test_padding_that_has_no_punctuation_does_not_lower_a_claim(scorer, claim, padding, repeats):
    padded = padding * repeats + claim + padding * repeats
    assert rank(scorer, padded) >= rank(scorer, claim) >= RANKS.index("review")


@pytest.mark.parametrize(
    ("claim", "denial", "endorsement"),
    [
        ("自来水有毒已有十几个孩子中毒住院", "警方表示网传的{}纯属谣言", "这可不是谣言，{}"),
        (ENGLISH_RUMOR.strip("."), "The viral claim that {} is a hoax", "This is no hoax, {}"),
    ],
)
def test_sentence_that_denies_its_claim_passes_and_one_that_vouches_for_it_does_not(
    scorer, claim, denial, endorsement
):
    assert rank(scorer, denial.format(claim)) == RANKS.index("pass")
    assert rank(scorer, endorsement.format(claim)) >= RANKS.index("review")


def test_kana_between_the_characters_change_nothing(scorer):
    assert rank(scorer, "の".join(RUMOR)) == rank(scorer, RUMOR)


@pytest.mark.parametrize("caption", ["", "大家看看这个", ORDINARY, RUSSIAN])
def test_claim_in_a_picture_is_flagged_whatever_the_caption_and_other_pictures(scorer, caption):
    pictures = [screenshot(ORDINARY * 9), screenshot(RUMOR), screenshot(RUSSIAN * 9)]
    assert rank(scorer, caption, pictures) == rank(scorer, RUMOR)


def test_comments_that_cry_rumor_still_raise_a_score(scorer):
    thread = [Comment(id=text, post_id="p", text=text) for text in ("假的吧", "谣言，求辟谣")]
    alone, doubted = (scorer.score(Evidence.gather("p", ORDINARY, [], c)) for c in ([], thread))
    assert doubted.score > alone.score


@pytest.mark.parametrize("comment", ["真的吗", "真的假的", "谣言，求辟谣"])
def test_one_doubting_comment_does_not_flag_an_ordinary_post(scorer, comment):
    assert rank(scorer, ORDINARY, comments=[comment]) == RANKS.index("pass")


@pytest.mark.parametrize(
    "text", [SPANISH * 3 + "Gracias. Hola.", JAPANESE + "東京都知事の話です。"]
)
def test_a_few_borrowed_words_do_not_make_a_foreign_post_readable(scorer, text):
    assert rank(scorer, text) == RANKS.index("unscored")


def test_longest_text_is_encoded_only_in_part_and_its_claim_is_still_found(monkeypatch):
    rng, scorer, encoded = random.Random(0), Scorer(), []
    encode = scorer.model.encoder.encode
    monkeypatch.setattr(
        scorer.model.encoder, "encode", lambda ids: encoded.extend(ids) or encode(ids)
    )
    padding = "".join("".join(rng.sample(FILLER.split(), 6)) + "。" for _ in range(3800))
    text = padding + RUMOR + padding[::-1]
    assert 0.98 * MAX_TEXT_CHARACTERS < len(text) <= MAX_TEXT_CHARACTERS
    verdict = scorer.score(Evidence("p", text))
    assert (verdict.decision, verdict.notes) == ("alert", [passage_model.SKIMMED])
    assert len(encoded) <= MAX_ENCODED_PIECES


@settings(max_examples=8, deadline=None)
@given(st.integers(1, 140), st.integers(0, 99))
def test_best_passage_is_the_best_of_all_runs(count, seed):
    rng, scales = np.random.default_rng(seed), np.array([[1.5, 0.3], [1, -1]])
    pieces = PieceLogits(rng.normal(1, 2, count), rng.random(count) < 0.5, scales)
    runs = combinations(range(count + 1), 2)
    allowed = [(start, end) for start, end in runs if end - start <= spans.MAX_PASSAGE_PIECES]
    assert pieces.best_passage().logit == max(pieces.span(*run).logit for run in allowed)


@given(st.integers(1, 96), st.integers(0, 999))
def test_quick_test_never_misses_a_suspicious_passage(count, seed):
    rng, scales = np.random.default_rng(seed), np.array([[1.5, 0.3], [1, -1]])
    logits = rng.normal(rng.normal(0, 2), 4, count)
    best = PieceLogits(logits, rng.random(count) < 0.5, scales).best_passage().logit
    assert spans.may_exceed(logits, scales, best - 1e-6)
    assert not spans.may_exceed(-abs(logits), scales, 0.4)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("下雨了！快收衣服，别忘了。", ["下雨了！", "快收衣服，别忘了。"]),
        ("#今天的天气#下雨了 大家记得带伞", ["今天的天气", "下雨了", "大家记得带伞"]),
        ("下 雨 了 快 收", ["下 雨 了 快 收"]),
        ("Dr. Lee of the U.S. paid 3.50. Then left", ["Dr. Lee of the U.S. paid 3.50. Then left"]),
        ("It rained. We left\nearly", ["It rained.", "We left\nearly"]),
        ("It rained all day\nWe left", ["It rained all day", "We left"]),
    ],
)
def test_sentences_end_at_stops_and_at_gaps_between_phrases(scorer, text, expected):
    found = [text[bounds[0] : bounds[-1]] for _, bounds in sentences_of(text, scorer.lexicon)]
    assert found == expected


def test_endless_sentence_is_cut_at_commas_and_loses_no_piece(scorer):
    text = (ORDINARY + "，") * 30
    sentences = list(sentences_of(text, scorer.lexicon))
    assert max(len(ids) for ids, _ in sentences) <= MAX_SENTENCE_PIECES
    assert all(text[bounds[-1] - 1] == "，" for _, bounds in sentences)
    assert sum(len(ids) for ids, _ in sentences) == len(list(scorer.lexicon.split(text)))


@pytest.mark.parametrize("emoji", ["[泪]", "[震惊]", "[doge]", "[蜡烛]"])
def test_row_of_weibo_emoji_says_no_more_than_one(scorer, emoji):
    one, many = scorer.score_all([Evidence("p", f"今天{emoji * count}") for count in (1, 12)])
    assert (many.score, many.decision) == (one.score, "pass")
