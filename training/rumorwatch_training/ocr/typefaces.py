"""Open fonts, and lines of ink composed from their cached glyphs."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from rumorwatch_workers.domain.arrays import Array
from rumorwatch_workers.domain.errors import SetupError

# File name patterns, and how often each family is drawn. Posts are mostly in sans-serif faces.
CHINESE = {
    "NotoSansCJK-[RMDL]*": 24,
    "NotoSansCJK-B*": 20,
    "NotoSansCJK-Thin*": 2,
    "NotoSerifCJK-*": 14,
    "wqy-microhei*": 9,
    "wqy-zenhei*": 9,
    "uming*": 4,
    "gbsn00lp*": 3,
    "ukai*": 4,
    "LXGWWenKai-*": 3,
    "SmileySans*.ttf": 2,
    "ZCOOLQingKe*": 2.5,
    "ZCOOLXiaoWei*": 1,
    "ZCOOLKuaiLe*": 1.5,
    "MaShanZheng*": 2,
    "ZhiMangXing*": 1,
    "gkai00mp*": 1.5,
    "ChironGoRoundTC_[3-9]*": 11,
    "ZenMaruGothic_[4-9]*": 3,
    "DelaGothicOne_*": 2.5,
    "cwyen*": 1,
    "cwheib*": 2,
}
LATIN = {
    "LiberationSans-*": 8,
    "NimbusSans*.otf": 4,
    "LiberationSerif-*": 4,
    "LiberationMono-*": 1,
    "DejaVuSans*": 3,
    "DejaVuSerif*": 1,
    "Roboto*": 3,
    "OpenSans-*": 3,
    "Lato-[BRMSH]*": 1,
    "Carlito-*": 1,
    "ComicNeue-*": 1,
    "URW*.otf": 2,
    "[CPZ]05[029]*.otf": 1.5,
    "Montserrat_[3-9]*": 2,
    "Oswald_*": 1,
    "Anton_*": 1.5,
    "BebasNeue_*": 0.3,
    "PlayfairDisplay_*": 1,
    "Lobster_*": 0.5,
}
DRAWN_SIZE = 44
# Their places in Noto's collections. Taiwan draws many a shared character in another way.
MAINLAND_FACE, TAIWAN_FACE = 2, 3
TAIWAN_FACE_SHARE = 0.6


@dataclass(frozen=True)
class Typeface:
    path: Path
    region: int = MAINLAND_FACE

    @property
    def index(self) -> int:
        return self.region if "CJK" in self.path.name else 0

    @cached_property
    def characters(self) -> frozenset[int]:
        with TTFont(self.path, fontNumber=self.index, lazy=True) as font:
            return frozenset(font.getBestCmap())

    def at(self, size: int) -> ImageFont.FreeTypeFont:
        return _font(self.path, self.index, size)


@lru_cache(maxsize=1000)
def _font(path: Path, index: int, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, index=index, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=400_000)
def _glyph(font: ImageFont.FreeTypeFont, character: str) -> tuple[Array, int, int, float]:
    """Ink, its left and top from the pen on the baseline, and the pen's advance."""
    left, top, right, bottom = map(int, font.getbbox(character, anchor="ls"))
    ink = Image.new("L", (max(1, right - left), max(1, bottom - top)))
    ImageDraw.Draw(ink).text((-left, -top), character, 255, font, anchor="ls")
    return np.asarray(ink), left, top, font.getlength(character)


class Ink(NamedTuple):
    coverage: Array
    """uint8, with blank room on every side."""
    text: str
    centres: Array
    """The x of each character's middle."""


class Typefaces:
    def __init__(self, folders: Sequence[Path]) -> None:
        self._chinese = _find(folders, CHINESE)
        self._latin = _find(folders, LATIN)
        self._of_taiwan = {
            face: Typeface(face.path, TAIWAN_FACE) for face in self._chinese[0] if face.index
        }

    def choose(self, text: str, rng: random.Random) -> tuple[Typeface, Typeface]:
        """A face for Chinese characters and one for ASCII, which may be the same."""
        (chinese,) = rng.choices(*self._chinese)
        is_traditional = len(text.encode("big5", "ignore")) > len(text.encode("gb2312", "ignore"))
        if is_traditional and rng.random() < TAIWAN_FACE_SHARE:
            chinese = self._of_taiwan.get(chinese, chinese)
        if rng.random() < (0.2 if text.isascii() else 0.6):
            return chinese, chinese
        return chinese, rng.choices(*self._latin)[0]


def _find(folders: Sequence[Path], shares: dict[str, float]) -> tuple[list[Typeface], list[float]]:
    files = sorted(path for folder in folders for path in folder.rglob("*.[ot]t[fc]"))
    faces, weights = [], []
    for pattern, share in shares.items():
        family = [path for path in files if path.match(pattern)]
        faces += [Typeface(path) for path in family]
        weights += [share / len(family) for _ in family]
    if not faces:
        raise SetupError(f"found no font such as {next(iter(shares))}; see docs/ocr.md")
    return faces, weights


def compose(
    text: str,
    faces: tuple[Typeface, Typeface],
    size: int,
    ems: float,
    tracking: float = 0,
    vertical: bool = False,
) -> Ink:
    """Set as much of the text as fits in so many ems, without characters that the faces lack."""
    fonts = [face.at(size) for face in faces]
    room = size // 2
    length = int(ems * size) + 4 * size
    canvas = np.zeros((length, 2 * size) if vertical else (2 * size, length), np.uint8)
    pen, drawn, centres = float(room), "", []
    for character in text:
        choice = character.isascii()
        if ord(character) not in faces[choice].characters:
            continue
        glyph, left, top, advance = _glyph(fonts[choice], character)
        if (character == " ") != (not glyph.any()) or (character == " " and drawn[-1:] in " "):
            continue
        if drawn and pen + advance > room + ems * size:
            break
        if vertical:
            x, y, advance = size - glyph.shape[1] // 2, int(pen + 0.88 * size) + top, size
        else:
            x, y = int(pen) + left, int(1.38 * size) + top
        spot = canvas[max(0, y) :, max(0, x) :][: glyph.shape[0], : glyph.shape[1]]
        np.maximum(spot, glyph[: spot.shape[0], : spot.shape[1]], out=spot)
        drawn += character
        centres.append(pen + advance / 2)
        pen += advance + tracking * size * (1.6 if character == " " else 0.4 if choice else 1)
    drawn = drawn.rstrip()
    end = int(pen) + room
    return Ink(
        canvas[:end] if vertical else canvas[:, :end], drawn, np.array(centres[: len(drawn)])
    )
