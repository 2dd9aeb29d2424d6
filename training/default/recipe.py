"""`train default`: from the pretrained encoder, or onward from a bundle that it made."""

import hashlib
import logging
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from training.batches import Example
from training.bundles import writing_bundle
from training.default import encoder, members
from training.default.everyday import everyday_posts
from training.image_cache import evidence_of
from training.labels import LabelledPost
from training.material import languages_of, texts_of
from training.splits import apart_from, train_and_dev
from training.text_encoder import states_of
from training.thresholds import set_thresholds
from workers.errors import SetupError
from workers.images.encoder import ARCHITECTURES
from workers.progress import track
from workers.scoring.bundle import EMBEDDINGS, TEXT_ENCODER, TOKENIZER, Bundle
from workers.scoring.card import EVERYTHING, Card, Sight, Thresholds
from workers.scoring.evidence import Evidence
from workers.scoring.pieces import Pieces
from workers.scoring.reading import read
from workers.settings import Settings

log = logging.getLogger(__name__)

METHOD = "default"
# With fewer, the 1% of ordinary posts that may alert is less than three posts.
ORDINARY_FOR_THRESHOLDS = 300


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    out: Path
    unseen: Sequence[LabelledPost] = ()
    """Ordinary posts of other sources. They are kept out of training, and set the thresholds."""
    seed: int = 0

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
        train_posts += everyday_posts(train_posts, self.seed)
        sees = image_encoder if any(item.post.images for item in train_posts) else None
        train_evidence, dev_evidence = (
            self._evidence(own, sees) for own in (train_posts, dev_posts)
        )
        shown = [item.fingerprint(pretrained) for item in train_evidence]
        recipe = repr([shown, [item.label for item in train_posts], self.seed, encoder.SCHEDULE])
        work = self.settings.home / "checkpoints" / hashlib.sha256(recipe.encode()).hexdigest()[:16]
        work.mkdir(parents=True, exist_ok=True)

        reader = encoder.Reader(pretrained, texts_of(train_evidence))
        reader.tokenizer.save(str(work / TOKENIZER), pretty=False)
        train = _examples(train_posts, train_evidence, work)
        dev = _examples(dev_posts, dev_evidence, work)
        log.info("%d training posts, %d dev posts", len(train), len(dev))
        weights = members.balanced(train)
        schedule = encoder.SCHEDULE._replace(
            seed=self.seed, epochs=epochs or encoder.SCHEDULE.epochs
        )
        reader.fine_tune(_messages(train), weights, _messages(dev), schedule, work / "encoder.pt")
        reader.export(work / TEXT_ENCODER)

        dev = self._with_states(dev, work)
        tables = members.fit_members(
            train, weights, ARCHITECTURES[image_encoder].channels, self.seed
        )
        members.join_text_members(tables, reader.direction(), dev)
        members.calibrate_mix(tables, dev, languages := languages_of(train_evidence))
        if self._for_thresholds():  # The dev posts are then free, and they may be the newest.
            members.learn_lessons(tables, dev, members.balanced(dev), is_fair=True)
        threads = {False, any(example.reading.comments for example in train)}
        sights = [Sight(image, thread) for image in {False, bool(sees)} for thread in threads]
        card = Card(
            name=METHOD,
            method=METHOD,
            text_encoder=Path(pretrained).name,
            image_encoder=sees,
            languages=languages,
            graphs=[sight.graph for sight in sorted(sights)],
            thresholds=Thresholds(alert=1, review=1),
            data=dict(sorted(Counter(example.source for example in train).items())),
            seed=self.seed,
            figures={},
        )
        self._write(card, tables, work, dev_posts)
        shutil.rmtree(work)
        return card

    def continue_from(self, start: Path, posts: Sequence[LabelledPost]) -> Card:
        """The encoder stays as it is, and so do the thresholds unless there are posts enough."""
        card = Bundle(start).card
        if card.method != METHOD:
            raise SetupError(f"{start} was not made by `train default`, so it cannot go on")
        lessons = self._fresh([item for item in posts if item.part != "test"], posts)
        train = _examples(lessons, self._evidence(lessons, None), start)
        if not train:
            raise SetupError("there are no labelled posts with words to learn from")
        tables = load_file(start / EMBEDDINGS)
        members.learn_lessons(
            tables, self._with_states(train, start), np.ones(len(train)), is_fair=False
        )
        card.data = dict(Counter(card.data) + Counter(e.source for e in train))
        card.name, card.seed, card.figures = METHOD, self.seed, {}
        self._write(card, tables, start, [])
        return card

    def _fresh(
        self, own: Sequence[LabelledPost], posts: Sequence[LabelledPost]
    ) -> list[LabelledPost]:
        """Here no near-duplicate of a held-out post is kept, whatever its own set's split says."""
        return apart_from(own, [*(item for item in posts if item.part == "test"), *self.unseen])

    def _parts(
        self, posts: Sequence[LabelledPost]
    ) -> tuple[list[LabelledPost], list[LabelledPost]]:
        train, dev = (self._fresh(part, posts) for part in train_and_dev(posts))
        return apart_from(train, dev), dev

    def _for_thresholds(self) -> list[LabelledPost]:
        """A rumor that proved true is no ordinary post."""
        ordinary = [item for item in self.unseen if item.label == "non-rumor"]
        return ordinary if len(ordinary) >= ORDINARY_FOR_THRESHOLDS else []

    def _evidence(self, posts: Sequence[LabelledPost], image_encoder: str | None) -> list[Evidence]:
        uses = EVERYTHING if image_encoder else ("text", "comments")
        return evidence_of(posts, self.settings, image_encoder, uses)

    def _with_states(self, examples: list[Example], folder: Path) -> list[Example]:
        states = states_of([e.window for e in examples], folder / TEXT_ENCODER, self.settings.home)
        return [replace(example, states=own) for example, own in zip(examples, states, strict=True)]

    def _write(
        self, card: Card, tables: members.Tables, encoder_folder: Path, dev: list[LabelledPost]
    ) -> None:
        with writing_bundle(card, self.out) as folder:
            for name in (TOKENIZER, TEXT_ENCODER):
                shutil.copyfile(encoder_folder / name, folder / name)
            save_file(
                {name: np.array(table) for name, table in tables.items()}, folder / EMBEDDINGS
            )
            fusion = members.fusion_of(tables)
            for sight in (
                Sight(image, thread) for image in (False, True) for thread in (False, True)
            ):
                if sight.graph in card.graphs:
                    fusion.export(sight, folder / sight.graph)
            if held := self._for_thresholds() or dev:
                set_thresholds(card, folder, self._evidence(held, card.image_encoder), held)


def _examples(
    posts: Sequence[LabelledPost], evidence: Sequence[Evidence], folder: Path
) -> list[Example]:
    pieces = Pieces(folder / TOKENIZER)
    examples = [
        Example(
            item.source,
            read(known, pieces, EVERYTHING),
            [image for image in known.analyses().values() if image.features],
            int(item.is_rumor),
        )
        for item, known in zip(posts, track(evidence, "Reading posts"), strict=True)
    ]
    return [example for example in examples if example.reading.language]


def _messages(examples: Sequence[Example]) -> list[Example]:
    """With nothing but the message."""
    alone = []
    for example in examples:
        (ids,) = members.message_of(example).tolist()
        reading = replace(example.reading, message=[], ids=ids, kinds=[1] * len(ids), comments={})
        alone.append(replace(example, reading=reading, images=[]))
    return alone
