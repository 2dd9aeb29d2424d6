"""Evidence in, explained verdict out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rumorwatch_workers.domain.errors import SetupError
from rumorwatch_workers.domain.evidence import SAMPLED_COMMENTS, Evidence
from rumorwatch_workers.domain.limits import MAX_TEXT_CHARACTERS
from rumorwatch_workers.domain.model_card import Card, Modalities
from rumorwatch_workers.domain.verdicts import Modality, Verdict
from rumorwatch_workers.inference.classifier.bundle import GraphModel, Prediction
from rumorwatch_workers.inference.classifier.explanation import explain
from rumorwatch_workers.inference.classifier.passage_model import PassageModel
from rumorwatch_workers.inference.classifier.tokenization import TokenizedPost
from rumorwatch_workers.inference.runtimes.threads import on_all_cores
from rumorwatch_workers.inference.weights import DEFAULT_CLASSIFIER


class Scored(NamedTuple):
    verdict: Verdict
    prediction: Prediction | None


class Scorer:
    """Safe to call from several threads."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or DEFAULT_CLASSIFIER
        self.model = open_bundle(self.folder)
        self.card, self.lexicon = self.model.card, self.model.lexicon

    def score(self, evidence: Evidence) -> Verdict:
        return self.predict(evidence).verdict

    def score_all(self, evidence: Sequence[Evidence]) -> list[Verdict]:
        """On all cores, if there is a text encoder for threads to run."""
        if self.card.text_encoder:
            return on_all_cores(self.score, evidence)
        return [self.score(post) for post in evidence]

    def peak(self, evidence: Evidence) -> float | None:
        """The highest threshold that would flag the post at some stage, as its evidence arrives."""
        verdicts = (self.predict(stage, review=0).verdict for stage in evidence.stages().values())
        return max((found.score for found in verdicts if found.score is not None), default=None)

    def predict(self, evidence: Evidence, review: float | None = None) -> Scored:
        """`review` stands in for the card's threshold where the score depends on that."""
        review = self.card.thresholds.review if review is None else review
        verdict = self._unscored(evidence)
        reading = self.model.read(evidence)
        if reading.language not in self.card.languages:
            verdict.notes.append(self._why_unread(reading.language))
            if self.card.needs_words:
                return Scored(verdict, None)
            reading = TokenizedPost()
        images = {
            place: analysis.regions()
            for place, analysis in evidence.analyses().items()
            if analysis.features and analysis.models.encoder == self.card.image_encoder
        }
        if not self.card.can_see(Modalities(bool(images), True)):
            reading = replace(reading, comments={})
        seen: dict[Modality, object] = {
            "text": reading.message,
            "image": images,
            "ocr": reading.ocr,
            "comments": reading.comments,
        }
        verdict.used = [modality for modality, present in seen.items() if present]
        if not verdict.used:
            verdict.notes = verdict.notes or ["the post has nothing that this model uses"]
            return Scored(verdict, None)

        prediction = self.model.predict(reading, [*images.values()], review)
        verdict.notes += prediction.notes
        verdict.score = round(float(prediction.score), 4)
        verdict.decision = self.card.thresholds.decide(verdict.score)
        if self.card.classes:
            shares = prediction.classes.astype(float).round(4).tolist()
            verdict.classes = dict(zip(self.card.classes, shares, strict=True))
        verdict.explanation = explain(evidence, reading, self.lexicon, [*images], prediction)
        if reading.comments and evidence.is_sampled:
            verdict.notes.append(f"a sample of {SAMPLED_COMMENTS} comments was scored")
        return Scored(verdict, prediction)

    def _unscored(self, evidence: Evidence) -> Verdict:
        ocr_text = evidence.ocr_text()
        notes = [*evidence.notes, *_image_notes(evidence, self.card.image_encoder)]
        if len(ocr_text) > MAX_TEXT_CHARACTERS:
            notes.append(f"ocr_text was cut at {MAX_TEXT_CHARACTERS:,} characters")
        return Verdict(
            post_id=evidence.post_id,
            model=self.card.name,
            ocr_text=ocr_text[:MAX_TEXT_CHARACTERS],
            comments_seen=evidence.comments_seen,
            notes=notes,
        )

    def _why_unread(self, language: str | None) -> str:
        if language is None:
            return "nothing to read: no words in the text or the images"
        known = ", ".join(self.card.languages)
        return f"the language seems to be '{language}', and the model was trained for {known}"


def open_bundle(folder: Path) -> GraphModel | PassageModel:
    """Raises SetupError for a folder that is not a whole bundle of a known format."""
    try:
        card = Card.load(folder)
        return (PassageModel if card.reads_passages else GraphModel)(folder, card)
    except Exception as error:  # Each file's library has errors of its own.
        raise SetupError(f"{folder} is not a usable model bundle: {error}") from error


def _image_notes(evidence: Evidence, encoder: str | None) -> list[str]:
    notes = []
    for place, image in enumerate(evidence.images):
        name = evidence.name_of(place)
        if isinstance(image, str):
            notes.append(f"{name} is left out: {image}")
            continue
        if image.models.ocr is None:
            notes.append(f"{name} was not read: the OCR model is missing")
        if encoder and image.models.encoder is None:
            notes.append(f"{name} has no features: the encoder is missing")
        elif encoder and image.models.encoder != encoder:
            notes.append(f"{name} has features of {image.models.encoder}, not {encoder}")
    return notes
