"""Verdicts as CSV that a spreadsheet opens safely."""

import csv
from collections.abc import Iterable
from typing import TextIO

from workers.verdict import Verdict

COLUMNS = (
    *("post_id", "revision", "model", "score", "decision"),
    *("used", "ocr_text", "comments_seen", "notes"),
)


def write_csv(verdicts: Iterable[Verdict], file: TextIO) -> None:
    file.write("\ufeff")  # Without this mark, Excel garbles Chinese.
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    writer.writerows([_cell(getattr(verdict, name)) for name in COLUMNS] for verdict in verdicts)


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(value)
    is_formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{value}" if is_formula else value
