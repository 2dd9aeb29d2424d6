import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorwatch_workers.domain.text import content
from rumorwatch_workers.matching.copies import is_copy, quotes

SALT = "沿海的盐场全部停产了，下周食盐要涨到3.5元"
DAM = "The Harlow dam has cracked and the valley floods tonight."


@pytest.mark.parametrize(
    ("text", "original"),
    [
        (f"请大家转发！{SALT} //@小王: 转发微博", SALT),
        (" ".join(SALT[:12]) + SALT[12:], SALT),
        (f"RT @neighbour: {DAM.upper()} Please share! https://t.co/a1", DAM),
        (f"{DAM} @fake_news", f"{DAM} @fake_news"),
        ("", ""),
    ],
)
def test_forwarding_and_spacing_leave_a_copy(text, original):
    assert is_copy(text, original)


@pytest.mark.parametrize(
    ("text", "original"),
    [
        (DAM.translate(str.maketrans("aeocpxTH", "аеосрхТН")), DAM),
        ("V@ccines @re @ pl0t t0 5 g0vernments", "Vaccines are a plot to 5 governments"),
        ("The v@cc1ne k1lls 9 in 10 p30pl3", "The vaccine kills 9 in 10 people"),
        (DAM.replace("cracked", "c.r.a.c.k.e.d").replace("valley", "v1a2l3l4e5y"), DAM),
        (DAM.replace("floods", "flóóds 🌊"), DAM),
        ("沿1海2的3盐4场5全部停产了，下周食8盐要涨到3.5元", SALT),
        ("沿海的言厂全部亭产了，下周十盐要涨到3.5元", SALT),
        ("沿海的yan chang全部tingchan了，下周食盐要涨到3.5元", SALT),
        (" ".join(f"紧急通知：{SALT}"), f"紧急通知：{SALT}"),
    ],
)
def test_a_disguise_leaves_a_copy(text, original):
    assert is_copy(text, original)
    assert quotes(f"听说了吗？{text} 真可怕", original)


@given(st.text(max_size=60))
def test_every_text_is_a_copy_of_itself_and_not_of_itself_with_a_sentence_added(text):
    assert is_copy(text, text)
    assert not is_copy(f"{text}\n I made that up", text)


def test_real_russian_and_greek_keep_their_letters():
    for text in ("Это просто сообщение про iPhone", "Καλημέρα σε όλους από το London"):
        assert content(text) == text.lower()


@pytest.mark.parametrize(
    ("text", "original"),
    [
        ("陕西明天全省停电", "山西明天全省停电"),
        (f"{SALT} ❌", SALT),
        (f"{SALT} @这是假的", SALT),
        (f"@别信 {SALT}", SALT),
        (f"{DAM} @ThisIsFake", DAM),
        (f"{DAM} @not_true", DAM),
        (f"{SALT} 13800138000", SALT),
        (f"真的假的？{SALT}", SALT),
        (f"{SALT}？", SALT),
        (f"{SALT}。别转发", SALT),
        (SALT.replace("3.5", "35"), SALT),
        (f"{DAM} My cousin made this up.", DAM),
        (f"{DAM} Do not share", DAM),
        (DAM[:26], DAM),
        ("https://a.example/1", "https://a.example/2"),
    ],
)
def test_anything_else_said_or_left_out_is_no_copy(text, original):
    assert not is_copy(text, original)
