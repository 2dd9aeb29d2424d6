import numpy as np
import pytest

from rumorwatch_workers.matching.claim_index import ClaimIndex
from rumorwatch_workers.matching.claim_model import shipped_model
from rumorwatch_workers.matching.retellings import LEAST_ODDS, least_odds, retellings

SUN, FUND = "Sunscreen causes skin cancer.", "医保个人账户余额年底清零"
BLAST, GUNMAN = "A gas explosion in Boston killed 40 people", "A gunman is loose in Larkmoor"
CLAIMS = [SUN, FUND, BLAST, GUNMAN]


def index_of(claims):
    stored = [shipped_model().represent(claim).to_bytes() for claim in claims]
    return ClaimIndex().changed(np.zeros(0, bool), stored)


def told_by(text):
    return [CLAIMS[one.row] for one in retellings(index_of(CLAIMS), text)]


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("听说医保卡里的钱下个月就要清零了", FUND),
        ("Health insurance account balances will be wiped at year end", FUND),
        ("sunblock is what gives you melanoma", SUN),
        ("forty dead after gas blast in boston", BLAST),
    ],
)
def test_a_loose_paraphrase_or_a_translation_tells_its_claim(text, claim):
    assert told_by(text) == [claim]


@pytest.mark.parametrize(
    "text",
    [
        "Tanning beds cause skin cancer",
        "A gas explosion in Denver killed 40 people",
        "A gas explosion in Boston killed 3 people",
        "The bank in Larkmoor has collapsed",
        "医保个人账户余额可以给家人用吗",
    ],
)
def test_another_subject_place_number_or_event_tells_no_claim(text):
    assert told_by(text) == []


@pytest.mark.parametrize(
    ("text", "claim", "stance"),
    [
        ("Sunscreen prevents skin cancer", SUN, "denies"),
        ("防晒霜会导致皮肤癌", SUN, "spreads"),
        ("听说医保卡里的钱下个月就要清零了", FUND, "spreads"),
    ],
)
def test_the_opposite_of_a_claim_denies_it_and_a_retelling_spreads_it(text, claim, stance):
    model = shipped_model()
    assert getattr(model.stance([text], model.words(claim)), stance) > 0.5


def test_a_denial_at_the_end_of_a_long_post_is_read():
    model = shipped_model()
    post = f"{SUN} {'That was on my screen over breakfast. ' * 30}This is a hoax, ignore it."
    assert model.stance([post], model.words(SUN)).label() == "denies"


def test_a_post_far_from_every_claim_is_not_encoded():
    index, encoded = index_of(CLAIMS), shipped_model().represent
    before = encoded.cache_info()
    for text in (
        "今天下班路上看到一只橘猫在晒太阳，太可爱了",
        "Finally finished my scarf",
    ):
        assert retellings(index, text) == []
    assert encoded.cache_info() == before


def test_a_match_needs_more_in_a_large_bank_of_its_own_language():
    chinese, english = least_odds(index_of([FUND, *[BLAST] * 1000]), np.array([0, 1]))
    assert english > chinese == LEAST_ODDS
