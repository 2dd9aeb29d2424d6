import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch_workers.domain.events import Comment
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.verdicts import CommentWeight, Explanation, PartWeight, WordWeight
from rumorwatch_workers.store.explanations import pack, unpack
from tests.samples import ENGLISH, RUMOR

places = st.integers(0, 3) | st.integers(0, 10**6)
weights = st.floats(-9, 9) | st.floats(0, 1).map(lambda weight: round(weight, 4))
words = st.lists(st.builds(WordWeight, start=places, end=places, weight=weights), max_size=5)
explanations = st.builds(
    Explanation,
    words=words,
    parts=st.lists(st.builds(PartWeight, index=places, words=words), max_size=2),
    comments=st.lists(st.builds(CommentWeight, weight=weights, words=words), max_size=2),
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(explanations)
def test_any_explanation_reads_back_exactly(explanation):
    packed = pack(explanation.model_dump(exclude_defaults=True))
    assert Explanation(**unpack(None, packed, "")) == explanation


@pytest.mark.parametrize("text", [RUMOR, ENGLISH, "😀😀 " + RUMOR * 20], ids=len)
def test_explanation_of_a_known_text_takes_a_few_bytes_a_word(scorer, text):
    comment = Comment(id="c", post_id="p", text="假的")
    explanation = scorer.score(Evidence.gather("p", text, [], [comment])).explanation
    fields = explanation.model_dump(exclude_defaults=True)
    packed = pack(fields, text)
    assert unpack(None, packed, text) == unpack(None, pack(fields), "") == fields
    assert unpack(None, pack(fields, "another text"), "") == fields
    assert len(packed) < 80 + 4 * len(explanation.words)
