import time

from hypothesis import given
from hypothesis import strategies as st

from rumorwatch.web.differences import differences, readable_differences

TEXTS = st.text("水有毒不 ab，", max_size=60)


@given(TEXTS, TEXTS)
def test_spans_spell_out_both_texts(original, text):
    spans = differences(original, text)
    assert "".join(span.text for span in spans if span.kind != "removed") == text
    assert "".join(span.text for span in spans if span.kind != "added") == original


def test_words_added_anywhere_in_a_long_text_are_shown_quickly():
    original, start = "自来水有毒，" * 16_000, time.process_time()
    spans = differences(original, f"假的：{original[:50_000]}并没有{original[50_000:]}。")
    assert "并没有" in "".join(span.text for span in spans if span.kind == "added")
    assert time.process_time() - start < 2


def test_retelling_is_left_unmarked_and_a_changed_copy_is_marked():
    original = "My aunt queued three hours at Larkfield Savings Bank. They are running out of cash."
    retelling = (
        "A friend waited for hours at Larkfield Savings Bank and says its cash is nearly gone."
    )
    assert readable_differences(original, retelling) == []
    spans = readable_differences(original, original.replace("are", "are not"))
    assert [span.text.strip() for span in spans if span.kind == "added"] == ["not"]
