import json
import random

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageFont
from safetensors.numpy import save_file

from rumorwatch_training.device import DEVICE
from rumorwatch_training.ocr import train
from rumorwatch_training.ocr.corpus import Corpus, big5, gb2312
from rumorwatch_training.ocr.evaluate import TrueLine, rates, tally_line, tally_page
from rumorwatch_training.ocr.line_samples import LineSamples
from rumorwatch_training.ocr.locator import Locator
from rumorwatch_training.ocr.page_samples import PageSamples, targets
from rumorwatch_training.ocr.pages import Page
from rumorwatch_training.ocr.recognizer import Recognizer, ctc_loss
from rumorwatch_training.ocr.steps import run_steps
from rumorwatch_training.ocr.typefaces import Typefaces
from rumorwatch_training.ocr.warm_start import start_from
from rumorwatch_workers.domain.errors import SetupError
from rumorwatch_workers.domain.image_analysis import Line
from rumorwatch_workers.inference.ocr.lines import clockwise
from rumorwatch_workers.inference.ocr.msrd import MARGIN, trace_quads
from rumorwatch_workers.inference.ocr.spelling import Speller
from rumorwatch_workers.inference.weights import MSRD_LOCATOR, MSRD_RECOGNIZER
from tests.command import rumorwatch
from tests.samples import ENGLISH, encoded, page, write_records


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """Pillow's own font stands in for a Chinese and a Latin one, so no fonts need installing."""
    folder = tmp_path_factory.mktemp("fonts")
    for name in ("wqy-microhei.ttf", "Roboto.ttf"):
        (folder / name).write_bytes(ImageFont.load_default(20).font_bytes)
    return Corpus([ENGLISH]), Typefaces([folder]), []


def shipped_alphabet():
    (alphabet,) = (entry.value for entry in onnx.load(MSRD_RECOGNIZER).metadata_props)
    return alphabet


def test_shipped_alphabet_covers_gb2312_big5_latin_and_punctuation():
    assert (len(gb2312()), len(big5())) == (6763, 5401)
    assert set(shipped_alphabet()) >= {*gb2312(), *big5(), *"爲裏", *"azAZ09@#%，。！《》『』"}


def test_corpus_writes_some_samples_in_traditional_characters():
    corpus, rng = Corpus(["网传谣言：台湾鸡蛋验出剧毒"]), random.Random(0)
    text = "".join(corpus.sample(rng) for _ in range(200))
    assert text.count("鸡蛋验出剧毒") > text.count("雞蛋驗出劇毒") > 0
    assert set(text) <= set(corpus.alphabet)


@pytest.mark.parametrize("graph", [MSRD_LOCATOR, MSRD_RECOGNIZER])
def test_warm_start_computes_what_the_graph_does_in_training_too(dataset, graph):
    if graph == MSRD_LOCATOR:
        network, alphabet = Locator("slim"), None
        sample = PageSamples(*dataset).batch(1, random.Random(3))[0]
    else:
        alphabet = shipped_alphabet()
        network = Recognizer("slim", len(alphabet) + 1)
        sample = LineSamples(*dataset).batch(1, random.Random(3)).ribbons
    start_from(network, graph, sample, alphabet)
    session = onnxruntime.InferenceSession(graph)
    served = session.run(None, {session.get_inputs()[0].name: sample.numpy()})[-1]
    for norm in (network.trunk.norm0, network.trunk.denseblock3.denselayer1.norm2):
        norm.train()
    with torch.no_grad():
        ours = network(sample) if alphabet is None else network(sample)[1]
    np.testing.assert_allclose(ours, served, atol=0.02)


def test_new_traditional_character_starts_as_its_twin_and_a_wrong_start_is_refused(tmp_path):
    network, sample = Recognizer("slim", 4), torch.randn(1, 1, 32, 64)
    start_from(network, MSRD_RECOGNIZER, sample, "a鳢鱧")
    assert torch.equal(network.classes.weight[2], network.classes.weight[3])
    assert network.classes.bias[2] > network.classes.bias[3]
    (tmp_path / "text").write_text("no graph")
    for path in (MSRD_LOCATOR, tmp_path / "text", tmp_path / "missing"):
        with pytest.raises(SetupError, match="cannot start from"):
            start_from(network, path, sample, "abc")
    with pytest.raises(SetupError, match="another network"):
        start_from(Recognizer("paper", 4), MSRD_RECOGNIZER, sample, "abc")


def test_recognizers_choices_are_the_best_of_all_its_classes():
    torch.manual_seed(0)
    network, lines = Recognizer("slim", 1000).eval(), torch.randn(2, 1, 32, 64)
    best = network.classes(network.frames(lines)).topk(8, dim=2).indices
    assert torch.equal(network(lines)[0], best)
    assert best.max() < 1000


def test_ctc_over_own_classes_has_the_gradient_of_ctc_over_all():
    torch.manual_seed(0)
    logits = torch.randn(1, 30, 40, requires_grad=True)
    labels, spans = (
        torch.tensor([[3, 3, 5, 0], [1, 2, 1, 7]]),
        torch.tensor([[0, 0, 12], [0, 12, 18]]),
    )
    scores = logits.log_softmax(dim=2)
    lines = torch.nn.utils.rnn.pad_sequence([scores[0, :12], scores[0, 12:]])
    plain = torch.nn.functional.ctc_loss(lines, labels, [12, 18], [3, 4], reduction="sum") / 7
    ours, theirs = (
        torch.autograd.grad(loss, logits, retain_graph=True)[0]
        for loss in (ctc_loss(scores, spans, labels), plain)
    )
    assert torch.allclose(ours, theirs, atol=1e-5)


@given(st.integers(60, 400), st.integers(12, 50), st.sampled_from([0, 7, -20, 35, 90]))
def test_tracing_the_locators_targets_gives_back_the_quad(length, thickness, angle):
    import cv2

    quad = clockwise(cv2.boxPoints(((256, 256), (length, thickness), angle)))
    core, offsets, _ = targets(Page(np.zeros((512, 512, 3), np.uint8), [quad]))
    (traced,) = trace_quads(np.concatenate([core[None], offsets]))
    # The maps have a cell for each 4 pixels, and a thin tilted line can miss the one at its end.
    assert np.abs(traced - quad).max() < 2 * MARGIN * thickness + (5 if thickness < 16 else 2)


def test_samples_are_repeatable_from_their_seed(dataset):
    for samples in (LineSamples(*dataset), PageSamples(*dataset)):
        first, again, other = (samples.batch(2, random.Random(seed))[0] for seed in (1, 1, 2))
        assert torch.equal(first, again)
        assert not torch.equal(first, other)


@pytest.mark.parametrize("size", ["slim", "paper"])
@pytest.mark.parametrize("part", ["locator", "recognizer"])
def test_each_size_learns_and_the_slim_exports_what_torch_computes(dataset, tmp_path, part, size):
    torch.manual_seed(0)
    losses = []
    if part == "locator":
        network, example = Locator(size), torch.randn(1, 3, 96, 160)
        batch = [t[..., :32, :32] for t in PageSamples(*dataset).batch(1, random.Random(3))]
        batch[0] = PageSamples(*dataset).batch(1, random.Random(3))[0][..., :128, :128]
        batch = [tensor.to(DEVICE) for tensor in batch]
    else:
        network, example = Recognizer(size, 100), torch.randn(1, 1, 32, 160)
        lines = LineSamples(*dataset).batch(1, random.Random(3))
        lines = lines._make(tensor.to(DEVICE) for tensor in lines)
        batch = [lines._replace(labels=lines.labels.clamp(max=99), anchors=lines.anchors[:0]), 1]

    def loss_at(*_):
        losses.append(network.loss(*batch))
        return losses[-1]

    run_steps(network, loss_at, 4, tmp_path / "checkpoint.pt", seed=0)
    assert losses[-1] < losses[0]
    if size == "paper":  # The same layers, and so many that exporting them takes minutes.
        return
    if part == "locator":
        train.export_locator(network, tmp_path)
    else:
        train.export_recognizer(network, "abc", tmp_path)
    session = onnxruntime.InferenceSession(
        tmp_path / (MSRD_LOCATOR if part == "locator" else MSRD_RECOGNIZER).name
    )
    served = session.run(None, {session.get_inputs()[0].name: example.numpy()})[-1]
    expected = network(example) if part == "locator" else network(example)[1]
    np.testing.assert_allclose(served, expected.detach(), atol=0.01, rtol=0.01)


def test_speller_settles_doubt_by_the_neighbour_and_leaves_a_sure_reading(tmp_path):
    corpus = Corpus([f"第{number}次地震" for number in range(500)])
    save_file(corpus.pair_counts(), tmp_path / "pairs")
    earth, quake, frost = (corpus.alphabet.index(character) + 1 for character in "地震霖")

    def second_character(frosts_share):
        classes = np.array([[earth, 0], [0, earth], [frost, quake], [frost, quake]])
        doubt = [frosts_share, 1 - frosts_share]
        return Speller(tmp_path / "pairs").best(classes, np.array([[1, 0], [1, 0], doubt, doubt]))

    assert second_character(0.6) == (earth, quake)
    assert second_character(0.999) == (earth, frost)


def test_measures_of_known_readings():
    def box(left):
        return [(left, 0), (left + 50, 0), (left + 50, 10), (left, 10)]

    truth = [
        TrueLine(quad=box(0), text="ＡB c"),
        TrueLine(quad=box(100), text="de"),
        TrueLine(quad=box(200), text="###", ignore=True),
    ]
    found = [
        Line(quad=box(left), text=text, confidence=1) for left, text in ((2, "abc"), (200, "xy"))
    ]
    assert rates(tally_page(truth, found)) == {
        "detection_f1": 0.6667,
        "line_accuracy": 0.5,
        "character_f1": 0.6,
        "character_accuracy": 0.6,
    }
    assert rates(tally_line("正品保障", "正品保证"))["character_accuracy"] == 0.75


def test_evaluate_scores_an_engine_on_an_ocr_set(tmp_path):
    (tmp_path / "a.png").write_bytes(encoded(page(["Road closed"])))
    line = {"quad": [[20, 24], [175, 24], [175, 50], [20, 50]], "text": "Road closed"}
    write_records(tmp_path / "labels.jsonl", [{"image": "a.png", "lines": [line]}])
    result = json.loads(rumorwatch("evaluate", "--data", tmp_path, "--json").stdout)
    assert (result["engine"], result["detection_f1"], result["character_f1"]) == ("msrd", 1, 1)
    assert result["ms_per_image"] > 0
