"""The report in headless Chromium."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from playwright.sync_api import sync_playwright

WIDE, PHONE = {"width": 1280, "height": 900}, {"width": 375, "height": 700}


@contextmanager
def opened_report(path, size=WIDE):
    """Any request, console error or dialog fails the test."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not on the path")
    requests, faults = [], []
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        page = browser.new_page(offline=True, viewport=size)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.set_default_timeout(15_000)
        page.goto(path.as_uri())
        yield page
    assert faults == []
    assert [url for url in requests if not url.startswith(("file:", "blob:", "about:"))] == []


def show(page, **choices):
    """As a link would."""
    page.evaluate("address => { location.hash = address }", urlencode(choices))
    return drawn(page)


def drawn(page):
    # Playwright's own polling needs `eval`, which the page forbids.
    page.evaluate("""async () => {
        const fits = (chart) => chart.querySelector("svg")?.clientWidth === chart.clientWidth;
        for (const end = Date.now() + 10000; Date.now() < end;) {
            await new Promise((done) => setTimeout(done, 5));
            if ([...document.querySelectorAll(".chart")].every(fits)) return;
        }
        throw new Error("A chart doesn't fit its card");
    }""")
    return page


def rows_of(page, card):
    return page.locator(f"#{card} tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def downloaded(page, card):
    with page.expect_download() as download:
        page.click(f"#{card} .card-top button")
    return download.value.path().read_text(encoding="utf-8-sig")


def overflows(page):
    """Whatever reaches past the window, or has to be scrolled sideways."""
    return page.evaluate("""() => [document.documentElement, ...document.querySelectorAll(".scroll")]
        .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.ariaLabel)""")
