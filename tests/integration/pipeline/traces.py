"""Where in the store a word still is."""

from rumorwatch_workers.domain.verdicts import Explanation
from rumorwatch_workers.store.explanations import unpack

_STORED = "explanation, packed, text FROM attention_maps AS map JOIN posts ON id = post_id"
HOOK = {"webhook_url": "http://127.0.0.1:1/", "webhook_secret": "x"}
"""With these settings, messages for the webhook stay in the outbox. Nothing sends them."""


def tables_with(query, word):
    names = query("SELECT tablename FROM pg_tables WHERE schemaname = 'rumorwatch'")
    found = "SELECT FROM {} AS r WHERE strpos(r::text, %s) + strpos(r::text, %s) > 0"
    tables = {name for (name,) in names if query(found.format(name), word, word.encode().hex())}
    maps = query(f"SELECT {_STORED}")
    return tables | {"attention_maps" for columns in maps if word in str(unpack(*columns))}


def explanations_of(query, post_id="p"):
    """By revision, in their order."""
    statement = f"SELECT map.revision, {_STORED} WHERE post_id = %s"
    rows = query(f"{statement} ORDER BY 1", post_id)
    return {revision: Explanation(**unpack(*columns)) for revision, *columns in rows}
