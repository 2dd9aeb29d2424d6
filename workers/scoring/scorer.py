"""Evidence in, explained verdict out."""

from pathlib import Path

import numpy as np

from workers.images.analysis import GRID, joined_text
from workers.limits import MAX_TEXT_CHARACTERS
from workers.network import Array
from workers.scoring.bundle import SHIPPED, Bundle, Prediction, Sight
from workers.scoring.evidence import SAMPLED_COMMENTS, Evidence
from workers.scoring.reading import Reading, read
from workers.verdict import (
    CommentWeight,
    Decision,
    Explanation,
    ImageGrid,
    LineWeight,
    Modality,
    Verdict,
    WordWeight,
)

# With these, the largest verdict still fits in a Kafka message of 1 MB.
EXPLAINED_WORDS = 64
EXPLAINED_LINES = 32
EXPLAINED_CHARACTERS = 500


class Scorer:
    """Safe to call from several threads."""

    def __init__(self, folder: Path | None = None) -> None:
        self._bundle = Bundle(folder or SHIPPED)
        self.card = self._bundle.card

    def score(self, evidence: Evidence) -> Verdict:
        reading = read(evidence, self._bundle.vocabulary)
        pages = (joined_text(analysis.lines) for analysis in evidence.analyses().values())
        ocr_text = "\n".join(filter(None, pages))
        verdict = Verdict(
            post_id=evidence.post_id,
            model=self.card.name,
            ocr_text=ocr_text[:MAX_TEXT_CHARACTERS],
            comments_seen=evidence.comments_seen,
            notes=_image_notes(evidence),
        )
        if len(ocr_text) > MAX_TEXT_CHARACTERS:
            verdict.notes.append(f"ocr_text was cut at {MAX_TEXT_CHARACTERS:,} characters")
        if reading.language is None:
            verdict.notes.append("nothing to read: no words in the text or the images")
        elif reading.language not in self.card.languages:
            verdict.notes.append(
                f"the language seems to be '{reading.language}', "
                f"and the model was trained for {', '.join(self.card.languages)}"
            )
        else:
            self._judge(verdict, evidence, reading)
        return verdict

    def _judge(self, verdict: Verdict, evidence: Evidence, reading: Reading) -> None:
        """Choose the student by the evidence at hand."""
        images = {
            place: analysis.regions()
            for place, analysis in evidence.analyses().items()
            if analysis.features and analysis.models.encoder == self.card.image_encoder
        }
        comments = reading.comments if self._bundle.can_see(Sight(bool(images), True)) else {}
        prediction = self._predict(reading, list(comments.values()), list(images.values()))
        verdict.score = round(prediction.score, 4)
        verdict.decision = self._decide(verdict.score)
        seen: dict[Modality, object] = {
            "text": reading.message,
            "image": images,
            "ocr": reading.ocr,
            "comments": comments,
        }
        verdict.used = [modality for modality, present in seen.items() if present]
        verdict.explanation = Explanation(
            words=_word_weights(evidence.text, reading, prediction),
            ocr_lines=_line_weights(reading, prediction),
            comments=[
                CommentWeight(id=comment_id, weight=round(weight, 4))
                for comment_id, weight in zip(comments, prediction.comments.tolist(), strict=True)
            ],
            images=[
                ImageGrid(image=place, grid=row.astype(float).round(4).reshape(GRID, GRID).tolist())
                for place, row in zip(images, prediction.regions, strict=True)
            ],
        )
        if comments and evidence.is_sampled:
            verdict.notes.append(f"a sample of {SAMPLED_COMMENTS} comments was scored")

    def _predict(
        self, reading: Reading, comments: list[list[int]], regions: list[Array]
    ) -> Prediction:
        """The window that is most like a rumor speaks for the post."""

        def predict(window: list[int]) -> tuple[Prediction, list[int]]:
            ids, kinds = [reading.ids[at] for at in window], [reading.kinds[at] for at in window]
            return self._bundle.predict(ids, kinds, comments, regions), window

        prediction, window = max(map(predict, reading.windows()), key=lambda pair: pair[0].score)
        weights = np.zeros(len(reading.ids))
        weights[window] = prediction.words
        return prediction._replace(words=weights)

    def _decide(self, score: float) -> Decision:
        if score >= self.card.thresholds.alert:
            return "alert"
        return "review" if score >= self.card.thresholds.review else "pass"


def _image_notes(evidence: Evidence) -> list[str]:
    notes = []
    for place, image in enumerate(evidence.images):
        if isinstance(image, str):
            notes.append(f"image {place} is left out: {image}")
            continue
        if image.models.ocr is None:
            notes.append(f"image {place} was not read: the OCR model is missing")
        if image.models.encoder is None:
            notes.append(f"image {place} has no features: the encoder is missing")
    return notes


def _word_weights(text: str, reading: Reading, prediction: Prediction) -> list[WordWeight]:
    weights = prediction.words[: len(reading.message)]
    explained = []
    heaviest = np.argsort(-weights, kind="stable")[:EXPLAINED_WORDS]
    for index in np.sort(heaviest[weights[heaviest] > 0]).tolist():
        _, start, end = reading.message[index]
        word, weight = text[start:end][:EXPLAINED_CHARACTERS], round(float(weights[index]), 4)
        explained.append(WordWeight(start=start, end=end, text=word, weight=weight))
    return explained


def _line_weights(reading: Reading, prediction: Prediction) -> list[LineWeight]:
    lines: dict[tuple[int, int], LineWeight] = {}
    weights = prediction.words[len(reading.message) :].tolist()
    for (place, line), weight in zip(reading.ocr, weights, strict=True):
        if (key := (place, id(line))) not in lines:
            text = line.text[:EXPLAINED_CHARACTERS]
            lines[key] = LineWeight(image=place, quad=line.quad, text=text, weight=0)
        lines[key].weight = round(lines[key].weight + weight, 4)
    weighed = [line for line in lines.values() if line.weight]
    return sorted(weighed, key=lambda line: -line.weight)[:EXPLAINED_LINES]
