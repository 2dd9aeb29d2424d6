import json
import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from tokenizers import Tokenizer, models
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from rumorwatch_training.data.batches import Example, batches
from rumorwatch_training.data.datasets import read_data_sets
from rumorwatch_training.default import retraining, scales, student
from rumorwatch_training.default.encoder import Encoder
from rumorwatch_training.default.recipe import Recipe
from rumorwatch_training.default.rows import encoder_rows
from rumorwatch_training.default.text_features import TextFeatures
from rumorwatch_training.evaluation.evaluate import Evaluation
from rumorwatch_workers.domain.errors import SetupError
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.domain.model_card import Thresholds
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.inference.classifier import grams
from rumorwatch_workers.inference.classifier.scorer import Scorer
from rumorwatch_workers.inference.classifier.tokenization import TokenizedPost
from rumorwatch_workers.inference.weights import DEFAULT_CLASSIFIER
from tests.samples import CUES, FILLER, OTHER_RUMOR, RUMOR, labelled_posts, write_records

# None of these is among the everyday posts that it was trained on.
EVERYDAY = [
    "今天下班早，顺路买了一把青菜和两条鱼，晚上做个汤",
    "儿子问我为什么天是蓝的，我说问你爸去，他爸说问你妈去",
    "春装上新啦，全场第二件半价，欢迎到店试穿",
    "本店承接各类婚礼跟拍，档期有限，欢迎咨询",
    "好困",
    "转发",
    "大家看看这个",
    "这是真的吗",
    "BREAKING",
    "Anyone else's wifi terrible today?",
    "I tried to catch some fog earlier. I mist.",
    "Two-for-one pizzas every Tuesday, order online now",
    "nice",
]

URGENT_BUT_NO_RUMOR = [
    "辟谣：网传“自来水有毒，十几个孩子中毒住院”系谣言",
    "青禾市气象台发布大风黄色预警，请市民加固门窗，注意出行安全。",
    "云栖县公安局通报：3日晚城北发生一起交通事故，两名伤者已送医，事故原因正在调查。",
    "青禾市的领导太不负责任了，这种态度真让人气愤！",
    "Fact check: there is no evidence that the Larkmoor bank is about to collapse",
    "Severe thunderstorm warning for Eastwick Bay until 9pm. Stay indoors.",
    "The mayor of Larkmoor is hopeless and I can't wait to vote for somebody else",
]


def test_everyday_chatter_jokes_adverts_and_short_posts_pass(scorer):
    assert {
        verdict.decision for verdict in scorer.score_all([Evidence("p", t) for t in EVERYDAY])
    } == {"pass"}


def test_notices_appeals_debunkings_and_criticism_pass(scorer):
    verdicts = scorer.score_all([Evidence("p", text) for text in URGENT_BUT_NO_RUMOR])
    assert [verdict.decision for verdict in verdicts] == ["pass"] * len(verdicts)


def test_removing_the_heaviest_words_moves_the_score_more_than_removing_others(scorer):
    rng = random.Random(0)

    def logit_without(text, spans):
        gone = {at for span in spans for at in range(span.start, span.end)}
        kept = "".join(letter for at, letter in enumerate(text) if at not in gone)
        score = min(scorer.score(Evidence("p", kept)).score, 0.9999)
        return np.log(score / (1 - score))

    for text in (RUMOR, OTHER_RUMOR):
        words = sorted(scorer.score(Evidence("p", text)).explanation.words, key=lambda w: -w.weight)
        chance = np.mean([logit_without(text, rng.sample(words, 6)) for _ in range(10)])
        assert logit_without(text, words[:6]) < chance


def test_grams_do_not_run_from_one_sentence_into_the_next():
    together = grams.buckets_within(np.array([5, 6, 7, 8, 9, 5]), [0, 1, 4])
    apart = [grams.buckets_of(np.array([ids])) for ids in ([5], [6, 7, 8], [9, 5])]
    assert (together == np.concatenate(apart, axis=2)).all()


def test_each_script_gets_the_thresholds_of_its_strictest_source():
    rng = np.random.default_rng(0)
    means = {("talk", "Chinese"): 0, ("news", "Chinese"): 1, ("talk", "Latin"): 2.5}
    logits = {key: rng.normal(mean, 0.5 + mean / 4, 1000) for key, mean in means.items()}
    peaks = [scales.Peak(*key, expit(logit)) for key in logits for logit in logits[key]]
    by_script = scales.thresholds_by_script(peaks)
    latin, chinese = scales.rescaled(np.array([[1.0, 0], [1, 0]]), by_script)
    for key, (slope, intercept) in ((("news", "Chinese"), chinese), (("talk", "Latin"), latin)):
        decisions = [*map(by_script["Chinese"].decide, expit(slope * logits[key] + intercept))]
        assert 3 <= decisions.count("alert") <= 10
        assert 40 <= 1000 - decisions.count("pass") <= 50


@pytest.mark.parametrize("feed_size", [0, 1500])
def test_rulings_on_flagged_posts_alone_do_not_undo_what_the_model_knew(feed_size):
    """Three in four of the flagged posts are ordinary, which a plain fit takes to heart."""
    rng, count, width = np.random.default_rng(0), 12_000, 24
    is_rumor = rng.random(count) < 0.03
    states = rng.normal(0, 1, (count, width)) * [1, *[3] * (width - 1)] * 4
    states[:, 0] += 7 * is_rumor
    tables = {
        "direction": np.eye(width)[0] / 2,
        "grams": np.zeros((2, grams.BUCKETS), np.float16),
        "scales": np.array([[1.0, 0], [1, 0]]),
    }
    features = TextFeatures(states, sparse.csr_array((count, grams.BUCKETS)))
    roles = np.where(is_rumor, retraining.RUMOR, retraining.ORDINARY)
    everything = retraining.Lessons(features, roles, np.zeros(count, int))
    before, later = everything.logits(tables), np.arange(count) >= count // 2
    queue = np.argsort(-before[~later])
    unseen, written = np.split(rng.permutation(queue[400:])[: feed_size + 200], [feed_size])
    roles[unseen], roles[written] = retraining.UNSEEN, retraining.WRITTEN
    rows = np.concatenate([queue[:400], unseen, written])

    lessons = retraining.Lessons(features.part(rows), roles[rows], np.zeros(len(rows), int))
    after = everything.logits(retraining.learned(tables, lessons))
    old, new = (roc_auc_score(is_rumor[later], logits[later]) for logits in (before, after))
    assert new > old - 0.02
    assert 0.03 < np.mean(after[later] > np.quantile(before, 0.95)) < 0.08


@given(st.lists(st.integers(1, 9), min_size=1, max_size=20), st.integers(0, 3))
def test_pieces_share_out_the_whole_logit_of_the_n_grams_whatever_the_padding(ids, padding):
    table = np.random.default_rng(0).random((2, grams.BUCKETS), np.float32)
    table[0, 0] = 0
    distinct = np.unique(grams.buckets_of(np.array([ids])))
    expected = table[0, distinct] @ table[1, distinct] / np.linalg.norm(table[0, distinct])
    leanings = grams.token_logits(np.array([ids + [0] * padding]), table)[0]
    assert leanings[: len(ids)].sum() == pytest.approx(expected, rel=1e-4)
    assert not leanings[len(ids) :].any()


@given(st.lists(st.integers(0, 10_000).map(lambda step: step / 10_000), min_size=1, max_size=400))
def test_thresholds_flag_no_more_than_their_shares(scores):
    decisions = [Thresholds.above(scores).decide(score) for score in scores[:50]] + ["pass"] * len(
        scores[50:]
    )
    assert decisions.count("alert") <= 0.01 * len(scores)
    assert len(scores) - decisions.count("pass") <= 0.05 * len(scores)


@pytest.fixture
def pretrained(tmp_path):
    pieces = [
        "<s>",
        "<pad>",
        "</s>",
        "<unk>",
        "▁",
        *FILLER.split(),
        *" ".join(CUES.values()).split(),
    ]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 3))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(tmp_path / "encoder")
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 6,
        "num_attention_heads": 2,
    }
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(tmp_path / "encoder")
    return tmp_path / "encoder"


def test_recipe_trains_from_a_pretrained_folder_and_keeps_test_posts_out(pretrained, tmp_path):
    posts = list(labelled_posts(300))
    write_records(tmp_path / "posts.jsonl", [*posts, posts[-1] | {"id": "copy"}])
    split = {"train": [*range(250), "copy"], "test": list(range(250, 300))}
    (tmp_path / "splits.json").write_text(json.dumps({"official": split}))

    data, teachers = read_data_sets([tmp_path]), {"zh": str(pretrained)}
    recipe = Recipe(Settings(), tmp_path / "bundle", unlabelled=EVERYDAY, teachers=teachers)
    assert "copy" not in {item.post.id for part in recipe._parts(data) for item in part}
    card = recipe.train(data, pretrained=str(pretrained), epochs=1)
    assert (card.reads_passages, card.languages, card.image_encoder) == (True, ["zh"], None)
    assert (
        Evaluation(Scorer(tmp_path / "bundle"), data, Settings()).outcomes.metrics()["accuracy"]
        > 0.9
    )


def test_student_is_smaller_and_moves_towards_its_teacher(pretrained, tmp_path):
    text_encoder = Encoder(str(pretrained), [FILLER, *CUES.values()]).eval()
    text_encoder.head.weight.data.normal_(0, 0.01, generator=torch.Generator().manual_seed(0))
    readings = [TokenizedPost("zh", ids=[id_] * 20, sentence_starts=[0]) for id_ in (5, 6)]
    rows = encoder_rows(
        [
            Example("made up", reading, [], 0, teacher_logit=logit)
            for reading, logit in zip(readings, (4, -4), strict=True)
        ]
    )
    schedule = student.SCHEDULE._replace(epochs=1, learning_rate=0.01, warm_up_steps=1)
    small = student.distilled(text_encoder, lambda _: rows * 600, rows, schedule, tmp_path / "s.pt")

    (batch,) = batches(rows, schedule.batching)
    before, after = (model(batch)[1].detach() for model in (text_encoder, small))
    assert (after[0] - after[1]) - (before[0] - before[1]) > 0.5
    sizes = [sum(map(torch.numel, m.model.encoder.parameters())) for m in (text_encoder, small)]
    assert sizes[1] < 0.6 * sizes[0]


def test_damaged_sample_of_the_feed_is_named(tmp_path):
    (tmp_path / "feed.jsonl").write_text('{"text": "whole"}\n{"te')
    with pytest.raises(SetupError, match=r"feed\.jsonl is damaged"):
        retraining.retrain(DEFAULT_CLASSIFIER, [tmp_path], tmp_path / "out", Settings())
