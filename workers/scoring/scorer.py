"""Evidence in, explained verdict out."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from workers.limits import MAX_TEXT_CHARACTERS
from workers.network import CORES, Array
from workers.scoring.bundle import SHIPPED, Bundle, Prediction
from workers.scoring.card import Sight
from workers.scoring.evidence import SAMPLED_COMMENTS, Evidence
from workers.scoring.explaining import explain
from workers.scoring.reading import Reading, read
from workers.verdict import Modality, Verdict

_THREADS = ThreadPoolExecutor(CORES, "scorer")


class Judgement(NamedTuple):
    verdict: Verdict
    prediction: Prediction | None


class Scorer:
    """Safe to call from several threads."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or SHIPPED
        self._bundle = Bundle(self.folder)
        self.card, self.lexicon = self._bundle.card, self._bundle.lexicon

    def score(self, evidence: Evidence) -> Verdict:
        return self.judge(evidence).verdict

    def score_all(self, evidence: Sequence[Evidence]) -> list[Verdict]:
        """On all cores, if there is a text encoder for threads to run."""
        is_heavy = self.card.text_encoder and len(evidence) > 1
        return list((_THREADS.map if is_heavy else map)(self.score, evidence))

    def judge(self, evidence: Evidence) -> Judgement:
        """With the graph that fits the evidence at hand."""
        verdict = self._unscored(evidence)
        reading = read(evidence, self.lexicon, self.card.uses)
        if reading.language not in self.card.languages:
            verdict.notes.append(self._why_unread(reading.language))
            if self.card.needs_words:
                return Judgement(verdict, None)
            reading = Reading()
        images = {
            place: analysis.regions()
            for place, analysis in evidence.analyses().items()
            if analysis.features and analysis.models.encoder == self.card.image_encoder
        }
        if not self._bundle.can_see(Sight(bool(images), True)):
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
            return Judgement(verdict, None)

        prediction = self._predict(reading, list(images.values()))
        verdict.score = round(float(prediction.score), 4)
        verdict.decision = self.card.thresholds.decide(verdict.score)
        if self.card.classes:
            shares = prediction.classes.astype(float).round(4).tolist()
            verdict.classes = dict(zip(self.card.classes, shares, strict=True))
        verdict.explanation = explain(evidence, reading, self.lexicon, [*images], prediction)
        if reading.comments and evidence.is_sampled:
            verdict.notes.append(f"a sample of {SAMPLED_COMMENTS} comments was scored")
        return Judgement(verdict, prediction)

    def _unscored(self, evidence: Evidence) -> Verdict:
        ocr_text = evidence.ocr_text()
        notes = _image_notes(evidence, self.card.image_encoder)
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

    def _predict(self, reading: Reading, regions: list[Array]) -> Prediction:
        """The window that is most like a rumor speaks for the post."""
        comments = list(reading.comments.values())
        prediction, window = max(
            (
                (
                    self._bundle.predict(
                        *reading.within(window), comments, regions, reading.language
                    ),
                    window,
                )
                for window in reading.windows()
            ),
            key=lambda pair: float(pair[0].score),
        )
        weights = np.zeros(len(reading.ids))
        weights[window] = prediction.word_weights
        return prediction._replace(word_weights=weights)


def _image_notes(evidence: Evidence, encoder: str | None) -> list[str]:
    notes = []
    for place, image in enumerate(evidence.images):
        if isinstance(image, str):
            notes.append(f"image {place} is left out: {image}")
            continue
        if image.models.ocr is None:
            notes.append(f"image {place} was not read: the OCR model is missing")
        if encoder and image.models.encoder is None:
            notes.append(f"image {place} has no features: the encoder is missing")
        elif encoder and image.models.encoder != encoder:
            notes.append(f"image {place} has features of {image.models.encoder}, not {encoder}")
    return notes
