"""Synthetic pages for the locator: chats, feeds, notices, posters and captioned photos."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from training.ocr import lettering
from training.ocr.corpus import Corpus
from training.ocr.typefaces import DRAWN_SIZE, Typeface, Typefaces, compose
from workers.network import Array
from workers.ocr.lines import clockwise, grow, resize, shared_area


@dataclass
class Page:
    pixels: Array
    quads: list[Array] = field(default_factory=list)
    doubtful: list[Array] = field(default_factory=list)
    """Places that may or may not hold text. They teach nothing."""


class PageMaker:
    def __init__(self, corpus: Corpus, faces: Typefaces, photos: Sequence[Array]) -> None:
        self._corpus, self._faces, self._photos = corpus, faces, photos

    def make(self, side: int, dice: random.Random) -> Page:
        (kind,) = dice.choices([self._chat, self._notice, self._poster, self._photo], [3, 2, 4, 3])
        return kind(side, dice)

    def _chat(self, side: int, dice: random.Random) -> Page:
        """Messages or feed entries: an avatar, a name and a few lines, often in a bubble."""
        brightness = dice.choice([255, 245, 235, 25])
        page = Page(lettering.wash((side, side, 3), brightness, 0, dice))
        size, top = dice.randint(12, 40), dice.randint(-10, 30)
        while top < side:
            left, avatar = dice.randint(0, 20), round(2.2 * size)
            self._picture(page, left, max(top, 0), avatar, avatar, dice)
            left += avatar + size
            if dice.random() < 0.5:
                top = self._paragraph(page, left, top, max(10, round(0.75 * size)), 1, 6, dice)
            rows, ems = dice.randint(1, 4), dice.uniform(2, side / size)
            if dice.random() < 0.6:
                fill = lettering.colour(dice, dice.choice([255, brightness * 0.8 + 20]), 3)
                far = (left + round((ems + 0.5) * size), top + round((rows * 1.45 + 0.8) * size))
                cv2.rectangle(page.pixels, (left - size // 2, top), far, fill.tolist(), -1)
            top = self._paragraph(page, left, top + size // 2, size, rows, ems, dice) + size
            if dice.random() < 0.3:
                cv2.line(page.pixels, (0, top), (side, top), (200, 200, 200))
            top += dice.randint(size // 2, 2 * size)
        return page

    def _notice(self, side: int, dice: random.Random) -> Page:
        """Dense paragraphs, in one column or as the cells of a table."""
        brightness = dice.choice([255, dice.uniform(170, 255), dice.uniform(0, 255)])
        page = Page(lettering.wash((side, side, 3), brightness, dice.choice([0, 25]), dice))
        size, columns = round(10 * 3.4 ** dice.random()), dice.choice([1, 1, 1, 2, 3])
        for column in range(columns):
            left, top = column * side // columns, dice.randint(0, 40)
            ems = side / size if columns == 1 else side / columns / size - 1.8
            if column and dice.random() < 0.5:
                cv2.line(page.pixels, (left, 0), (left, side), (90, 90, 90))
            while top < side and len(page.quads) < 10 * (column + 1):
                indent = dice.randint(-10, 30) if columns == 1 else size // 2
                top = self._paragraph(page, left + indent, top, size, dice.randint(1, 6), ems, dice)
                top += dice.randint(0, 2 * size)
        return page

    def _poster(self, side: int, dice: random.Random) -> Page:
        page = Page(lettering.wash((side, side, 3), dice.uniform(0, 300), 40, dice))
        for _ in range(dice.randint(2, 7)):
            left, top, width, height = (dice.randrange(8, side) for _ in range(4))
            self._picture(page, left - 8, top - 8, width, height, dice)
        return self.caption(page, dice.randint(3, 9), dice)

    def _photo(self, side: int, dice: random.Random) -> Page:
        page = Page(np.zeros((side, side, 3), np.uint8))
        page.pixels[:] = self._photo_patch(side, side, dice)
        return self.caption(page, dice.choice([0, 1, 2, 4, 6]), dice)

    def caption(self, page: Page, count: int, dice: random.Random) -> Page:
        """Add captions, slogans and watermarks of 10 to 100 pixels: level, tilted or vertical."""
        side = len(page.pixels)
        for _ in range(count):
            size = round(10 * 10 ** (dice.random() ** 1.4))
            text = self._corpus.sample(dice, 30)
            faces = self._faces.choose(text, dice)
            vertical = dice.random() < 0.1 and not text.isascii()
            angle = dice.choice([0] * 12 + [dice.gauss(0, 4), dice.uniform(-40, 40)] * 2 + [90])
            left, top = dice.randint(-20, side - 2 * size), dice.randint(-5, side - size)
            ems = dice.uniform(1, min(22, 1.1 * side / size))
            for _ in range(1 if angle or vertical else dice.choice([1, 1, 2, 3])):
                coverage = _line(text, faces, size, ems, dice, vertical, styled=True)
                _stamp(page, coverage, left, top, angle, dice, plain=False)
                top += round(len(coverage) * dice.uniform(1.15, 1.7))
                text = self._corpus.sample(dice, 30)
        return page

    def _paragraph(
        self, page: Page, left: int, top: int, size: int, rows: int, ems: float, dice: random.Random
    ) -> int:
        """Plain lines in one face and one ink. Returns where the next line would start."""
        text = self._corpus.sample(dice, round(rows * ems * 2.4) + 4)
        faces = self._faces.choose(text, dice)
        leading, ink_seed = round(size * dice.uniform(1.12, 1.7)), dice.random()
        for row in range(rows):
            length = ems * (dice.uniform(0.05, 1) if 0 < row == rows - 1 else 1)
            coverage = _line(text[row * len(text) // rows :], faces, size, max(1, length), dice)
            _stamp(page, coverage, left, top, 0, random.Random(ink_seed), plain=True)
            top += leading
        return top

    def _picture(
        self, page: Page, left: int, top: int, width: int, height: int, dice: random.Random
    ) -> None:
        """Something that is not text: a photo, a panel, a ring, stripes or a QR code's noise."""
        spot = page.pixels[top : top + height, left : left + width]
        if not spot.size:
            return
        fill, roll = lettering.colour(dice, dice.uniform(0, 255), 3), dice.random()
        if roll < 0.5:
            spot[:] = self._photo_patch(spot.shape[1], spot.shape[0], dice)
        elif roll < 0.75:
            spot[:] = fill
        elif roll < 0.88:
            radius = min(width, height) // 2
            centre = (left + radius, top + radius)
            cv2.circle(page.pixels, centre, radius, fill.tolist(), dice.choice([-1, 1, 3]))
        elif roll < 0.95:
            spot[: dice.randint(5, 60), :: dice.randint(2, 12)] = fill
        else:
            cells = np.random.default_rng(dice.getrandbits(32)).integers(0, 2, (25, 25)) * 255
            code = cells.repeat(3, axis=0).repeat(3, axis=1)[: spot.shape[0], : spot.shape[1]]
            spot[: code.shape[0], : code.shape[1]] = code[..., None]

    def _photo_patch(self, width: int, height: int, dice: random.Random) -> Array:
        if not self._photos:
            return lettering.wash((height, width, 3), dice.uniform(0, 255), 80, dice)
        photo = dice.choice(self._photos)
        top, left = (dice.randrange(side // 2 + 1) for side in photo.shape[:2])
        zoom = dice.uniform(0.6, 2)
        patch = photo[top:, left:][: round(height * zoom) + 1, : round(width * zoom) + 1]
        return cv2.resize(patch, (width, height))


def _line(
    text: str,
    faces: tuple[Typeface, Typeface],
    size: int,
    ems: float,
    dice: random.Random,
    vertical: bool = False,
    styled: bool = False,
) -> Array:
    """A line's ink, cropped to itself."""
    tracking = dice.choice([0, 0, -0.04, 0.1, dice.uniform(0, 0.5)]) if styled else 0
    coverage = compose(text, faces, DRAWN_SIZE, ems, tracking, vertical).coverage
    coverage = lettering.restyle(coverage, dice) if styled else coverage
    left, top, width, height = cv2.boundingRect(coverage)
    scale = size / DRAWN_SIZE
    stretch = dice.lognormvariate(0, 0.12) if styled else 1
    ink = coverage[top : top + height + 1, left : left + width + 1]
    return resize(ink, round(width * scale * stretch), round(height * scale))


def _stamp(
    page: Page, coverage: Array, left: int, top: int, angle: float, dice: random.Random, plain: bool
) -> None:
    """Paint a line on the page, unless it would cover another."""
    height, width = coverage.shape
    if min(height, width) < 5:
        return
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1)
    matrix[:, 2] += (left, top)
    corners = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]]) @ matrix.T
    quad = clockwise(corners)
    thickness = min(height, width)
    berth = grow(quad, 0 if plain else 0.8 * thickness, 0 if plain else 1)
    start = np.maximum(quad.min(axis=0).astype(int) - 2 - thickness // 8, 0)
    stop = np.maximum(quad.max(axis=0).astype(int) + 2 + thickness // 8, 0)
    spot = page.pixels[start[1] : stop[1], start[0] : stop[0]]
    if min(spot.shape[:2]) < 2 or any(shared_area(berth, q) for q in page.quads + page.doubtful):
        return
    matrix[:, 2] -= start
    coverage = cv2.warpAffine(coverage, matrix, spot.shape[1::-1])
    if not plain and not angle and dice.random() < 0.2:  # A banner behind the words.
        spot[:] = lettering.colour(dice, dice.uniform(0, 255), 3)
    spot[:] = lettering.paint(np.ascontiguousarray(spot), coverage, thickness, dice, plain)
    page.quads.append(quad)
