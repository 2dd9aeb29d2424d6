from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rumorwatch_workers.domain.versions import DELETED, latest, receipt
from rumorwatch_workers.store.stored_versions import pack, unpack
from tests.samples import edit, events

POST, COMMENT = {"id": "p", "text": "a"}, {"id": "c", "post_id": "p", "text": "a"}
RECORDS = [POST, COMMENT, POST | {"images": ["a.png"]}, edit("a", 1)]
FUTURE = POST | {"edited_at": "2999-01-01T00:00:00Z"}
receipts = st.builds(receipt, st.datetimes(timezones=st.just(UTC)), st.integers(-1, 2**63 - 1))


@given(st.sampled_from(RECORDS), st.just("") | receipts)
def test_any_version_reads_back_exactly(record, received):
    version = f"{events(record)[0].version} {received}".rstrip()
    assert unpack(pack(version)) == unpack(version) == version


def test_special_versions_stay_as_they_are():
    for version in "", DELETED, latest(events(FUTURE)).version:
        assert pack(version) == unpack(version) == version


@pytest.mark.parametrize("record", [POST, COMMENT])
def test_usual_version_is_short(record):
    sent = events(record)[0].received_at(receipt(datetime.now(UTC), 1_000_000))
    assert len(pack(latest([sent]).version)) <= 30
