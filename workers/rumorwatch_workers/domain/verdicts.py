"""What comes out: verdicts, their explanations, and alerts."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from rumorwatch_workers.domain.watchlist import WatchlistHit

Decision = Literal["alert", "review", "pass", "unscored"]
Modality = Literal["text", "image", "ocr", "comments"]
AlertState = Literal["open", "retracted", "reopened"]
Way = Literal["text", "meaning", "ocr", "comment", "image"]
StanceLabel = Literal["spreads", "asks", "denies", "unclear"]
Label = Literal["rumor", "not-rumor", "unsure"]


class WordWeight(BaseModel):
    start: int
    end: int
    """`text[start:end]` of the post's text, counted in code points."""
    text: str
    weight: float


class CommentWeight(BaseModel):
    id: str
    weight: float
    words: list[WordWeight] = []
    """Spans of the comment's own text. Only the heaviest few comments have them."""


class PartWeight(BaseModel):
    part: str
    """title, quoted, links, alt_texts or poll."""
    index: int
    """Its place among the post's parts of that name, from 0."""
    words: list[WordWeight]
    """Spans of that part's text."""


class LineWeight(BaseModel):
    image: int
    """The image's place in the post's list, from 0."""
    quad: list[tuple[int, int]]
    text: str
    weight: float


class ImageGrid(BaseModel):
    image: int
    grid: list[list[float]]
    """Rows from the top. The grid is stretched over the whole image."""


class Explanation(BaseModel):
    """How much each part of the evidence counted."""

    words: list[WordWeight] = []
    parts: list[PartWeight] = []
    comments: list[CommentWeight] = []
    ocr_lines: list[LineWeight] = []
    images: list[ImageGrid] = []


class MatchingPassage(BaseModel):
    start: int
    end: int
    """In code points: of the post's words, of its `ocr_text` or of the comment, as `by` says."""
    comment: str | None = None
    """The comment's id."""


class Match(BaseModel):
    """The known rumor that a post tells."""

    id: str
    by: Way
    """`text`: the message has its words. `meaning`: the message retells it. `ocr` and `comment`:
    an image's text or a comment does either. `image`: they share a picture and no more."""
    distance: float
    """From 0, where the post holds all its words, to 1."""
    debunks: bool
    """Whether the post seems to deny it."""
    text: str
    """The start of the rumor."""
    note: str | None
    source: str | None
    rating: str | None = None
    """In the fact-checker's own words."""
    is_copy: bool = False
    """Whether the post says what the rumor says and nothing else."""
    stance: StanceLabel = "unclear"
    passage: MatchingPassage | None = None


class Ruling(BaseModel):
    """A moderator's decision."""

    label: Label
    by: str
    at: datetime


class Verdict(BaseModel):
    post_id: str
    revision: int = 1
    model: str
    score: float | None = None
    decision: Decision = "unscored"
    classes: dict[str, float] | None = None
    """From a model that tells more than two classes apart."""
    used: list[Modality] = []
    ocr_text: str = ""
    comments_seen: int = 0
    match: Match | None = None
    allowed: str | None = None
    """The entry of the allow list that clears it."""
    ruling: Ruling | None = None
    trust: WatchlistHit | None = None
    """Its author is trusted, so its score alone does not flag it."""
    watch: WatchlistHit | None = None
    """Its author, a domain or a phrase in it is watched, so it goes at least to review."""
    explanation: Explanation = Explanation()
    notes: list[str] = []


class Notice(BaseModel):
    """What a person needs in order to act."""

    alert_id: str
    """One for each post, through every change of state and every repeated delivery."""
    post_id: str
    reason: str
    text: str = ""
    """The start of the post."""
    url: str | None = None
    link: str
    """To the post in the console."""


class Alert(Notice):
    state: AlertState
    cluster: int | None = None
    cluster_size: int = 0
    verdict: Verdict | None = None
    """None when the post was deleted."""


class Summary(Notice):
    """Says that alerts are waiting behind the rate cap. Its `post_id` is empty."""

    state: Literal["summary"] = "summary"
    waiting: int


class Review(Notice, Verdict):
    """The verdict with which a live post came up for review."""


def shaded(text: str, words: Sequence[WordWeight]) -> list[tuple[str, float]]:
    """The whole text in spans, each with its weight as a share of the heaviest's."""
    heaviest = max((word.weight for word in words), default=0) or 1
    spans, done = [], 0
    for word in words:
        start = max(done, word.start)
        spans += [(text[done:start], 0), (text[start : word.end], round(word.weight / heaviest, 2))]
        done = max(done, word.end)
    return [span for span in (*spans, (text[done:], 0)) if span[0]]
