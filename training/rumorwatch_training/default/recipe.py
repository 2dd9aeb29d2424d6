"""`train default`: the shipped model's recipe, from the pretrained encoder."""

import logging
import random
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from rumorwatch_training.data.batches import Example
from rumorwatch_training.data.image_cache import analyse_images, evidence_of
from rumorwatch_training.data.labels import LabelledPost, labelled_texts
from rumorwatch_training.data.splits import apart_from, train_and_dev
from rumorwatch_training.data.texts import languages_of, texts_of
from rumorwatch_training.default import encoder, members, scales, student
from rumorwatch_training.default.added_posts import WEIGHTS, added_posts, written_pairs
from rumorwatch_training.default.denials import denial_tables
from rumorwatch_training.default.rows import drawn_rows, encoder_rows
from rumorwatch_training.default.storage import write_files
from rumorwatch_training.default.teachers import teacher_logits
from rumorwatch_training.default.text_features import TextFeatures
from rumorwatch_training.default.weighting import balanced
from rumorwatch_training.export.bundles import writing_bundle
from rumorwatch_training.fitting.checkpoints import checkpoint_folder
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.model_card import EVERYTHING, Card, Thresholds
from rumorwatch_workers.environment.progress import track
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.classifier.bundle import TEXT_ENCODER, TOKENIZER
from rumorwatch_workers.inference.classifier.pieces import Pieces, TextEncoder
from rumorwatch_workers.inference.classifier.scorer import Scorer
from rumorwatch_workers.inference.classifier.sentence_reader import read_sentences
from rumorwatch_workers.inference.classifier.tables import Tables
from rumorwatch_workers.inference.images.encoder import ARCHITECTURES

log = logging.getLogger(__name__)

METHOD = "default"
# Analysing an image takes as long as training on twenty posts, and images have little to say.
MAX_IMAGES = 300
ROUGH_STEP = 4
LEAST_DISTILLING_WEIGHT = 0.4
# A teacher's dev loss is only logged, so a sample will do.
TEACHER_DEV_STEP = 4


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    out: Path
    unseen: Sequence[LabelledPost] = ()
    """Ordinary posts that are kept out of training, and set the thresholds."""
    seed: int = 0
    weights: Mapping[str, float] = field(default_factory=dict)
    """What a post counts, for the sources whose posts do not count 1."""
    unlabelled: Sequence[str] = ()
    """More texts on which the served encoder learns to follow the larger ones."""
    teachers: Mapping[str, str] = field(default_factory=dict)
    """By language, a large pretrained model."""

    def train(
        self,
        posts: Sequence[LabelledPost],
        image_encoder: str | None = None,
        pretrained: str | None = None,
        epochs: int | None = None,
    ) -> Card:
        """What is done stays under the home folder until the end, so a stopped run resumes."""
        image_encoder, pretrained = image_encoder or "resnet50", pretrained or encoder.PRETRAINED
        train_posts, dev_posts = self._parts(posts)
        languages = tuple(languages_of(self._evidence(train_posts)))
        train_posts += added_posts(train_posts, self.seed)
        held = self._for_thresholds() or [item for item in dev_posts if not item.is_rumor]
        dev_posts = dev_posts + written_pairs("dev")
        train_evidence, dev_evidence = self._evidence(train_posts), self._evidence(dev_posts)
        shown = [item.fingerprint(pretrained) for item in train_evidence]
        labels = [item.label for item in train_posts]
        schedule = encoder.SCHEDULE._replace(seed=self.seed)
        facts = shown, labels, self._weights, schedule, self.unlabelled, self.teachers
        work = checkpoint_folder(self.settings.home, *facts)

        text_encoder = encoder.Encoder(pretrained, texts_of(train_evidence))
        text_encoder.tokenizer.save(str(work / TOKENIZER), pretty=False)
        train = _examples(train_posts, train_evidence, work, languages)
        dev = _examples(dev_posts, dev_evidence, work, languages)
        log.info("%d training posts, %d dev posts", len(train), len(dev))
        text_encoder.fine_tune(
            partial(drawn_rows, train, balanced(train, self._weights)),
            encoder_rows(dev),
            schedule._replace(epochs=epochs or schedule.epochs),
            work / "encoder.pt",
        )
        text_encoder = self._distilled(text_encoder, train, dev, work, languages, epochs)
        text_encoder.export(work / TEXT_ENCODER)

        pictured = [item for item in train_posts if item.post.images]
        tables = members.first_tables(text_encoder.tokenizer, text_encoder.direction())
        tables |= self._image_tables(pictured, image_encoder)
        graph, rng = TextEncoder(work / TEXT_ENCODER), random.Random(self.seed)
        tables = self._text_tables(tables, train, dev, graph)
        rumors = [item.post.text for item in dev_posts if item.is_rumor]
        tables |= denial_tables(graph, Pieces(work / TOKENIZER), rumors, dev, rng)
        has_comments = any(example.reading.comments for example in train)
        card = Card(
            name=METHOD,
            method=METHOD,
            uses=tuple(name for name in EVERYTHING if name != "comments" or has_comments),
            reads_passages=True,
            text_encoder=Path(pretrained).name,
            image_encoder=image_encoder if pictured else None,
            languages=list(languages),
            graphs=[],
            thresholds=Thresholds(alert=1, review=1),
            data=dict(sorted(Counter(example.source for example in train).items())),
            seed=self.seed,
        )
        self._write(card, tables, work, held)
        shutil.rmtree(work)
        return card

    @property
    def _weights(self) -> dict[str, float]:
        return {**WEIGHTS, **self.weights}

    def _distilled(
        self,
        text_encoder: encoder.Encoder,
        train: list[Example],
        dev: list[Example],
        work: Path,
        languages: tuple[str, ...],
        epochs: int | None,
    ) -> encoder.Encoder:
        posts = labelled_texts("unlabelled", self.unlabelled, "non-rumor")
        rows = train + _examples(posts, self._evidence(posts), work, languages)
        weights = np.zeros(len(rows))
        weights[: len(train)] = balanced(train, self._weights)
        for language, pretrained in self.teachers.items():
            places = [at for at, row in enumerate(rows) if row.reading.language == language]
            asked, kept_in = [rows[at] for at in places], work / f"teacher-{language}.npy"
            held = [row for row in dev if row.reading.language == language][::TEACHER_DEV_STEP]
            logits = teacher_logits(
                pretrained, text_encoder.tokenizer, asked, weights[places], held, self.seed, kept_in
            )
            for at, logit in zip(places, logits.tolist(), strict=True):
                rows[at] = replace(rows[at], teacher_logit=logit)
        return student.distilled(
            text_encoder,
            partial(drawn_rows, rows, np.maximum(weights, LEAST_DISTILLING_WEIGHT)),
            encoder_rows(dev),
            student.SCHEDULE._replace(seed=self.seed, epochs=epochs or student.SCHEDULE.epochs),
            work / "student.pt",
        )

    def _parts(
        self, posts: Sequence[LabelledPost]
    ) -> tuple[list[LabelledPost], list[LabelledPost]]:
        """Here no near-duplicate of a held-out post is kept, whatever its own set's split says."""
        held = [*(item for item in posts if item.part == "test"), *self.unseen]
        train, dev = (apart_from(part, held) for part in train_and_dev(posts))
        return apart_from(train, dev), dev

    def _for_thresholds(self) -> list[LabelledPost]:
        """A rumor that proved true is no ordinary post."""
        ordinary = [item for item in self.unseen if item.label == "non-rumor"]
        return ordinary if len(ordinary) >= scales.ORDINARY_FOR_THRESHOLDS else []

    def _evidence(self, posts: Sequence[LabelledPost]) -> list[Evidence]:
        return evidence_of(posts, self.settings, None, ("text", "comments"))

    def _text_tables(
        self, tables: Tables, train: list[Example], dev: list[Example], graph: TextEncoder
    ) -> Tables:
        weights = self._weights
        tables = tables | {
            "grams": members.fit_grams(train, weights),
            "comment_grams": members.fit_comments(train, self.seed),
        }
        readings = [example.reading for example in dev]
        features = TextFeatures.of(readings, graph, tables)
        tables = members.weighed(tables, dev, balanced(dev, weights), features)
        if self._for_thresholds():  # The dev posts are then free, and may be the newest of all.
            tables["grams"] = members.fit_grams(train + dev, weights)
        return tables

    def _image_tables(self, pictured: Sequence[LabelledPost], image_encoder: str) -> Tables:
        chosen = random.Random(self.seed).sample(pictured, min(len(pictured), MAX_IMAGES))
        labels = {item.post.images[0]: item.is_rumor for item in chosen}
        analyses = analyse_images(labels, self.settings, image_encoder)
        means = np.array([image.regions().mean(0, np.float32) for image in analyses.values()])
        return members.fit_images(
            means.reshape(-1, ARCHITECTURES[image_encoder].channels),
            np.array([labels[path] for path in analyses], int),
        )

    def _write(self, card: Card, tables: Tables, work: Path, held: list[LabelledPost]) -> None:
        evidence = evidence_of(held, self.settings, card.image_encoder, card.uses)
        with writing_bundle(card, self.out) as folder:
            # Whether a sentence is read again depends on its scale, so the first scales are rough.
            for step in (ROUGH_STEP, 1):
                write_files(tables, work, folder)
                card.save(folder)
                peaks = scales.peaks_of(Scorer(folder), evidence[::step], held[::step])
                by_script = scales.thresholds_by_script(peaks)
                tables = tables | {"scales": scales.rescaled(tables["scales"], by_script)}
            card.thresholds = next(iter(by_script.values()))
            card.metrics = {"ordinary_posts": Counter(peak.script for peak in peaks)}
            write_files(tables, work, folder)


def _examples(
    posts: Sequence[LabelledPost],
    evidence: Sequence[Evidence],
    folder: Path,
    languages: tuple[str, ...],
) -> list[Example]:
    pieces = Pieces(folder / TOKENIZER)
    examples = [
        Example(item.source, read_sentences(known, pieces, languages), [], int(item.is_rumor))
        for item, known in zip(posts, track(evidence, "Reading posts"), strict=True)
    ]
    return [example for example in examples if example.reading.sentence_starts]
