import pytest
from PIL import Image, ImageDraw

from rumorwatch_workers.domain.bank_entry import BankEntry
from rumorwatch_workers.domain.events import threads_of
from rumorwatch_workers.domain.evidence import Evidence
from rumorwatch_workers.matching.claim_model import shipped_model
from rumorwatch_workers.matching.lookup import BankMatcher
from tests.command import rumorwatch
from tests.samples import (
    IMAGES,
    ORDINARY,
    RUMOR,
    data_uri,
    encoded,
    events,
    finish_images,
    json_lines,
    page,
    stored,
    write_records,
)

# The model finds nothing wrong with these, so only the bank can flag them.
CLAIM = "青禾市图书馆今天宣布，周末借书的读者都可以免费领取一盆绿萝和一张电影票"
ENGLISH_CLAIM = "Larkmoor library is giving a free plant and a cinema ticket to all weekend readers"


def drawing(seed):
    image = Image.effect_mandelbrot(
        (640, 480), (-1 + seed / 9, 0, -0.4 + seed / 9, 0.9), 60
    ).convert("RGB")
    ImageDraw.Draw(image).ellipse((90 * seed, 60, 90 * seed + 200, 300), "orange")
    return image


@pytest.fixture
def remember(application, image_models):
    def add(id_, text, *images, is_allowed=False):
        post = Evidence(id_, text, image_models.analyse([encoded(image) for image in images]))
        application.bank.add(
            "ana", [BankEntry.of(post, is_allowed, "a note", "https://example.org/a")]
        )

    return add


@pytest.fixture
def verdict_of(application):
    def judge(text, *images):
        id_ = f"p{len(stored(application))}"
        application.ingest.take_events(
            events({"id": id_, "text": text, "images": [*map(data_uri, images)]})
        )
        finish_images(application)
        return stored(application)[id_]

    return judge


def test_copies_alert_and_show_what_they_matched(remember, verdict_of):
    assert verdict_of(CLAIM)["decision"] == "pass"
    remember("zh", CLAIM)
    remember("en", ENGLISH_CLAIM)
    copies = {
        f"【转】{CLAIM} @某人 http://t.cn/abc": "zh",
        " \u200b".join(CLAIM): "zh",
        "青禾市圖書館今天宣佈，週末借書的讀者都可以免費領取一盆綠蘿和一張電影票": "zh",
        CLAIM.replace("图书", "tushu").replace("免费", "勉废").replace("读者", "读1者"): "zh",
        ENGLISH_CLAIM.translate(str.maketrans("aeopc", "аеорс")): "en",
        ENGLISH_CLAIM.replace("library", "l1br@ry"): "en",
        f"{ENGLISH_CLAIM.upper().replace(' ', '  ')}!!": "en",
    }
    for text, id_ in copies.items():
        verdict = verdict_of(text)
        assert (verdict["decision"], verdict["match"]["id"]) == ("alert", id_), text
        assert verdict["score"] is not None
    assert verdict["match"] == {
        "id": "en",
        "by": "text",
        "distance": 0,
        "debunks": False,
        "text": ENGLISH_CLAIM,
        "note": "a note",
        "source": "https://example.org/a",
        "rating": None,
        "is_copy": True,
        "stance": "spreads",
        "passage": {"start": 0, "end": len(text), "comment": None},
    }


def test_retellings_go_to_review_and_the_same_subject_does_not(remember, verdict_of):
    remember("zh", CLAIM)
    remember("sun", "Sunscreen causes skin cancer.")
    remember("fund", "医保个人账户余额年底清零")
    retellings = {
        "周末去青禾图书馆借本书，就能白拿一盆绿萝，还送电影票": "zh",
        "防晒霜会导致皮肤癌": "sun",
        "My aunt says that you get skin cancer from sunscreen, so I threw mine out": "sun",
    }
    for text, id_ in retellings.items():
        match = verdict_of(text)["match"]
        assert match, text
        assert (match["id"], match["by"], match["is_copy"]) == (id_, "meaning", False)
    assert verdict_of(CLAIM[8:])["decision"] == "review"
    for text in (
        ORDINARY,
        "青禾市图书馆今天宣布，周末闭馆整理书架，下周一正常开放",
        "Smoking causes skin cancer",
        "请问医保个人账户的余额怎么查？",
        "#医保# #余额#",
    ):
        assert verdict_of(text)["match"] is None, text


def test_no_padding_hides_a_claim_and_its_passage_is_named(remember, verdict_of):
    remember("short", "刘德华去世")
    remember("zh", CLAIM)
    padding = "".join(f"第{day}天，天气不错，出门散步。" for day in range(3000))
    for told in ("刚听说刘德华去世了。", "周末在青禾市图书馆借书，免费领绿萝和电影票。"):
        text = padding + told + padding
        verdict = verdict_of(text)
        assert verdict["decision"] in ("review", "alert")
        passage = verdict["match"]["passage"]
        assert told in text[passage["start"] : passage["end"]]
        assert passage["end"] - passage["start"] < 200


def test_denials_and_questions_never_alert_and_never_pass(remember, verdict_of):
    remember("water", RUMOR)
    remember("en", ENGLISH_CLAIM)
    stances = {
        f"假的！{RUMOR} 根本没这回事": "denies",
        f"{ENGLISH_CLAIM}. This is a scam, ignore it": "denies",
        f"真的假的？{RUMOR}": "asks",
    }
    for text, stance in stances.items():
        verdict = verdict_of(text)
        assert (verdict["decision"], verdict["match"]["stance"]) == ("review", stance)
        assert verdict["match"]["debunks"] == (stance == "denies")
    insisting = verdict_of(f"这不是谣言！{RUMOR}")
    assert insisting["decision"] in ("review", "alert")
    assert not insisting["match"]["debunks"]


def test_a_comment_that_tells_a_claim_brings_its_post_to_review(application, remember):
    comments = [{"id": "c1", "text": "好看"}, {"id": "c2", "text": f"顺便说一句。{CLAIM}"}]
    application.ingest.take_events(events({"id": "p", "text": ORDINARY, "comments": comments}))
    remember("zh", CLAIM)
    assert sum(application.retro_match.run()) == 1
    verdict = stored(application)["p"]
    assert (verdict["decision"], verdict["match"]["by"]) == ("review", "comment")
    assert verdict["match"]["passage"] == {"start": 6, "end": 6 + len(CLAIM), "comment": "c2"}


def test_stored_posts_are_found_by_meaning_in_the_other_language(application, remember):
    application.ingest.take_events(events({"id": "p", "text": "防晒霜会导致皮肤癌"}))
    remember("sun", "Sunscreen causes skin cancer.")
    assert sum(application.retro_match.run()) == 1
    assert stored(application)["p"]["match"]["by"] == "meaning"


def test_another_encoders_vectors_are_replaced(application, remember, verdict_of, query):
    remember("zh", CLAIM)
    remember("en", ENGLISH_CLAIM)
    verdict_of(ORDINARY)
    query("UPDATE bank_vectors SET encoder = 'older', passages = '{junk}' WHERE entry = 'zh'")
    query("DELETE FROM bank_vectors WHERE entry = 'en'")
    with application.database.transaction() as cursor:
        posts = [Evidence("a", CLAIM), Evidence("b", ENGLISH_CLAIM)]
        findings = BankMatcher().find(cursor, 1, posts)
    assert [finding.match.id for finding in findings] == ["zh", "en"]
    assert query("SELECT encoder FROM bank_vectors") == [(shipped_model().name,)] * 2


def test_nearest_entries_come_best_first_even_when_none_matches(application, remember):
    remember("zh", CLAIM)
    remember("sun", "Sunscreen causes skin cancer.")
    remember("true", "Smoking causes lung cancer", is_allowed=True)
    threads = threads_of(events({"id": "p", "text": "Smoking causes skin cancer"}))
    ((post_id, nearest),) = application.preview.nearest(threads)
    assert (post_id, [entry.id for entry, _ in nearest]) == ("p", ["sun", "zh"])
    assert 1 > nearest[0].similarity > nearest[1].similarity >= 0


def test_text_in_an_image_alerts_and_a_shared_picture_alone_goes_to_review(remember, verdict_of):
    remember("known", ENGLISH_CLAIM, drawing(1))
    lines = [
        "Larkmoor library is giving a free plant",
        "and a cinema ticket to all weekend readers",
    ]
    screenshot = verdict_of("转发", encoded(page(lines)))
    assert (screenshot["decision"], screenshot["match"]["by"]) == ("alert", "ocr")
    denial = verdict_of("Somebody made this up", encoded(page(lines)))
    assert (denial["decision"], denial["match"]["by"]) == ("review", "ocr")
    smaller = verdict_of(ORDINARY, encoded(drawing(1).resize((300, 225)), "JPEG", quality=40))
    assert (smaller["decision"], smaller["match"]["by"]) == ("review", "image")
    assert verdict_of(ORDINARY, encoded(drawing(3)))["match"] is None


def test_an_added_picture_lowers_a_copy_only_if_its_text_denies_the_rumor(remember, verdict_of):
    remember("known", ENGLISH_CLAIM)
    menu = verdict_of(ENGLISH_CLAIM, encoded(page(["Beef stew with carrots", "Serves four"])))
    stamp = verdict_of(ENGLISH_CLAIM, encoded(page(["This is a hoax", "It never happened"])))
    assert (menu["decision"], stamp["decision"]) == ("alert", "review")


def test_blank_and_stock_images_match_nothing(remember, verdict_of):
    blank = Image.linear_gradient("L").convert("RGB")
    for number, text in enumerate((CLAIM, ENGLISH_CLAIM, RUMOR)):
        remember(f"known {number}", text, drawing(2), *[blank] * (not number))
    assert verdict_of(ORDINARY, encoded(blank), encoded(drawing(2)))["match"] is None


def test_allow_list_clears_only_the_very_post(remember, verdict_of):
    remember("true", RUMOR, is_allowed=True)
    cleared = verdict_of(f" {RUMOR.replace('医院', ' 醫院')}\u200b")
    assert (cleared["decision"], cleared["allowed"]) == ("pass", "true")
    lie = (IMAGES / "notice-quake.webp").read_bytes()
    for added in (
        verdict_of(RUMOR + "啊"),
        verdict_of(RUMOR + " @市长已经跑了"),
        verdict_of(RUMOR, lie),
    ):
        assert added["allowed"] is None


def test_new_entry_finds_stored_posts_quietly_and_its_removal_frees_them(
    application, remember, alerts, query
):
    application.ingest.take_events(
        events(*({"id": n, "text": t} for n, t in enumerate((CLAIM, CLAIM, ORDINARY))))
    )
    query("UPDATE posts SET first_seen_at = now() - interval '8 days' WHERE id = '1'")
    remember("known", CLAIM)
    assert sum(application.retro_match.run()) == 1
    assert [verdict["decision"] for verdict in stored(application).values()] == [
        "alert",
        "pass",
        "pass",
    ]
    assert alerts() == []
    application.bank.remove("ana", ["known"])
    assert (stored(application)["0"]["match"], query("SELECT count(*) FROM bank_vectors")) == (
        None,
        [(0,)],
    )


def test_commands_add_from_a_spreadsheet_list_and_remove(application, alerts, tmp_path):
    application.ingest.take_events(events({"id": "p", "text": CLAIM}))
    path = tmp_path / "debunked.csv"
    path.write_text(
        f"ID;Text;Note;Label\nk1;{CLAIM};查无此事;\nk2;好;;\nk3;{ORDINARY};;non-rumor\n"
    )
    added = rumorwatch("bank", "add", path, "--source", "https://example.org", "--alert", status=1)
    assert f"{path}:3: it has too little" in added.stderr
    assert f"{path}:4: its label says non-rumor" in added.stderr
    assert [alert["reason"] for alert in alerts()] == ["it repeats the known rumor k1"]
    (entry,) = json_lines(rumorwatch("bank", "list").stdout)
    assert (entry["id"], entry["note"], entry["source"]) == (
        "k1",
        "查无此事",
        "https://example.org",
    )
    assert "k9: not in the bank" in rumorwatch("bank", "remove", "k1", "k9", status=1).stderr
    assert alerts()[-1]["state"] == "retracted"


def test_a_fact_checks_title_is_kept_and_its_rating_comes_with_a_match(verdict_of, tmp_path):
    path = tmp_path / "checks.csv"
    path.write_text(f"title,claim,rating\nFree Plants in Larkmoor?,{ENGLISH_CLAIM},Mostly False\n")
    rumorwatch("bank", "add", path)
    match = verdict_of(ENGLISH_CLAIM)["match"]
    assert (match["note"], match["rating"]) == ("Free Plants in Larkmoor?", "Mostly False")


def test_list_of_claims_without_ids_is_added_once_however_it_is_saved(database, tmp_path):
    (tmp_path / "a.csv").write_text(f"已辟谣\nText;Note\n{RUMOR};不实\n", encoding="utf-8")
    write_records(tmp_path / "b.jsonl", [{"text": RUMOR, "note": "不实"}])
    assert "1 added" in rumorwatch("bank", "add", tmp_path).stderr
    (entry,) = json_lines(rumorwatch("bank", "list").stdout)
    assert (entry["text"], entry["note"]) == (RUMOR, "不实")
