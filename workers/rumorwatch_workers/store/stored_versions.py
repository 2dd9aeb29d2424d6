"""A version of a post or comment is 130 characters long. The store keeps the usual ones in 30."""

import binascii
from datetime import UTC, datetime, timedelta

from rumorwatch_workers.domain.versions import NEVER, NO_MEDIA, receipt

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_HASH_BYTES, _TIME_BYTES = 10, 7
# The first character. No whole version starts with one of these.
_MARKS = dict(zip(NO_MEDIA, "PC", strict=True))
_HAS_MEDIA = "M"
_MEDIA_OF = {mark: media for media, mark in _MARKS.items()}


def pack(version: str) -> str:
    """One with a date of editing, or a receipt that is no time since 1970, stays as it is."""
    edited, *fields = version.split(" ")
    if edited != NEVER or len(fields) not in (2, 3):
        return version
    content, media, *received = fields
    mark = _MARKS.get(media, _HAS_MEDIA)
    data = bytes.fromhex(content + media * (mark == _HAS_MEDIA))
    if received:
        moment, _, position = received[0].partition("/")
        try:
            age = datetime.fromisoformat(moment) - _EPOCH
            data += (age // _MICROSECOND).to_bytes(_TIME_BYTES)
            data += int(position).to_bytes(8).lstrip(b"\0")
        except (ValueError, OverflowError):
            return version
    return mark + binascii.b2a_base64(data, newline=False).decode().rstrip("=")


def unpack(stored: str) -> str:
    mark = stored[:1]
    if mark != _HAS_MEDIA and mark not in _MEDIA_OF:
        return stored
    data = binascii.a2b_base64(stored[1:] + "==")
    hashed = _HASH_BYTES * (1 + (mark == _HAS_MEDIA))
    media = _MEDIA_OF.get(mark) or data[_HASH_BYTES:hashed].hex()
    fields = [NEVER, data[:_HASH_BYTES].hex(), media]
    if received := data[hashed:]:
        moment = _EPOCH + int.from_bytes(received[:_TIME_BYTES]) * _MICROSECOND
        fields.append(receipt(moment, int.from_bytes(received[_TIME_BYTES:])))
    return " ".join(fields)
