"""JSON records, alone or a line at a time from a file."""

import gzip
import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any

from workers.errors import BadRecordError
from workers.limits import MAX_RECORD_BYTES

STANDARD_INPUT = Path("-")


def decode_record(encoded: bytes) -> Any:
    """The JSON value, or the BadRecordError that says why there is none."""
    if len(encoded) > MAX_RECORD_BYTES:
        return BadRecordError(f"the record is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
    try:
        return json.loads(encoded.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        return BadRecordError(f"not UTF-8 (byte {error.start + 1})")
    except json.JSONDecodeError as error:
        return BadRecordError(f"not JSON ({error.msg}: column {error.colno})")
    except (RecursionError, ValueError):
        return BadRecordError("the JSON is nested too deeply or holds too long a number")


def read_records(path: Path) -> Iterator[tuple[int, Any]]:
    """Each line's number with what `decode_record` makes of it. Blank lines are passed over."""
    number = 0
    opener = gzip.open if path.suffix == ".gz" else open
    with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else opener(path, "rb") as file:
        try:
            for number, line in enumerate(_bounded_lines(file), start=1):
                if line.strip():
                    yield number, decode_record(line)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            yield number + 1, BadRecordError(f"the gzip data is damaged from here on ({error})")


def _bounded_lines(file: IO[bytes] | BufferedIOBase) -> Iterator[bytes]:
    """Lines, each cut just past the limit so that an endless one cannot fill the memory."""
    while line := file.readline(MAX_RECORD_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = file.readline(MAX_RECORD_BYTES)
