"""`train default --from`: learns from moderators' rulings, although they are no fair sample.

Moderators rule on what the model flagged. Fitted as they are, such labels say that whatever reads
like a rumor is often none, and undo what the model knew. Three things prevent that:

1. The old logit gets a slope and an intercept of its own, which take up the effect of the selection
   and are then thrown away. The weights learn only what is left to explain.
2. A sample of the feed stands for the posts that nobody saw, as weak examples of ordinary posts.
3. The scores are shifted so that ordinary posts are flagged as often as before.
"""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rumorwatch_training.data.datasets import read_data_sets
from rumorwatch_training.data.image_cache import evidence_of
from rumorwatch_training.data.labels import LabelledPost, labelled_texts
from rumorwatch_training.data.splits import apart_from, distinct
from rumorwatch_training.default.added_posts import written_ordinary
from rumorwatch_training.default.linear import regress
from rumorwatch_training.default.storage import write_files
from rumorwatch_training.default.text_features import TextFeatures, script_of
from rumorwatch_training.export.bundles import writing_bundle
from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.errors import SetupError
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.model_card import FORMAT_VERSION, Card
from rumorwatch_workers.domain.verdicts import Modality
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.classifier.passage_model import PassageModel
from rumorwatch_workers.inference.classifier.scorer import open_bundle
from rumorwatch_workers.inference.classifier.tables import Tables
from rumorwatch_workers.moderation.labels import FEED_SAMPLE
from rumorwatch_workers.readers.files import Reader

PENALTY = 0.5
# A post that nobody saw may be a rumor, so it counts as this much of a ruling.
UNSEEN_WEIGHT = 0.2
# However little the old logit explains among the flagged, it keeps this much of its say.
LEAST_SLOPE = 0.3
# This share of the ordinary posts, those that score highest, keep their mean score.
ANCHORED_SHARE = 0.1
MIN_ANCHORS = 30
# But those may be rumors that have just been learned, so a usual post's logit drops at most this.
MAX_DROP = 0.5
# Passages are compared below the very top, for the same reason.
DRIFT_QUANTILES = (0.7, 0.8, 0.9)
MIN_OF_EACH_LABEL = 3

RUMOR, ORDINARY, UNSEEN, WRITTEN = range(4)


class Lessons(NamedTuple):
    """A row for each post."""

    features: TextFeatures
    roles: Array
    """RUMOR or ORDINARY by a label, UNSEEN in the feed, or WRITTEN for the recipe."""
    scripts: Array
    """Rows of the table `scales`."""

    def logits(self, tables: Tables) -> Array:
        slopes, intercepts = tables["scales"][self.scripts].T
        return np.asarray(slopes * self.features.members(tables).sum(axis=1) + intercepts)


def retrain(
    start: Path,
    data: Sequence[Path],
    out: Path,
    settings: Settings,
    splits: Sequence[str] = (),
    reader: Reader | None = None,
) -> Card:
    """From data sets, with the samples of the feed that `rumorwatch labels` puts beside them."""
    feed = [text for folder in data for text in _feed_texts(folder / FEED_SAMPLE)]
    return continue_from(start, read_data_sets(data, splits, reader), feed, out, settings)


def _feed_texts(path: Path) -> list[str]:
    lines = path.read_bytes().splitlines() if path.exists() else []
    try:
        return [str(json.loads(line)["text"]) for line in lines if line.strip()]
    except (ValueError, KeyError, TypeError) as error:
        raise SetupError(f"{path} is damaged; write it again with `rumorwatch labels`") from error


def continue_from(
    start: Path, posts: Sequence[LabelledPost], feed: Sequence[str], out: Path, settings: Settings
) -> Card:
    """The encoder, the weights of comments and images, and the thresholds stay as they are."""
    model = open_bundle(start)
    if not isinstance(model, PassageModel):
        raise SetupError(
            f"{start} was not made by `train default` of 0.3.0 or later; start from `shipped`"
        )
    held = [item for item in posts if item.part == "test"]
    labelled = distinct(apart_from([item for item in posts if item.part != "test"], held))
    unseen = distinct(apart_from(labelled_texts("feed", feed, "non-rumor"), posts))
    uses: list[Modality] = ["text"]
    evidence = evidence_of([*labelled, *unseen], settings, None, uses)
    roles = [RUMOR if item.is_rumor else ORDINARY for item in labelled] + [UNSEEN] * len(unseen)
    lessons = lessons_of(model, evidence, roles)
    rumors, ordinary, *_ = np.bincount(lessons.roles)
    if min(rumors, ordinary + UNSEEN_WEIGHT * len(unseen)) < MIN_OF_EACH_LABEL:
        raise SetupError(
            f"this needs {MIN_OF_EACH_LABEL} rumors and as many ordinary posts to learn from, "
            f"and has {rumors} and {ordinary}"
        )

    data = Counter(model.card.data) + Counter(item.source for item in labelled)
    changes = {"name": model.card.method, "data": dict(data), "metrics": {}}
    card = model.card.model_copy(update=changes | {"format_version": FORMAT_VERSION})
    with writing_bundle(card, out) as folder:
        tables = learned(model.tables, lessons)
        write_files(tables, start, folder)
        anchors = [*evidence[len(labelled) :], *(Evidence("", text) for text in written_ordinary())]
        scales = tables["scales"].copy()
        scales[:, 1] -= _passage_drift(model, PassageModel(folder, card), anchors)
        write_files(tables | {"scales": scales}, start, folder)
    return card


def _passage_drift(old: PassageModel, new: PassageModel, anchors: Sequence[Evidence]) -> Array:
    """For each script, how far the best passages of ordinary posts have risen.

    New weights add noise, and a long post's best passage collects it though its whole does not.
    """
    readings = [reading for reading in map(old.read, anchors) if reading.sentence_starts]
    logits = np.array([[model.best_logit(reading) for reading in readings] for model in (old, new)])
    scripts, drift = np.array([*map(script_of, readings)]), np.zeros(2)
    for script in np.unique(scripts):
        before, after = np.quantile(logits[:, scripts == script], DRIFT_QUANTILES, axis=1).mean(0)
        drift[script] = max(0, after - before)
    return drift


def lessons_of(model: PassageModel, evidence: Sequence[Evidence], roles: Sequence[int]) -> Lessons:
    """Of those that the model can read, followed by the written posts."""
    written = [Evidence("", text) for text in written_ordinary()]
    pairs = zip([*evidence, *written], [*roles, *[WRITTEN] * len(written)], strict=True)
    rows = [
        (reading, role) for post, role in pairs if (reading := model.read(post)).sentence_starts
    ]
    return Lessons(
        TextFeatures.of([reading for reading, _ in rows], model.encoder, model.tables),
        np.array([role for _, role in rows]),
        np.array([script_of(reading) for reading, _ in rows], int),
    )


def learned(tables: Tables, lessons: Lessons) -> Tables:
    before = lessons.logits(tables)
    (rows,) = np.nonzero(lessons.roles != WRITTEN)
    labels = lessons.roles[rows] == RUMOR
    weights = np.where(lessons.roles[rows] == UNSEEN, UNSEEN_WEIGHT, 1)
    old = before[rows]
    (extra,), intercept = regress(old[:, None], labels, 1, weights, LEAST_SLOPE * old, np.zeros(1))
    offsets = (LEAST_SLOPE + extra) * old + intercept
    changed = lessons.features.part(rows).corrected(tables, labels, weights, offsets, PENALTY)
    return _anchored(changed, lessons, before)


def _anchored(tables: Tables, lessons: Lessons, before: Array) -> Tables:
    """By the feed in each script, or where it has too few posts by the written ones."""
    after, scales = lessons.logits(tables), tables["scales"].copy()
    for script in np.unique(lessons.scripts):
        unseen, written = (
            (lessons.scripts == script) & (lessons.roles == role) for role in (UNSEEN, WRITTEN)
        )
        anchors = unseen if unseen.sum() >= MIN_ANCHORS else written
        highest = int(np.ceil(ANCHORED_SHARE * anchors.sum()))
        at_top = (np.sort(before[anchors]) - np.sort(after[anchors]))[-highest:].mean()
        usual = np.median((before - after)[anchors])
        scales[script, 1] += max(at_top, usual - MAX_DROP)
    return tables | {"scales": scales}
