import json
import random
from collections import Counter

import numpy as np
import pytest
import torch

from tests.samples import IMAGES, json_lines, write_records
from tests.servers import rumorwatch
from training import epochs
from training.batches import Example
from training.clkd.losses import contrastive_loss
from training.clkd.network import EMBEDDING, ClkdImrd
from training.clkd.train import export_student
from training.datasets import LabelledPost, read_data_sets
from training.evaluate import figures
from training.splits import train_and_dev
from workers.errors import SetupError
from workers.records import Post
from workers.scoring.bundle import Sight
from workers.scoring.reading import Reading

CUES = {"rumor": "震惊 快转 剧毒 内幕", "non-rumor": "晴天 散步 读书 晚餐"}
FILLER = "今天 我们 城市 大家 朋友 看到 这个 时候 地方 事情 学校 公司 马路 公园 早上 周末 孩子 老人"


def made_up_posts(count):
    dice = random.Random(0)
    for number in range(count):
        label = dice.choice(list(CUES))
        words = dice.choices(FILLER.split(), k=10) + dice.choices(CUES[label].split(), k=3)
        post = {"id": str(number), "text": "".join(dice.sample(words, len(words))), "label": label}
        yield post | {"comments": [{"id": "c", "text": dice.choice(CUES[label].split())}]}


def test_train_then_evaluate_and_score_on_a_users_own_posts(tmp_path):
    write_records(tmp_path / "posts.jsonl", made_up_posts(700))
    split = {"train": list(range(600)), "test": list(range(600, 700))}
    (tmp_path / "splits.json").write_text(json.dumps({"official": split}))
    bundle = tmp_path / "bundle"
    card = json.loads(rumorwatch("train", "clkd-imrd", "--data", tmp_path, "--out", bundle).stdout)
    assert (card["languages"], card["image_encoder"]) == (["zh"], None)
    assert card["data"][tmp_path.name] < 600

    measured = json.loads(
        rumorwatch("evaluate", "--model", bundle, "--data", tmp_path, "--json").stdout
    )
    assert measured["posts"] == 100
    assert 0.85 < measured["intervals"]["accuracy"][0] <= measured["accuracy"]

    post = {"id": "p", "text": "震惊剧毒快转", "images": [str(IMAGES / "photo-sunset.webp")]}
    (verdict,) = json_lines(
        rumorwatch("score", "-", "--model", bundle, stdin=json.dumps(post)).stdout
    )
    assert (verdict["model"], verdict["score"] > 0.5) == (card["name"], True)
    assert "image" not in verdict["used"]


@pytest.mark.parametrize("sight", [Sight(False, False), Sight(True, True)])
def test_exported_student_gives_what_torch_gives_at_other_sizes(tmp_path, sight):
    import onnxruntime

    torch.manual_seed(0)
    network = ClkdImrd().eval()
    export_student(network, sight, tmp_path / "student.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "student.onnx")
    for words, comments, images in ((1, 1, 1), (70, 5, 3)):
        inputs = {
            "words": torch.randn(1, words, EMBEDDING),
            "kinds": torch.randint(1, 3, (1, words)),
            "comments": torch.randn(1, comments, comments, EMBEDDING),
            "comment_mask": torch.ones(comments, comments).tril().bool()[None],
            "regions": torch.rand(1, images, 49, 2048),
        }
        inputs = {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()}
        served = session.run(None, {name: value.numpy() for name, value in inputs.items()})
        for ours, theirs in zip(served, network(**inputs), strict=True):
            np.testing.assert_allclose(ours, theirs.detach(), atol=1e-3)
    assert b"site-packages" not in (tmp_path / "student.onnx").read_bytes()


def test_padding_does_not_change_a_posts_logits():
    torch.manual_seed(0)
    network, words = ClkdImrd().eval(), torch.randn(1, 5, EMBEDDING)
    regions = network.see_images(torch.rand(1, 1, 49, 2048))
    alone = network.fuse(words, torch.ones(1, 5).long(), None, regions)
    padded_words = torch.cat([words, torch.zeros(1, 4, EMBEDDING)], dim=1)
    padded = network.fuse(padded_words, torch.tensor([[1] * 5 + [0] * 4]), None, regions)
    assert torch.allclose(alone.logits, padded.logits, atol=1e-5)


def test_contrastive_loss_prefers_classes_that_lie_apart():
    features = torch.tensor([[1.0, 0], [1, 0.1], [0, 1], [0.1, 1]])
    apart, mixed = torch.tensor([0, 0, 1, 1]), torch.tensor([0, 1, 0, 1])
    assert contrastive_loss(features, apart) < contrastive_loss(features, mixed)


def test_test_posts_their_near_duplicates_and_their_images_stay_out_of_training():
    claim = "青禾市自来水已被剧毒污染已有三十多人死亡医院封锁消息"

    def post(id_, text, part="train", images=()):
        return LabelledPost("set", Post(id=id_, text=text, images=list(images)), [], True, part)

    train, dev = train_and_dev(
        [
            post("held", claim, "test", ["/a/photo.jpg"]),
            post("held", "the same id in another set"),
            post("reworded", f"@某人 转！{claim} http://t.cn/abcdefghijklmnopqrstuvwxyz"),
            post("same image", "完全不同的文字", images=["/b/photo.jpg"]),
            post("unrelated", "周末做了番茄牛腩"),
            post("dev", "今晚的音乐会太精彩了", "dev"),
            post("near dev", "今晚的音乐会太精彩了啊"),
        ]
    )
    assert [[item.post.id for item in part] for part in (train, dev)] == [["unrelated"], ["dev"]]


def test_stopped_training_resumes_to_the_same_weights(tmp_path):
    examples = [Example("s", Reading("zh", [], [], [n], [1], {}), [], n > 5) for n in range(2, 9)]

    def run(checkpoint, stop_after=None):
        torch.manual_seed(0)
        model, calls = torch.nn.Embedding(9, 2), Counter()

        def loss_of(batch):
            calls["steps"] += 1
            if calls["steps"] == stop_after:
                raise KeyboardInterrupt
            return torch.nn.functional.cross_entropy(model(batch.words[:, 0]), batch.labels)

        def dev_loss(trained):
            return float((trained.weight[8, 0] - trained.weight[8, 1]).detach())

        epochs.fit(model, examples, loss_of, dev_loss, epochs.Schedule(5, 0.1, 0), checkpoint)
        return model.weight, calls["steps"]

    whole, steps = run(tmp_path / "whole.pt")
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "stopped.pt", stop_after=3)
    resumed, remaining = run(tmp_path / "stopped.pt")
    assert torch.equal(whole, resumed)
    assert remaining == steps - 2


def test_figures_of_a_known_ranking():
    result = figures(np.array([True, True, False, False]), np.array([0.9, 0.4, 0.45, 0.1]))
    assert result == {"accuracy": 0.75, "macro_f1": 0.7333, "auc": 0.75, "recall_at_1pct_fpr": 0.5}


def test_unknown_label_or_split_is_named(tmp_path):
    write_records(tmp_path / "posts.jsonl", [{"id": 1, "text": "x", "label": "maybe"}])
    with pytest.raises(SetupError, match=r"posts\.jsonl:1: label"):
        read_data_sets([tmp_path], None)
    with pytest.raises(SetupError, match="'fold9'"):
        read_data_sets([tmp_path], "fold9")
