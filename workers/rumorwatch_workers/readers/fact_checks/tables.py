"""Tables of claims, in English or Chinese: which column holds what."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rumorwatch_workers.domain.errors import BadRecordError, UnknownFileError
from rumorwatch_workers.domain.fact_check import UNRATED, FactCheck
from rumorwatch_workers.domain.image_references import is_url
from rumorwatch_workers.domain.text import folded
from rumorwatch_workers.readers import cells
from rumorwatch_workers.readers.fact_checks.headlines import read_headline
from rumorwatch_workers.readers.fact_checks.ratings import Ratings, rating_key
from rumorwatch_workers.readers.fact_checks.values import date_of, text_of
from rumorwatch_workers.readers.layouts import layout_for, native
from rumorwatch_workers.readers.options import ReadOptions
from rumorwatch_workers.readers.table_rows import column_name

Row = Mapping[str, Any]

_CLAIMS = """claim claimreviewed claimtext statement rumor rumour
    谣言 谣言内容 传言 传言内容 传闻 流言 说法 网传说法 网传内容 主张 声称"""
_HEADLINES = "title headline 标题 谣言标题 题目"
_NAMES = {
    "text": f"{_CLAIMS} text {_HEADLINES} content 内容 正文",
    "rating": """rating verdict textualrating ratingname reviewrating alternatename ruling veracity
        truthrating truthvalue truthometer 评级 评定 判定 判定结果 鉴定 鉴定结果 查核结果 核查结果
        查证结果 核实结果 辟谣结果 真假 真伪 结论 查核结论 核查结论 结果 result conclusion label""",
    "source": """source url link factcheckurl reviewurl claimreviewurl sourceurl
        链接 连结 网址 来源链接 原文链接 辟谣链接 来源""",
    "publisher": "publisher factchecker checker organization 查核机构 核查机构 辟谣机构 机构",
    "date": """reviewdate datepublished published publishedat updated date
        查核日期 发布日期 发布时间 日期 时间""",
    "note": "note notes finding explanation summary abstract 备注 说明 真相 摘要 解释",
    "id": "id 编号 序号",
}
_BOOLEANS = {"true", "false"}


def _plain(name: str) -> str:
    return folded(column_name(name)).replace("_", "")


def _columns(field: str, names: Collection[str], options: ReadOptions) -> list[str]:
    """Those that may hold the field, the likeliest first."""
    by_plain = {_plain(name): name for name in names}
    given = options.columns.get(field) or (field == "rating" and options.columns.get("label"))
    wanted = [_plain(given)] if given else _NAMES[field].split()
    return [by_plain[name] for name in wanted if name in by_plain]


def has_claims(names: Collection[str], options: ReadOptions) -> bool:
    return bool(_columns("text", names, options))


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, list[str]]
    """For each of our fields, those that may hold it."""
    rating: str | None
    options: ReadOptions
    ratings: Ratings
    is_of_posts: bool
    """Then the reader of posts takes its texts and images."""
    has_headlines: bool
    """Its texts may wrap the claim in other words."""
    has_corrections: bool
    """So many of them read as corrections that a mere negation marks one too."""

    @classmethod
    def of(cls, sample: Sequence[Row], options: ReadOptions, ratings: Ratings) -> "Table":
        """From its first rows. Raises UnknownFileError."""
        names = list(dict.fromkeys(name for row in sample for name in row))
        columns = {field: _columns(field, names, options) for field in _NAMES}
        rating = _rating_column(sample, names, columns, ratings)
        if sample and not columns["rating"] and (named := options.columns.get("rating")):
            raise UnknownFileError(f"it has no column named {named}")
        text = next(map(_plain, columns["text"]), "text")
        titles = [read_headline(_first(row, columns["text"][:1]), ratings) for row in sample]
        has_headlines = text in _HEADLINES.split()
        is_rated = rating is not None or any(ratings.truth(title.rating) for title in titles)
        is_export = layout_for(names, options.kind) not in (None, native.LAYOUT)
        is_of_posts = is_export or text == "text" or not (is_rated or text in _CLAIMS.split())
        if not is_export and rating is None and text != "text":
            _refuse_booleans(sample, names)
        verdicts = sum(title.has_verdict for title in titles)
        negations = sum(title.has_negation for title in titles)
        has_corrections = verdicts * 10 > len(titles) or negations * 2 > len(titles)
        is_of_posts |= "text" in options.columns
        return cls(columns, rating, options, ratings, is_of_posts, has_headlines, has_corrections)

    @property
    def has_labels(self) -> bool:
        return self.is_of_posts and self.rating == "label"

    def check(self, row: Row) -> FactCheck | BadRecordError:
        check = self.details(row, _first(row, self.columns["text"][:1]))
        if not check.claim:
            return BadRecordError(f"its {self.columns['text'][0]} is empty")
        try:
            check = check._replace(id=cells.identifier(_first(row, self.columns["id"]), "id"))
        except BadRecordError as error:
            return error
        if not self.has_headlines:
            return check
        title = read_headline(check.claim, self.ratings)
        return check._replace(
            claim=title.claim,
            rating=title.rating or UNRATED if check.rating in (None, UNRATED) else check.rating,
            is_correction=title.has_verdict or (title.has_negation and self.has_corrections),
        )

    def details(self, row: Row, claim: str) -> FactCheck:
        """Of a row whose claim has been read already."""
        rating = _first(row, [self.rating]) if self.rating else ""
        # Among posts, `url` links the rumor itself, and Weibo's `source` names the poster's phone.
        names = self.columns["source"] if rating or not self.is_of_posts else ["source"]
        links = (_first(row, [name]) for name in names)
        source = next(filter(is_url, links), None)
        # A fact-check's title is kept beside its claim, as it is from ClaimReview.
        titles = [name for name in self.columns["text"][1:] if _plain(name) in _HEADLINES.split()]
        note = _first(row, [*self.columns["note"], *titles * (not self.is_of_posts)])
        if not rating and (self.rating is None or self.has_labels):
            return FactCheck(claim, None, source, note=note)
        publisher = _first(row, self.columns["publisher"])
        checked_at = date_of(_first(row, self.columns["date"]), order=self.options.dates)
        return FactCheck(claim, rating or UNRATED, source, publisher, checked_at, note)


def _first(row: Row, names: Sequence[str]) -> str:
    return text_of([row.get(name) for name in names])


def _rating_column(
    sample: Sequence[Row], names: list[str], columns: Mapping[str, list[str]], ratings: Ratings
) -> str | None:
    """Of the columns named like one, that with the most known ratings. Else any full of them."""

    def known(name: str) -> list[str]:
        values = (_first(row, [name])[:200] for row in sample)
        return [rating_key(value) for value in values if ratings.truth(value)]

    if columns["rating"]:
        return max(columns["rating"], key=lambda name: len(known(name)))
    for name in names:
        if len(values := known(name)) * 2 >= len(sample) and set(values) - _BOOLEANS:
            return name
    return None


def _refuse_booleans(sample: Sequence[Row], names: list[str]) -> None:
    """Under a name such as `is_fake`, true means the opposite of what it does under `rating`."""
    for name in names:
        if {_first(row, [name]).lower() for row in sample} - {""} == _BOOLEANS:
            raise UnknownFileError(
                f"its column {name} may hold ratings; if true means that a claim is true, "
                f"add --column rating={name}"
            )
