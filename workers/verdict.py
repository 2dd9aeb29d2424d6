"""What comes out: verdicts, their explanations, and alerts."""

from typing import Literal

from pydantic import BaseModel

Decision = Literal["alert", "review", "pass", "unscored"]
Modality = Literal["text", "image", "ocr", "comments"]
AlertState = Literal["open", "retracted", "reopened"]


class WordWeight(BaseModel):
    start: int
    end: int
    """`text[start:end]` of the post's text, counted in code points."""
    text: str
    weight: float


class CommentWeight(BaseModel):
    id: str
    weight: float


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
    """Where the model's attention went. It shows what was weighed, not in which direction."""

    words: list[WordWeight] = []
    comments: list[CommentWeight] = []
    ocr_lines: list[LineWeight] = []
    images: list[ImageGrid] = []


class Verdict(BaseModel):
    post_id: str
    revision: int = 1
    model: str
    score: float | None = None
    decision: Decision = "unscored"
    used: list[Modality] = []
    ocr_text: str = ""
    comments_seen: int = 0
    match: None = None
    explanation: Explanation = Explanation()
    notes: list[str] = []


class Alert(BaseModel):
    alert_id: str
    """One for each post, through every change of state and every repeated delivery."""
    state: AlertState
    post_id: str
    reason: str
    text: str = ""
    """The start of the post."""
    url: str | None = None
    verdict: Verdict | None = None
    """None when the post was deleted."""
