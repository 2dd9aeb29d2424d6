"""Trains one of the five papers' methods, and writes it as a bundle."""

import hashlib
import shutil
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from rumorwatch_training.data.batches import Batch
from rumorwatch_training.data.labels import FOUR_CLASSES, IS_RUMOR
from rumorwatch_training.device import DEVICE
from rumorwatch_training.export.bundles import writing_bundle
from rumorwatch_training.export.cards import new_card, taught_modalities
from rumorwatch_training.fitting.checkpoints import checkpoint_folder
from rumorwatch_training.fitting.epochs import Schedule, fit
from rumorwatch_training.methods import METHODS, Method
from rumorwatch_training.methods.clkd_losses import student_loss
from rumorwatch_training.methods.dataset import TrainingData
from rumorwatch_training.methods.learner import Learner, dev_loss, logits_of
from rumorwatch_training.methods.network import Shape
from rumorwatch_training.methods.served import export_network
from rumorwatch_workers.domain.model_card import Card, Modalities
from rumorwatch_workers.inference.classifier import bundle
from rumorwatch_workers.inference.classifier.words import Vocabulary
from rumorwatch_workers.inference.images.encoder import ARCHITECTURES

STUDENT_RATE = 1e-3
SAMPLE_IMAGES = 400


class Run(NamedTuple):
    """One training of a method. Its checkpoints lie under the home folder, so it resumes."""

    name: str
    dataset: TrainingData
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
        recipe = self.dataset.fingerprint, self.method, self.ablation, self.seed
        return checkpoint_folder(self.home, *recipe)


def fit_method(run: Run) -> Learner:
    """Of a method with students, the teacher."""
    learner, dataset = _new_learner(run), run.dataset
    measure = partial(dev_loss, dev=dataset.dev)
    fit(learner, dataset.train, learner.loss, measure, run.schedule, run.work / f"{run.name}.pt")
    return learner


def write_method(run: Run, learner: Learner, out: Path) -> Card:
    name, dataset, _, ablation, seed, _ = run
    method = run.method
    learners = dict.fromkeys(taught_modalities(dataset.train), learner)
    if method.has_students:
        learners = _distil(learner, dataset, run.schedule, run.work)
    card = new_card(
        dataset.train,
        name="-".join(filter(None, (name, ablation))),
        method=name,
        ablation=ablation,
        uses=method.uses,
        needs_words=method.needs_words or not dataset.encoder,
        classes=list(dataset.classes) if dataset.classes == FOUR_CLASSES else [],
        text_encoder=dataset.bert[0] if dataset.bert else None,
        image_encoder=dataset.encoder,
        languages=dataset.languages,
        seed=seed,
    )
    with writing_bundle(card, out, dataset.dev_evidence, dataset.dev_posts) as folder:
        is_rumor = [IS_RUMOR[label] for label in dataset.classes]
        for modalities, exported in learners.items():
            export_network(exported.network, modalities, is_rumor, folder / modalities.graph)
        _write_lexicon(learner, dataset, folder)
    shutil.rmtree(run.work)
    return card


def _new_learner(run: Run) -> Learner:
    _, dataset, _, ablation, seed, _ = run
    method = run.method
    vectors = dataset.word_vectors(method.word2vec, seed) if method.word2vec else None
    torch.manual_seed(seed)
    width = method.word2vec or np.shape(dataset.train[0].states)[1]  # type: ignore[arg-type]
    channels = ARCHITECTURES[dataset.encoder].channels if dataset.encoder else 1
    network = method.network(Shape(width, channels, len(dataset.classes), ablation))
    if seen := [example for example in dataset.train if example.images]:
        sample = [example.regions for example in seen[:: 1 + len(seen) // SAMPLE_IMAGES]]
        network.init_from_data(torch.from_numpy(np.stack(sample)).float())
    return Learner(network, vectors).to(DEVICE)


def _distil(
    teacher: Learner, dataset: TrainingData, schedule: Schedule, work: Path
) -> dict[Modalities, Learner]:
    """A student for each set of evidence. Each starts from the teacher, and keeps its vectors."""
    teacher_logits = logits_of(teacher, dataset.train)
    work /= hashlib.sha256(teacher_logits.cpu().numpy().tobytes()).hexdigest()[:16]
    schedule = schedule._replace(
        epochs=max(1, schedule.epochs // 4), learning_rate=STUDENT_RATE, patience=1
    )

    def loss_of(student: Learner, modalities: Modalities, batch: Batch) -> Tensor:
        with student.training_precision():
            logits = student(batch, modalities)
        return student_loss(logits.float(), teacher_logits[batch.indices], batch.labels)

    students = {modalities: deepcopy(teacher) for modalities in taught_modalities(dataset.train)}
    for modalities, student in students.items():
        assert student.vectors is not None
        student.vectors.requires_grad_(False)
        loss, measure = (
            partial(loss_of, student, modalities),
            partial(dev_loss, dev=dataset.dev, modalities=modalities),
        )
        fit(
            student,
            dataset.train,
            loss,
            measure,
            schedule,
            (work / modalities.graph).with_suffix(".pt"),
        )
    return students


def _write_lexicon(learner: Learner, dataset: TrainingData, folder: Path) -> None:
    if dataset.bert:
        shutil.copytree(dataset.bert[1], folder, dirs_exist_ok=True)
    elif learner.vectors is not None and isinstance(dataset.lexicon, Vocabulary):
        save_file({"words": learner.vectors.detach().cpu().half()}, folder / bundle.EMBEDDINGS)
        (folder / bundle.VOCABULARY).write_bytes(dataset.lexicon.to_bytes())
