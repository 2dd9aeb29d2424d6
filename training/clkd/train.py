"""Trains the teacher, distils its students, and writes them as a bundle."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional

from training.batches import Batch, Example, batches
from training.calibrate import calibrate
from training.clkd.losses import Learner, student_loss, teacher_loss
from training.clkd.network import EMBEDDING, REGION_CHANNELS, ClkdImrd
from training.datasets import LabelledPost
from training.device import DEVICE, load_checkpoint, save_checkpoint
from training.epochs import Schedule, fit
from training.examples import chatter, examples_of, texts_of
from training.export import export_graph
from training.image_cache import evidence_of
from training.splits import train_and_dev
from training.word_vectors import build_vocabulary, train_vectors
from workers.errors import SetupError
from workers.images import encoder
from workers.scoring import bundle
from workers.scoring.bundle import Card, Sight, Thresholds
from workers.scoring.words import Vocabulary
from workers.settings import Settings

log = logging.getLogger(__name__)

METHOD = "clkd-imrd"
EVERYTHING = Sight(image=True, comments=True)
TEACHER_RATE, STUDENT_RATE = 2e-3, 1e-3
MIN_LANGUAGE_SHARE = 0.05


def train_clkd(
    posts: Sequence[LabelledPost], out: Path, epochs: int, seed: int, settings: Settings
) -> Card:
    """Checkpoints lie under the home folder, by data and seed, so a stopped run resumes."""
    train_posts, dev_posts = train_and_dev(posts)
    if any(len({item.is_rumor for item in part}) < 2 for part in (train_posts, dev_posts)):
        raise SetupError("too little data: training and dev each need rumors and non-rumors")
    train_posts += chatter(train_posts, seed)
    evidence = evidence_of(train_posts + dev_posts, settings)
    train_evidence, dev_evidence = evidence[: len(train_posts)], evidence[len(train_posts) :]
    vocabulary = build_vocabulary(texts_of(train_evidence))
    shown = [item.fingerprint(METHOD) for item in evidence]
    recipe = repr([seed, shown, [item.is_rumor for item in train_posts], vocabulary.counts])
    work = settings.home / "checkpoints" / hashlib.sha256(recipe.encode()).hexdigest()[:16]

    train = examples_of(train_posts, train_evidence, vocabulary)
    dev = examples_of(dev_posts, dev_evidence, vocabulary)
    log.info("%d training posts, %d dev posts, %d words", len(train), len(dev), len(vocabulary))

    torch.manual_seed(seed)
    teacher = Learner(_word_vectors(train, vocabulary, seed, work / "word2vec.pt"))
    if images := [image for example in train for image in example.images]:
        sample = [image.regions() for image in images[:: 1 + len(images) // 400]]
        teacher.network.start_image_path(torch.from_numpy(np.concatenate(sample)).float())
    teacher.to(DEVICE)
    fit(
        teacher,
        train,
        lambda batch: teacher_loss(teacher, batch),
        lambda model: _dev_loss(model, dev, EVERYTHING),
        Schedule(epochs, TEACHER_RATE, seed),
        work / "teacher.pt",
    )
    teacher.embedding.weight.data = teacher.embedding.weight.data.half().float()  # As shipped.
    lessons = _logits(teacher, train, EVERYTHING)
    schedule = Schedule(max(1, epochs // 3), STUDENT_RATE, seed, patience=1)
    taught = work / hashlib.sha256(lessons.cpu().numpy().tobytes()).hexdigest()[:16]
    students = {
        sight: _distil(teacher, sight, lessons, train, dev, schedule, taught)
        for sight in _sights(train)
    }
    _write_bundle(students, vocabulary, train, seed, out)
    return calibrate(out, dev_evidence, [item.is_rumor for item in dev_posts])


def _word_vectors(train: list[Example], vocabulary: Vocabulary, seed: int, path: Path) -> Tensor:
    state = load_checkpoint(path)
    if state is None:
        sentences = [ids for e in train for ids in (e.reading.ids, *e.reading.comments.values())]
        state = {"vectors": train_vectors(sentences, len(vocabulary), EMBEDDING, seed)}
        save_checkpoint(state, path)
    vectors: Tensor = state["vectors"]
    return vectors


def _sights(train: list[Example]) -> list[Sight]:
    """Only those students that the data can teach."""
    images = {False, any(example.images for example in train)}
    comments = {False, any(example.reading.comments for example in train)}
    return [Sight(image, thread) for image in sorted(images) for thread in sorted(comments)]


def _distil(
    teacher: Learner,
    sight: Sight,
    lessons: Tensor,
    train: list[Example],
    dev: list[Example],
    schedule: Schedule,
    work: Path,
) -> Learner:
    student = deepcopy(teacher)
    student.embedding.requires_grad_(False)

    def loss_of(batch: Batch) -> Tensor:
        return student_loss(student(batch, sight), lessons[batch.indices], batch.labels)

    checkpoint = (work / sight.graph).with_suffix(".pt")
    fit(student, train, loss_of, lambda model: _dev_loss(model, dev, sight), schedule, checkpoint)
    return student


@torch.no_grad()
def _logits(model: nn.Module, examples: list[Example], sight: Sight) -> Tensor:
    logits = torch.empty(len(examples), 2, device=DEVICE)
    for batch in batches(examples):
        logits[batch.indices] = model(batch, sight)
    return logits


def _dev_loss(model: nn.Module, dev: list[Example], sight: Sight) -> float:
    labels = torch.tensor([int(example.is_rumor) for example in dev], device=DEVICE)
    return float(functional.cross_entropy(_logits(model, dev, sight), labels))


def _write_bundle(
    students: dict[Sight, Learner],
    vocabulary: Vocabulary,
    train: list[Example],
    seed: int,
    out: Path,
) -> None:
    for sight, student in students.items():
        export_student(student.network, sight, out / sight.graph)
    vectors = save({"words": next(iter(students.values())).embedding.weight.detach().cpu().half()})
    (out / bundle.EMBEDDINGS).write_bytes(vectors)
    (out / bundle.VOCABULARY).write_bytes(vocabulary.to_bytes())
    weights = vectors + b"".join((out / sight.graph).read_bytes() for sight in students)
    languages = Counter(str(example.reading.language) for example in train)
    card = Card(
        name=f"{METHOD}-{hashlib.sha256(weights).hexdigest()[:8]}",
        method=METHOD,
        image_encoder=encoder.NAME if any(sight.image for sight in students) else None,
        languages=sorted(
            name for name, n in languages.items() if n >= MIN_LANGUAGE_SHARE * len(train)
        ),
        graphs=[sight.graph for sight in students],
        thresholds=Thresholds(alert=1, review=1),
        data=dict(sorted(Counter(example.source for example in train).items())),
        seed=seed,
        figures={},
    )
    card.save(out)


def export_student(network: ClkdImrd, sight: Sight, path: Path) -> None:
    inputs = {"words": torch.zeros(1, 9, EMBEDDING), "kinds": torch.ones(1, 9, dtype=torch.int64)}
    outputs = ["score", "word_weights"]
    if sight.comments:
        inputs["comments"] = torch.zeros(1, 3, 7, EMBEDDING)
        inputs["comment_mask"] = torch.ones(1, 3, 7, dtype=torch.bool)
        outputs.append("comment_weights")
    if sight.image:
        inputs["regions"] = torch.zeros(1, 2, 49, REGION_CHANNELS)
        outputs.append("region_weights")
    varying = {name: (1, 2) if name.startswith("comment") else (1,) for name in inputs}
    export_graph(network, inputs, varying, outputs, path)
