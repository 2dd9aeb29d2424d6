from playwright.sync_api import expect

from rumorwatch_workers.domain.bank_entry import BankEntry
from rumorwatch_workers.domain.evidence import Evidence
from tests.samples import events

CLAIMS = {"sun": "Sunscreen causes skin cancer.", "fund": "医保个人账户余额年底清零"}


def test_post_page_shows_the_matching_passage_and_the_nearest_entries(application, sign_in):
    entries = [BankEntry.of(Evidence(*claim), False, None, None) for claim in CLAIMS.items()]
    application.bank.add("ana", entries)
    told = "Off to the beach. <b>Sunscreen causes skin cancer</b>, they say. That is not true."
    posts = {"id": "told", "text": told}, {"id": "near", "text": "Smoking causes skin cancer"}
    application.ingest.take_events(events(*posts))
    page = sign_in("ana")

    page.goto("/post?id=told")
    expect(page.locator(".known blockquote")).to_have_text(
        "<b>Sunscreen causes skin cancer</b>, they say."
    )
    expect(page.locator(".known")).to_contain_text("It seems to deny it.")
    expect(page.locator(".nearest")).to_have_count(0)

    page.goto("/post?id=near")
    expect(page.locator(".known")).to_have_count(0)
    expect(page.locator(".nearest a")).to_have_text([CLAIMS["sun"]])
