from playwright.sync_api import expect

from tests.browser.keys import press
from tests.stories import BANK_RUN, BRIDGE, DENIAL, copies, grouped, story_of, tell


def test_story_is_ruled_on_split_and_merged(application, sign_in):
    markup = f"{BRIDGE[0]} <img src=x onerror=alert(1)>"
    tell(application, *copies("a", BANK_RUN[0], 20), *copies("b", BANK_RUN[1], 2))
    tell(application, *copies("no", DENIAL, 1), *copies("x", markup, 2))
    page = sign_in("ana")
    page.get_by_role("link", name="Stories").click()
    expect(page.locator("tbody tr").first).to_contain_text("it makes a claim")
    page.get_by_role("link", name=BANK_RUN[0]).click()
    expect(page.locator("[value=rumor]")).to_contain_text("20 posts")
    page.locator("[name=wordings]").nth(1).focus()
    page.keyboard.press("Space")
    expect(page.locator("[value=rumor]")).to_contain_text("22 posts")
    press(page, "r")
    expect(page.get_by_role("status")).to_contain_text("Posts covered: 22.")
    assert page.locator("[name=wordings]:checked").count() == 0

    page.locator("li", has_text="seems to deny it").get_by_role("checkbox").check()
    page.get_by_role("button", name="Split").click()
    expect(page.get_by_role("status")).to_contain_text("was split from")
    page.goto("/stories")
    for box in page.get_by_role("checkbox").all():
        box.check()
    page.get_by_role("button", name="Merge").click()
    expect(page.get_by_role("status")).to_contain_text("now one")
    assert [len(posts) for posts in grouped(application)] == [24]
    press(page, "z")
    expect(page.get_by_role("status")).to_contain_text("Undone for")
    assert [len(posts) for posts in grouped(application)] == [22, 2]

    phone = sign_in("ben", locale="zh-CN", viewport={"width": 390, "height": 800})
    for address, heading in (("/stories", "事件"), (page.url, "各种说法")):
        phone.goto(address)
        expect(phone.get_by_role("heading", name=heading).first).to_be_visible()
        assert phone.evaluate("document.documentElement.scrollWidth") <= 390


def test_ruling_ticks_nothing_further_moves_no_button_and_keeps_the_claim(application, sign_in):
    tell(application, *copies("a", BANK_RUN[0], 3), *copies("b", BANK_RUN[1], 2))
    page = sign_in("ana")
    page.goto(address := f"/story?id={story_of(application, 'a0')}")
    place = page.locator("[value=rumor]").bounding_box()
    page.locator("[name=claim]").fill("青禾农商银行取不出钱")
    page.keyboard.press("Escape")
    press(page, "n")
    expect(page.locator("[value=rumor]")).to_contain_text("0 posts")
    expect(page.locator("[name=claim]")).to_have_value("青禾农商银行取不出钱")
    assert page.locator("[value=rumor]").bounding_box() == place
    press(page, "z")
    expect(page).to_have_url(address)
    expect(page.locator("[value=rumor]")).to_contain_text("3 posts")

    page.goto("/post?id=b0")
    place = page.locator("[value=rumor]").bounding_box()
    tell(application, {"id": "c", "post_id": "b0", "text": "真的吗"})
    expect(page.locator("#status")).to_contain_text("Comments: 1 now")
    assert page.locator("[value=rumor]").bounding_box() == place


def test_report_counts_the_days_of_the_browser(sign_in):
    page = sign_in("ana", timezone_id="Asia/Shanghai")
    page.get_by_role("link", name="Report").click()
    expect(page.locator("main")).to_contain_text("00:00+08:00")
