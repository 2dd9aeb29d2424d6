"""When a post's alert opens, is retracted, or opens again."""

import uuid

from workers.store.posts import PostState
from workers.verdict import Alert, AlertState, Decision, Verdict

_ALERT_IDS = uuid.UUID("6d0c1f0e-52b7-4a37-9d6b-0b8f4c1e7a52")
EXCERPT = 1000


def _alert_id(post_id: str) -> str:
    return str(uuid.uuid5(_ALERT_IDS, post_id))


def next_state(post: PostState, decision: Decision | None) -> AlertState | None:
    """None when nothing is to be said."""
    is_open = post.alert in ("open", "reopened")
    if decision != "alert":
        return "retracted" if is_open else None
    if is_open or not post.may_alert:
        return None
    return "reopened" if post.alert else "open"


def alert_for(post: PostState, verdict: Verdict) -> Alert | None:
    state = next_state(post, verdict.decision)
    if state is None:
        return None
    return Alert(
        alert_id=_alert_id(post.id),
        state=state,
        post_id=post.id,
        reason=f"the decision is {verdict.decision}"
        + (f", with a score of {verdict.score}" if verdict.score is not None else ""),
        text=(post.text or verdict.ocr_text)[:EXCERPT],
        url=post.url,
        verdict=verdict,
    )


def retraction_of_deleted(post_id: str) -> Alert:
    reason = "the post was deleted"
    return Alert(alert_id=_alert_id(post_id), state="retracted", post_id=post_id, reason=reason)
