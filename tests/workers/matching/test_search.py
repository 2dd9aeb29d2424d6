import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorwatch_workers.domain.model_card import Thresholds
from rumorwatch_workers.domain.verdicts import Match, Verdict
from rumorwatch_workers.matching.claim_model import shipped_model
from rumorwatch_workers.matching.passages import PASSAGE_BYTES, passages_of, sentences_of
from rumorwatch_workers.matching.postings import Postings
from rumorwatch_workers.matching.quotations import quoted_share
from rumorwatch_workers.matching.representation import Representation
from rumorwatch_workers.pipeline.policy import decide

LONG = (
    "昨晚城东的冷库起火以后，有人把烧焦的冻肉偷偷运了出来，洗干净再卖给学校食堂和夜市的摊贩。"
    "已经有十几个学生吃完住进了医院，厂里让所有工人签了保密协议，谁说出去就开除谁。"
)
rows_of_keys = st.lists(st.sets(st.integers(0, 9)), max_size=8)


@given(st.text("ab 山。!.\n😀", max_size=40), st.integers(1, 40))
def test_cutting_loses_no_character_and_keeps_passages_short(unit, repeats):
    text = unit * repeats
    assert "".join(sentences_of(text)) == text
    assert all(len(passage.encode()) <= PASSAGE_BYTES for passage in passages_of(text))


@given(rows_of_keys, rows_of_keys, st.sets(st.integers(0, 9)), st.randoms())
def test_postings_count_shared_keys_after_rows_come_and_go(first, second, wanted, rng):
    def arrays(rows):
        return [np.array(sorted(keys), np.uint32) for keys in rows]

    is_kept = np.array([rng.random() < 0.6 for _ in first], bool)
    postings = Postings().changed(np.zeros(0, bool), arrays(first)).changed(is_kept, arrays(second))
    rows, counts = postings.search(*arrays([wanted]), np.ones(len(wanted)))
    present = [keys for keys, kept in zip(first, is_kept, strict=True) if kept] + second
    expected = {row: len(keys & wanted) for row, keys in enumerate(present) if keys & wanted}
    assert dict(zip(rows.tolist(), counts.tolist(), strict=True)) == expected


@given(st.integers(0, 15), st.integers(0, 15), st.text("山水云风花草 ，！\u200b", max_size=80))
def test_a_long_piece_of_a_long_rumor_is_a_quotation_whatever_is_round_it(start, cut, padding):
    assert quoted_share(padding + LONG[start : len(LONG) - cut] + padding, LONG) > 0
    assert quoted_share(padding, LONG) == 0


def test_a_stored_representation_gives_the_same_odds_and_stance():
    model = shipped_model()
    claim, post = model.represent(LONG), f"别信，{LONG[:40]}"
    restored = Representation.from_bytes(claim.to_bytes())
    odds = model.same_claim(model.represent(post), [restored, claim])
    assert odds[0] == pytest.approx(odds[1], abs=1e-4)
    assert model.stance([post], restored) == model.stance([post], claim)


@pytest.mark.parametrize("text", ["#周末# #好天气#", "太可怕了！", "Oh my god", "", "😀"])
def test_hashtags_and_exclamations_make_no_claim(text):
    assert not shipped_model().makes_a_claim(text)


@pytest.mark.parametrize(
    ("by", "stance", "is_copy", "low", "high"),
    [
        ("text", "spreads", True, "alert", "alert"),
        ("text", "denies", True, "review", "review"),
        ("meaning", "spreads", False, "review", "alert"),
        ("meaning", "unclear", False, "review", "review"),
        ("text", "asks", False, "review", "review"),
        ("ocr", "denies", False, "review", "review"),
        ("comment", "denies", False, "review", "alert"),
        ("image", "unclear", False, "review", "alert"),
    ],
)
def test_decision_of_a_match_at_a_low_and_a_high_score(by, stance, is_copy, low, high):
    entry = {"id": "k", "text": "", "note": None, "source": None, "distance": 0}
    match = Match(**entry, by=by, stance=stance, is_copy=is_copy, debunks=stance == "denies")
    verdicts = (Verdict(post_id="p", model="m", score=score, match=match) for score in (0, 1))
    thresholds = Thresholds(review=0.5, alert=0.9)
    assert [decide(verdict, thresholds) for verdict in verdicts] == [low, high]
