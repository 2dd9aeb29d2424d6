"""One suite for both engines."""

import io
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from rapidfuzz.distance import Levenshtein

from rumorwatch_training.ocr.evaluate import comparable, readers
from rumorwatch_workers.domain.errors import SetupError
from rumorwatch_workers.domain.image_analysis import Line, joined_text
from rumorwatch_workers.inference.images.catalogue import find_ocr
from rumorwatch_workers.inference.images.decode import decode
from rumorwatch_workers.inference.ocr.lines import in_reading_order
from rumorwatch_workers.inference.ocr.orientation import _cramped
from tests.samples import IMAGES, encoded, page

LINES = ["The bridge is closed today", "Buses run every 15 minutes", "Call 4021 for details"]


@pytest.fixture(scope="module", params=["msrd", "ppocr"])
def read(request, ppocr_folder):
    return readers("msrd" if request.param == "msrd" else str(ppocr_folder))[1]


def similarity(lines, expected):
    return Levenshtein.normalized_similarity(
        comparable(joined_text(lines)), comparable("".join(expected))
    )


def test_chinese_notice_is_read_in_order(read):
    lines = read((IMAGES / "notice-quake.webp").read_bytes())
    assert lines[0].text == "紧急通知"
    assert similarity(lines[1:3], ["地震局内部消息：今晚十二点", "云栖县将发生8.5级大地震"]) > 0.95


def test_traditional_characters_are_read_as_they_are_written(read):
    """The picture is drawn in Noto Sans and Noto Serif, in their faces for Taiwan."""
    lines = read(Path(__file__).with_name("traditional.webp").read_bytes())
    assert [comparable(line.text) for line in lines] == ["網傳謠言:臺灣雞蛋驗出劇毒"] * 2


def test_double_l_is_not_read_as_three(read):
    lines = read((IMAGES / "notice-bank.webp").read_bytes())
    assert "allsavingswillbe" in comparable(joined_text(lines))


def test_quads_are_in_the_pixels_of_a_large_original(read):
    image = Image.new("RGB", (3000, 2400), "white")
    image.paste(page(LINES[:1], (1400, 200), font_size=90), (1200, 1500))
    (line,) = read(encoded(image))
    ink = ImageOps.invert(image).getbbox()
    assert np.abs(np.array([*line.quad[0], *line.quad[2]]) - ink).max() < 45  # Half the text size.


def test_long_line_stays_whole_across_tiles(read):
    text = "the quick brown fox jumps over the lazy dog and runs far away " * 4
    lines = read(encoded(page([text], (3300, 80))))
    assert len(lines) == 1
    assert similarity(lines, [text]) > 0.98


def test_tall_screenshot_loses_and_doubles_no_line(read):
    texts = [f"Message number {number}" for number in range(100, 240)]
    lines = read(encoded(page(texts, (420, 14_050), step=100)))
    assert [comparable(line.text) for line in lines] == list(map(comparable, texts))


def test_tilted_lines_are_read(read):
    image = page(LINES).rotate(12, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert similarity(read(encoded(image)), LINES) > 0.95


def test_vertical_chinese_is_read_downwards(read):
    notice = Image.open(IMAGES / "notice-quake.webp")
    image = Image.new("RGB", (300, 300), notice.getpixel((5, 5)))
    for place in range(4):
        cell = notice.crop((232 + 44 * place, 49, 276 + 44 * place, 95))
        image.paste(cell, (120, 50 + 46 * place))
    assert joined_text(read(encoded(image))) == "紧急通知"


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_turned_page_is_read_in_order_with_quads_in_its_own_pixels(read, degrees):
    image = page(LINES).rotate(degrees, expand=True)
    lines = read(encoded(image))
    assert similarity(lines, LINES) > 0.97
    ink = ImageOps.invert(page(LINES[:1]).rotate(degrees, expand=True)).getbbox()
    assert np.abs(np.array([*lines[0].quad[0], *lines[0].quad[2]]) - ink).max() < 14


@pytest.mark.parametrize("degrees", [90, 180])
def test_upright_caption_is_read_along_with_a_turned_page(read, degrees):
    image = Image.new("RGB", (640, 760), "white")
    image.paste(page(["Look at this notice"], (640, 90)))
    image.paste(page(LINES).rotate(degrees, expand=True), (0, 100))
    assert similarity(read(encoded(image)), ["Look at this notice", *LINES]) > 0.97


def test_columns_in_a_grid_are_read_downwards_from_the_right(read):
    notice, words = Image.open(IMAGES / "notice-quake.webp"), "紧急通知"
    columns = ["紧急通知紧急通知", "通知通知紧急紧急", "紧急紧急通知通知", "通知紧急通知紧急"]
    image = Image.new("RGB", (340, 440), notice.getpixel((5, 5)))
    for number, column in enumerate(columns):
        for row, character in enumerate(column):
            left = 232 + 44 * words.index(character)
            image.paste(notice.crop((left, 49, left + 44, 95)), (250 - 62 * number, 30 + 46 * row))
    assert [line.text for line in read(encoded(image))] == columns


def test_tiny_image_and_thin_strip_are_read(read):
    word = page(["Closed"], (140, 70)).crop((14, 18, 114, 56)).resize((50, 19))
    strip = page(LINES[:1], (900, 70), font_size=16).crop((0, 20, 900, 42))
    assert similarity(read(encoded(word)), ["Closed"]) > 0.8
    assert similarity(read(encoded(strip)), LINES[:1]) > 0.9


@pytest.mark.parametrize("is_legible", [True, False])
def test_small_print_is_passed_over_only_if_lines_of_it_are_hopeless(monkeypatch, is_legible):
    texts = [f"{LINES[number % 3]} {number}" for number in range(20)]
    small = page(texts, (700, 850), font_size=20, step=40).reduce(2)
    if not is_legible:
        small = small.reduce(4).resize(small.size)
    image = Image.new("RGB", (640, 520), "white")
    image.paste(page(["Road closed"], (640, 80)))
    image.paste(small, (0, 80))
    boxes = [(15, 20, 190, 54), *((8, 93 + 20 * row, 160, 103 + 20 * row) for row in range(20))]
    quads = np.array([[(x, y), (far, y), (far, low), (x, low)] for x, y, far, low in boxes], "f")
    recognizer, prepared = find_ocr("msrd").recognizer(), []
    prepare = recognizer.prepare
    monkeypatch.setattr(recognizer, "prepare", lambda line: prepared.append(line) or prepare(line))
    (lines,) = recognizer.recognize([np.asarray(image)], [quads])
    assert lines[0].text == "Road closed"
    assert (len(lines), len(prepared)) == ((21, 25) if is_legible else (1, 5))


def test_image_with_no_text_gives_none(read):
    landscape = Image.open(IMAGES / "photo-sunset.webp").crop((0, 0, 640, 380))
    assert read(encoded(landscape)) == read(encoded(page([]))) == []


def _turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(page(LINES).rotate(90, expand=True), "JPEG", exif=exif)


def _heic():
    import pillow_heif

    file = io.BytesIO()
    pillow_heif.from_pillow(page(LINES)).save(file)
    return file.getvalue()


def _animated():
    """The text builds up over two frames in the middle of many."""
    frames = [page([]) for _ in range(40)]
    for number, frame in enumerate(frames):
        frame.putpixel((number, 0), (0, 0, 0))
    frames[17:19] = page(LINES[:1]), page(LINES)
    return encoded(frames[0], "GIF", save_all=True, append_images=frames[1:])


FORMS = {
    "cmyk": lambda: encoded(page(LINES).convert("CMYK"), "JPEG"),
    "progressive": lambda: encoded(page(LINES), "JPEG", progressive=True),
    "exif": _turned,
    "palette": lambda: encoded(page(LINES).convert("P")),
    "16-bit": lambda: encoded(Image.fromarray(np.asarray(page(LINES, mode="L"), np.uint16) * 257)),
    "dark on clear": lambda: encoded(page(LINES, mode="RGBA", paper=(0, 0, 0, 0))),
    "light on clear": lambda: encoded(page(LINES, mode="LA", ink=(255, 255), paper=(255, 0))),
    "avif": lambda: encoded(page(LINES), "AVIF"),
    "webp": lambda: encoded(page(LINES), "WEBP"),
    "heic": _heic,
    "gif": lambda: encoded(page(LINES), "GIF"),
    "animated gif": _animated,
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_image_forms_read_alike(read, form):
    assert similarity(read(FORMS[form]()), LINES) > 0.97


@settings(max_examples=12)
@given(
    st.sampled_from([1, 2, 31, 33, 200, 1700]), st.sampled_from([1, 2, 31, 33, 200]), st.booleans()
)
def test_noise_of_any_shape_gives_only_quads_inside_it(read, long, short, is_tall):
    shape = (long, short) if is_tall else (short, long)
    noise = np.random.default_rng(long).integers(0, 256, (*shape, 3), np.uint8)
    quads = np.array([line.quad for line in read(encoded(Image.fromarray(noise)))]).reshape(-1, 2)
    assert ((quads >= 0) & (quads <= shape[::-1])).all()


def box(text, left, top, width, height):
    right, bottom = left + width, top + height
    quad = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return Line(quad=quad, text=text, confidence=1)


def test_widely_spaced_row_is_taken_to_cross_columns_only_beside_part_of_a_column():
    spaced, running = box("紧急通知", 0, 0, 150, 28), box("请大家转告", 0, 200, 130, 28)
    assert _cramped([spaced, running]) == []
    assert _cramped([spaced, running, box("今晚", 0, 60, 28, 56)]) == [spaced]


def test_rows_go_from_the_left_and_vertical_columns_from_the_right():
    ordered = [
        box("left", 0, 4, 90, 20),
        box("right", 100, 0, 90, 20),
        box("第一列", 60, 52, 20, 90),
        box("第二列", 20, 50, 20, 60),
    ]
    assert in_reading_order(reversed(ordered)) == ordered


def test_folder_in_paddlepaddles_own_layout_is_read(ppocr_folder, tmp_path):
    for part in ("det", "rec"):
        folder = tmp_path / f"PP-OCRv6_small_{part}_onnx"
        folder.mkdir()
        model = onnx.load(ppocr_folder / f"PP-OCRv6_{part}_small.onnx")
        characters = {entry.key: entry.value for entry in model.metadata_props}.get("character", "")
        model.ClearField("metadata_props")
        onnx.save(model, folder / "inference.onnx")
        description = {"PostProcess": {"character_dict": characters.removesuffix("\n").split("\n")}}
        (folder / "inference.yml").write_text(yaml.safe_dump(description))
    line = decode(encoded(page(LINES[:1], (400, 70))))
    assert find_ocr(str(tmp_path)).recognizer().read([line])[0][0] == LINES[0]


def test_folder_without_models_is_a_setup_error(tmp_path):
    with pytest.raises(SetupError, match="'det'"):
        find_ocr(str(tmp_path))
