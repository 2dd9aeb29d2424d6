"""Adding bundles to the store, and choosing which is live. Workers follow with their next batch."""

import hashlib
from pathlib import Path
from typing import Any

from workers.errors import RefusedError
from workers.pipeline import Pipeline
from workers.scoring.bundle import FILES, Bundle
from workers.scoring.card import CARD, Card, Thresholds
from workers.store import acts, deployment
from workers.store.database import Cursor


def listing(pipeline: Pipeline) -> list[dict[str, Any]]:
    own = pipeline.models.own.card
    with pipeline.database.transaction() as cursor:
        deployed, cards = deployment.current(cursor), {own.name: own} | deployment.cards(cursor)
    roles = {deployed.shadow: "shadow", deployed.live or own.name: "live"}
    shown = {"method", "languages", "thresholds", "data"}
    return [
        {"name": name, "role": roles.get(name, "idle")} | card.model_dump(include=shown)
        for name, card in cards.items()
    ]


def add(pipeline: Pipeline, name_or_folder: str) -> str:
    """Returns the model's name. A folder's bundle is tried, and then copied into the store."""
    folder = Path(name_or_folder)
    card = Bundle(folder).card if folder.is_dir() else None
    with pipeline.database.transaction() as cursor:
        known = {pipeline.models.own.card.name: pipeline.models.own.card} | deployment.cards(cursor)
        if card is None and name_or_folder not in known:
            raise RefusedError(
                f"{name_or_folder} is neither a folder nor in `rumorwatch models list`"
            )
        if card is None:  # Stored too, since another worker may have started with another.
            folder, card = pipeline.models.own.folder, known[name_or_folder]
        elif card.name in known and card.thresholds != known[card.name].thresholds:
            card = _with_thresholds(card, card.thresholds)
        _store(cursor, card, folder)
    return card.name


def with_thresholds(pipeline: Pipeline, thresholds: Thresholds) -> str:
    """Store the live model again with these, so that they can be rolled back like any model."""
    live = pipeline.live_scorer()
    card = _with_thresholds(live.card, thresholds)
    with pipeline.database.transaction() as cursor:
        _store(cursor, card, live.folder)
    return card.name


def _with_thresholds(card: Card, thresholds: Thresholds) -> Card:
    mark = hashlib.sha256(thresholds.model_dump_json().encode()).hexdigest()[:6]
    name = f"{card.name.partition('+')[0]}+{mark}"
    return card.model_copy(update={"name": name, "thresholds": thresholds})


def _store(cursor: Cursor, card: Card, folder: Path) -> None:
    if card.name not in deployment.cards(cursor):
        paths = [folder / name for name in (*FILES, *card.graphs)]
        files = {path.name: path.read_bytes() for path in paths if path.exists()}
        deployment.add_model(cursor, card, files | {CARD: card.model_dump_json(indent=2).encode()})


def promote(pipeline: Pipeline, who: str, name: str) -> None:
    with pipeline.database.transaction() as cursor:
        deployment.change(cursor, "shadow = nullif(shadow, %s)", name)
        if deployment.current(cursor).live != name:
            deployment.change(cursor, "promoted = promoted || %s::text", name)
            acts.record(cursor, who, "promote", name)


def roll_back(pipeline: Pipeline, who: str) -> str:
    """Returns the name of the model that is then live."""
    with pipeline.database.transaction() as cursor:
        deployment.hold(cursor)
        if (live := deployment.current(cursor).live) is None:
            raise RefusedError("no model has been promoted, so there is none to go back to")
        deployment.change(cursor, "promoted = trim_array(promoted, 1)")
        acts.record(cursor, who, "rollback", live)
        return deployment.current(cursor).live or pipeline.models.own.card.name


def shadow(pipeline: Pipeline, who: str, name: str | None) -> None:
    with pipeline.database.transaction() as cursor:
        deployment.change(cursor, "shadow = %s", name)
        acts.record(cursor, who, "shadow", name or "-")


def remove(pipeline: Pipeline, name: str) -> None:
    with pipeline.database.transaction() as cursor:
        deployment.hold(cursor)
        deployed = deployment.current(cursor)
        if name in (deployed.live, deployed.shadow) or name not in deployment.cards(cursor):
            raise RefusedError(f"{name} is live, is in shadow, or is not in the store")
        deployment.change(cursor, "promoted = array_remove(promoted, %s)", name)
        deployment.remove_model(cursor, name)
