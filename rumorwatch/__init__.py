"""rumorwatch: streaming rumor moderation.

>>> import rumorwatch
>>> (verdict,) = rumorwatch.score([{"id": "p1", "text": "The library opens at nine."}])
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rumorwatch.api import BadRecordError, Rumorwatch, Verdict, score

__all__ = ["BadRecordError", "Rumorwatch", "Verdict", "score"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'rumorwatch' has no attribute {name!r}")
    from rumorwatch import api

    return getattr(api, name)
