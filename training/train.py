"""Trains one of the five papers' methods, and writes it as a bundle."""

import hashlib
import shutil
from collections import Counter
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from training.batches import Batch, Example
from training.bundles import export_network, writing_bundle
from training.device import DEVICE
from training.epochs import Schedule, fit
from training.labels import FOUR_CLASSES, IS_RUMOR
from training.learner import Learner, dev_loss, logits_of
from training.material import Material
from training.methods import METHODS, Method
from training.methods.clkd_losses import student_loss
from training.methods.network import Shape
from training.thresholds import set_thresholds
from workers.images.encoder import ARCHITECTURES
from workers.scoring import bundle
from workers.scoring.card import Card, Sight, Thresholds
from workers.scoring.words import Vocabulary

STUDENT_RATE = 1e-3
SAMPLE_IMAGES = 400


class Run(NamedTuple):
    """One training of a method. Its checkpoints lie under the home folder, so it resumes."""

    name: str
    material: Material
    home: Path
    ablation: str | None = None
    seed: int = 0
    epochs: int | None = None

    @property
    def method(self) -> Method:
        return METHODS[self.name].ablated(self.ablation)

    @property
    def schedule(self) -> Schedule:
        usual = self.method.schedule
        return usual._replace(seed=self.seed, epochs=self.epochs or usual.epochs)

    @property
    def work(self) -> Path:
        recipe = repr([self.material.fingerprint, self.method, self.ablation, self.seed])
        return self.home / "checkpoints" / hashlib.sha256(recipe.encode()).hexdigest()[:16]


def fit_method(run: Run) -> Learner:
    """Of a method with students, the teacher."""
    learner, material = _new_learner(run), run.material
    measure = partial(dev_loss, dev=material.dev)
    fit(learner, material.train, learner.loss, measure, run.schedule, run.work / f"{run.name}.pt")
    return learner


def write_method(run: Run, learner: Learner, out: Path) -> Card:
    name, material, _, ablation, seed, _ = run
    method = run.method
    learners = dict.fromkeys(_sights(material.train), learner)
    if method.has_students:
        learners = _distil(learner, material, run.schedule, run.work)
    card = Card(
        name="-".join(filter(None, (name, ablation))),
        method=name,
        ablation=ablation,
        uses=method.uses,
        needs_words=method.needs_words or not material.encoder,
        classes=list(material.classes) if material.classes == FOUR_CLASSES else [],
        text_encoder=material.bert[0] if material.bert else None,
        image_encoder=material.encoder,
        languages=material.languages,
        graphs=[sight.graph for sight in learners],
        thresholds=Thresholds(alert=1, review=1),
        data=dict(sorted(Counter(example.source for example in material.train).items())),
        seed=seed,
        figures={},
    )
    with writing_bundle(card, out) as folder:
        is_rumor = [IS_RUMOR[label] for label in material.classes]
        for sight, own in learners.items():
            export_network(own.network, sight, is_rumor, folder / sight.graph)
        _write_lexicon(learner, material, folder)
        set_thresholds(card, folder, material.dev_evidence, material.dev_posts)
    shutil.rmtree(run.work)
    return card


def _new_learner(run: Run) -> Learner:
    _, material, _, ablation, seed, _ = run
    method = run.method
    vectors = material.word_vectors(method.word2vec, seed) if method.word2vec else None
    torch.manual_seed(seed)
    width = method.word2vec or np.shape(material.train[0].states)[1]  # type: ignore[arg-type]
    channels = ARCHITECTURES[material.encoder].channels if material.encoder else 1
    network = method.network(Shape(width, channels, len(material.classes), ablation))
    if seen := [example for example in material.train if example.images]:
        sample = [example.regions for example in seen[:: 1 + len(seen) // SAMPLE_IMAGES]]
        network.look_at(torch.from_numpy(np.stack(sample)).float())
    return Learner(network, vectors).to(DEVICE)


def _sights(train: list[Example]) -> list[Sight]:
    """Only those graphs that the data can teach."""
    images = {False, any(example.images for example in train)}
    comments = {False, any(example.reading.comments for example in train)}
    return [Sight(image, thread) for image in sorted(images) for thread in sorted(comments)]


def _distil(
    teacher: Learner, material: Material, schedule: Schedule, work: Path
) -> dict[Sight, Learner]:
    """A student for each set of evidence. Each starts from the teacher, and keeps its vectors."""
    lessons = logits_of(teacher, material.train)
    work /= hashlib.sha256(lessons.cpu().numpy().tobytes()).hexdigest()[:16]
    schedule = schedule._replace(
        epochs=max(1, schedule.epochs // 4), learning_rate=STUDENT_RATE, patience=1
    )

    def loss_of(student: Learner, sight: Sight, batch: Batch) -> Tensor:
        return student_loss(student(batch, sight), lessons[batch.indices], batch.labels)

    students = {sight: deepcopy(teacher) for sight in _sights(material.train)}
    for sight, student in students.items():
        assert student.vectors is not None
        student.vectors.requires_grad_(False)
        loss, measure = (
            partial(loss_of, student, sight),
            partial(dev_loss, dev=material.dev, sight=sight),
        )
        fit(
            student,
            material.train,
            loss,
            measure,
            schedule,
            (work / sight.graph).with_suffix(".pt"),
        )
    return students


def _write_lexicon(learner: Learner, material: Material, folder: Path) -> None:
    if material.bert:
        shutil.copytree(material.bert[1], folder, dirs_exist_ok=True)
    elif learner.vectors is not None and isinstance(material.lexicon, Vocabulary):
        save_file({"words": learner.vectors.detach().cpu().half()}, folder / bundle.EMBEDDINGS)
        (folder / bundle.VOCABULARY).write_bytes(material.lexicon.to_bytes())
