import json
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from rumorwatch_training.data.batches import UNLABELLED, Batch, Batching, batches
from rumorwatch_training.data.datasets import read_data_sets
from rumorwatch_training.device import DEVICE
from rumorwatch_training.evaluation.evaluate import Evaluation
from rumorwatch_training.methods import METHODS, clkd, cmt, train
from rumorwatch_training.methods.clkd_losses import contrastive_loss
from rumorwatch_training.methods.dataset import TrainingData
from rumorwatch_training.methods.learner import logits_of
from rumorwatch_training.methods.mcbp import CompactBilinear
from rumorwatch_training.methods.network import Inputs, Shape
from rumorwatch_training.methods.served import Served, export_network
from rumorwatch_training.methods.train import Run, fit_method, write_method
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.model_card import Modalities
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.classifier.scorer import Scorer
from tests.samples import CUES, FILLER, IMAGES, labelled_posts, write_records

# The other ablations change what the network is shown, and not the network.
OTHER_NETWORKS = [
    ("mcbp", "concatenation"),
    *(("clkd-imrd", ablation) for ablation in ("no-contrastive", "no-pgd")),
    *(("cmt-ga", ablation) for ablation in ("s-task", "cmt", "cmt-g", "cmt-a")),
    *(("bc3bla", ablation) for ablation in ("wc3bl", "bc3bl")),
]
VARIANTS = [(name, None) for name in METHODS] + OTHER_NETWORKS


def network_of(name, ablation=None):
    torch.manual_seed(0)
    return METHODS[name].network(Shape(16, 64, 2, ablation)).eval()


def inputs_of(words, comments, images, posts=1):
    return {
        "words": torch.randn(posts, words, 16),
        "kinds": torch.randint(1, 3, (posts, words)),
        "comments": torch.randn(posts, comments, comments, 16),
        "comment_mask": torch.ones(posts, comments, comments).tril().bool(),
        "regions": torch.rand(posts, images, 49, 64),
    }


@pytest.mark.parametrize(
    ("name", "ablation", "modalities"),
    [
        ("mcbp", None, Modalities(True, False)),
        ("cmt-ga", None, Modalities(False, True)),
        ("clkd-imrd", None, Modalities(True, True)),
        ("bc3bla", "bc3bl", Modalities(False, False)),
    ],
)
def test_export_gives_what_torch_gives_at_other_sizes(tmp_path, name, ablation, modalities):
    network, path = network_of(name, ablation), tmp_path / "graph.onnx"
    export_network(network, modalities, [False, True], path)
    session = onnxruntime.InferenceSession(path)
    for sizes in ((1, 1, 1), (70, 5, 3)):
        inputs = {wanted.name: inputs_of(*sizes)[wanted.name] for wanted in session.get_inputs()}
        served = session.run(None, {name: value.numpy() for name, value in inputs.items()})
        expected = Served(network, [False, True])(**inputs)
        for ours, theirs in zip(served, expected.values(), strict=True):
            np.testing.assert_allclose(ours, theirs.detach(), atol=2e-3)
        assert float(expected["word_weights"].detach().sum()) == pytest.approx(1, abs=1e-4)
    assert b"site-packages" not in path.read_bytes()


@pytest.mark.parametrize("name", METHODS)
def test_padding_does_not_change_a_posts_logits(name):
    network, alone = network_of(name), Inputs(**inputs_of(5, 3, 1))
    padded = alone._replace(
        words=torch.nn.functional.pad(alone.words, (0, 0, 0, 4)),
        kinds=torch.nn.functional.pad(alone.kinds, (0, 4)),
    )
    assert torch.allclose(network(alone)["logits"], network(padded)["logits"], atol=1e-5)


@pytest.mark.parametrize(("name", "ablation"), VARIANTS)
def test_every_variants_loss_falls_on_one_batch(name, ablation):
    network, inputs = network_of(name, ablation), Inputs(**inputs_of(6, 3, 1, posts=4))
    relevance, labels = torch.tensor([[1, 0, UNLABELLED]] * 4), torch.tensor([0, 1, 0, 1])
    batch = Batch([], None, None, None, None, relevance, None, labels)
    optimizer, losses = torch.optim.Adam(network.parameters(), 3e-3), []
    for _ in range(12):
        optimizer.zero_grad()
        losses.append(network.loss(inputs, batch))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0]


@pytest.mark.parametrize(("name", "ablation"), OTHER_NETWORKS)
def test_ablation_of_the_network_changes_its_loss(name, ablation):
    torch.manual_seed(1)
    inputs = Inputs(**inputs_of(6, 3, 1, posts=4))
    relevance, labels = torch.tensor([[1, 0, 1]] * 4), torch.tensor([0, 1, 0, 1])
    batch = Batch([], None, None, None, None, relevance, None, labels)
    whole, ablated = (network_of(name, part).loss(inputs, batch) for part in (None, ablation))
    assert abs(whole - ablated) > 1e-6


@pytest.mark.parametrize(
    ("name", "ablation", "shown"),
    [
        ("msrd", None, {"text", "image", "ocr"}),
        ("msrd", "textual", {"text"}),
        ("msrd", "visual", {"image"}),
        ("msrd", "tvisual", {"image", "ocr"}),
        ("clkd-imrd", "no-text", {"image", "comments"}),
        ("clkd-imrd", "no-image", {"text", "comments"}),
        ("clkd-imrd", "no-comments", {"text", "image", "ocr"}),
    ],
)
def test_ablation_of_the_evidence_hides_it_from_training(tmp_path, name, ablation, shown):
    posts = list(labelled_posts(40))
    posts[0]["images"] = [str(IMAGES / "notice-quake.webp")]
    write_records(tmp_path / "posts.jsonl", posts)
    split = {"train": list(range(20)), "dev": list(range(20, 40))}
    (tmp_path / "splits.json").write_text(json.dumps({"official": split}))
    method = METHODS[name].ablated(ablation)
    example = TrainingData(read_data_sets([tmp_path]), method, Settings(), "resnet50").train[0]
    reading = example.reading
    parts = {
        "text": reading.message,
        "image": example.images,
        "ocr": reading.ocr,
        "comments": reading.comments,
    }
    assert {part for part, present in parts.items() if present} == shown


def test_bc3blas_word2vec_ablation_trains_on_vectors_and_needs_no_bert(tmp_path):
    posts = read_data_sets([write_records(tmp_path / "posts.jsonl", labelled_posts(100))])
    dataset = TrainingData(posts, METHODS["bc3bla"].ablated("wc3bla"), Settings())
    assert (dataset.bert, dataset.train[0].states) == (None, None)


@pytest.mark.parametrize("ablation", [clkd.NO_CONTRASTIVE, clkd.NO_PGD])
def test_clkd_keeps_its_contrastive_loss_and_pgd_on_steps_that_hide_the_words(ablation):
    inputs = Inputs(**inputs_of(6, 3, 1, posts=4))
    batch = Batch([], None, None, None, None, None, None, torch.tensor([0, 1, 0, 1]))
    whole, ablated = (network_of("clkd-imrd", part) for part in (None, ablation))
    whole.steps_without_words = ablated.steps_without_words = 1
    assert abs(whole.training_loss(inputs, batch) - ablated.training_loss(inputs, batch)) > 1e-3


@pytest.mark.parametrize("hidden_share", [0, 1])
def test_cmt_learns_relevance_from_the_post_and_every_comment_on_every_step(hidden_share):
    network, inputs = network_of("cmt-ga"), Inputs(**inputs_of(6, 5, 1, posts=4))
    network.steps_without_words = hidden_share
    relevance, labels = torch.ones(4, 5, dtype=torch.long), torch.tensor([0, 1, 0, 1])
    batch = Batch([], None, None, None, None, relevance, None, labels)
    judged = []
    network.relevance_head.register_forward_hook(lambda *call: judged.append(call[-1]))
    inputs.words.requires_grad_()
    loss = network.training_loss(inputs, batch)
    (logits,) = judged
    assert len(logits) == 4 * 5
    wanted = cmt.RELEVANCE_SHARE * torch.nn.functional.cross_entropy(logits, relevance.flatten())
    for part in (network.screening.gate.weight, network.screening.attention.norm.weight):
        ours, theirs = (
            torch.autograd.grad(of, part, retain_graph=True)[0] for of in (loss, wanted)
        )
        assert ours.any()
        assert torch.allclose(ours, theirs, atol=1e-6)
    assert torch.autograd.grad(wanted, inputs.words)[0].any()


def test_cmt_pairs_only_unlabelled_comments_with_another_post_and_skips_padding():
    network, inputs = network_of("cmt-ga"), Inputs(**inputs_of(6, 40, 1, posts=2))
    inputs.comment_mask[1, 20:] = False
    inputs.kinds[1, 3:] = 0  # So that a pair's mask tells whose post it has.
    relevance = torch.tensor([[1] * 40, [UNLABELLED] * 40])
    masks = []
    network.screening.register_forward_pre_hook(lambda _, given: masks.append(given[1]))
    network.loss(inputs, Batch([], None, None, None, None, relevance, None, torch.tensor([0, 1])))
    lengths = masks[0].sum(dim=1).tolist()
    assert (len(lengths), set(lengths[:40]), set(lengths[40:])) == (60, {6}, {3, 6})


@pytest.mark.parametrize("name", ["cmt-ga", "clkd-imrd"])
def test_some_training_steps_rest_on_the_comments_alone(name):
    network, inputs = network_of(name), Inputs(**inputs_of(6, 3, 1, posts=2))
    batch = Batch([], None, None, None, None, None, None, torch.tensor([0, 1]))
    inputs.words.requires_grad_()
    slopes = [
        torch.autograd.grad(network.training_loss(inputs, batch), inputs.words)[0].any().item()
        for _ in range(30)
    ]
    assert set(slopes) == {True, False}


def test_compact_bilinear_pooling_is_the_sketch_of_the_outer_product():
    pooling, (left, right) = CompactBilinear(5, 8), torch.randn(2, 1, 5)
    buckets, signs = pooling.sketches.abs().argmax(dim=2), pooling.sketches.sum(dim=2)
    products = torch.outer(left[0] * signs[0], right[0] * signs[1]).flatten()
    places = ((buckets[0][:, None] + buckets[1]) % 8).flatten()
    assert torch.allclose(
        pooling(left, right)[0], torch.zeros(8).index_add(0, places, products), atol=1e-5
    )


def test_contrastive_loss_prefers_classes_that_lie_apart():
    features = torch.tensor([[1.0, 0], [1, 0.1], [0, 1], [0.1, 1]])
    apart, mixed = torch.tensor([0, 0, 1, 1]), torch.tensor([0, 1, 0, 1])
    assert contrastive_loss(features, apart) < contrastive_loss(features, mixed)


def trained(name, posts, folder, **options):
    """The bundle, after a check that it scores the dev posts as torch does."""
    settings = Settings()
    posts = read_data_sets([write_records(folder / "posts.jsonl", posts)])
    dataset = TrainingData(posts, METHODS[name], settings, **options)
    run = Run(name, dataset, settings.home, epochs=8)
    learner = fit_method(run)
    in_torch = logits_of(learner, dataset.dev).softmax(dim=1).cpu()
    write_method(run, learner, folder / "bundle")
    scorer = Scorer(folder / "bundle")
    if not METHODS[name].has_students:
        served = [scorer.predict(post).prediction.classes for post in dataset.dev_evidence]
        np.testing.assert_allclose(served, in_torch, atol=0.01)
    return scorer, Evaluation(scorer, dataset.dev_posts, settings)


def test_msrd_learns_explains_by_occlusion_and_copes_without_either_part(tmp_path):
    posts = list(labelled_posts(300))
    for post, image in zip(posts, sorted(IMAGES.iterdir()) * 3, strict=False):
        post["images"] = [str(image)]
    scorer, evaluation = trained("msrd", posts, tmp_path, encoder="resnet50")
    assert evaluation.outcomes.metrics()["auc"] > 0.9

    text = scorer.score(Evidence("p", "今天我们看到剧毒这个时候"))
    assert max(text.explanation.words, key=lambda word: word.weight).text == "剧毒"
    (image, *_) = next(post.images for post in evaluation.evidence if post.images)
    alone = scorer.score(Evidence("p", "", [image.model_copy(update={"lines": []})]))
    assert (text.used, alone.used) == (["text"], ["image"])
    assert np.sum(alone.explanation.images[0].grid) == pytest.approx(1, abs=0.01)


def test_clkd_distils_a_student_for_each_set_of_evidence_that_the_data_has(tmp_path):
    scorer, evaluation = trained("clkd-imrd", labelled_posts(200), tmp_path)
    assert scorer.card.graphs == ["text.onnx", "text-comments.onnx"]
    assert evaluation.outcomes.metrics()["auc"] > 0.9


def test_students_learn_from_the_teachers_logits_when_the_labels_say_nothing(tmp_path, monkeypatch):
    posts = read_data_sets([write_records(tmp_path / "posts.jsonl", labelled_posts(300))])
    dataset = TrainingData(posts, METHODS["clkd-imrd"], Settings())
    truth = torch.tensor([example.label for example in dataset.train], device=DEVICE)
    monkeypatch.setattr(train, "logits_of", lambda *_: 10.0 * torch.stack([1 - truth, truth], 1))
    dataset.train = [replace(example, label=0) for example in dataset.train]
    run = Run("clkd-imrd", dataset, Settings().home, epochs=40)
    untrained = train._new_learner(run)
    for modalities, student in train._distil(untrained, dataset, run.schedule, run.work).items():
        guesses = logits_of(student, dataset.dev, modalities).argmax(dim=1).tolist()
        assert np.mean(np.equal(guesses, [example.label for example in dataset.dev])) > 0.8


def test_bc3bla_reads_a_bert_from_a_folder_and_gives_four_classes(tmp_path):
    cues = {
        "false": CUES["rumor"],
        "non-rumor": CUES["non-rumor"],
        "true": "证实",
        "unverified": "据传",
    }
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted(set(FILLER + "".join(cues.values()))),
    ]
    BertTokenizer({piece: at for at, piece in enumerate(pieces)}).save_pretrained(tmp_path / "bert")
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(tmp_path / "bert")

    scorer, evaluation = trained(
        "bc3bla", labelled_posts(400, cues), tmp_path, bert=str(tmp_path / "bert")
    )
    assert len(evaluation.classes) == 4
    assert evaluation.outcomes.metrics()["accuracy"] > 0.8
    verdict = scorer.score(Evidence("p", "今天据传大家据传朋友据传"))
    assert max(verdict.classes, key=verdict.classes.get) == "unverified"
    assert verdict.score == pytest.approx(
        verdict.classes["false"] + verdict.classes["unverified"], abs=1e-3
    )
    assert str(tmp_path) not in json.dumps(scorer.card.model_dump())


def test_stances_become_relevance_labels(tmp_path):
    posts = list(labelled_posts(100))
    for post in posts:
        stances = {"a": "deny", "b": "comment", "c": None}
        post["comments"] = [
            {"id": id_, "text": "今天", "stance": stance} for id_, stance in stances.items()
        ]
    data = read_data_sets([write_records(tmp_path / "posts.jsonl", posts)])
    example = TrainingData(data, METHODS["cmt-ga"], Settings()).train[0]
    (batch,) = batches([replace(example)], Batching())
    assert dict(zip(example.reading.comments, batch.relevance[0].tolist(), strict=True)) == {
        "a": 1,
        "b": 0,
        "c": UNLABELLED,
    }
