"""The page, in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser(need):
    need(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, report, tmp_path):
    """The page alone, away from its folder. Any error, dialog or further request fails the test."""
    alone = shutil.copy(report, tmp_path / "alone.html")
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: events.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: events.append(str(what)))
    page.goto(alone.as_uri())
    yield page
    page.close()
    assert events == [alone.as_uri()]


def count(page):
    return page.inner_text("#count")


def test_filters_and_search_narrow_the_pairs(page, awkward):
    assert count(page) == "60 of 60 pairs"
    page.select_option("#dialect", label=awkward[0][0])
    assert count(page) == "20 of 60 pairs"
    page.select_option("#outcome", "Broken")
    assert count(page) == "10 of 60 pairs"
    page.select_option("#system", label="keyword")
    assert count(page) == "5 of 60 pairs"
    page.fill("#search", "NUMERO3")
    assert count(page) == "1 of 60 pairs"
    assert page.locator(".pair mark.respelling").all_inner_texts() == ["casa", "caha"]
    keyword, tolerant = page.locator(".answer").all_inner_texts()
    assert "✗ no · 20% for the gold label" in keyword
    assert "casa → caha" in keyword
    assert "Right in both" in tolerant
    page.select_option("#outcome", "Unanswered")
    assert count(page) == "No pair matches."


def test_a_translation_is_shown_and_searched(page):
    page.fill("#search", "in english")
    assert count(page) == "3 of 60 pairs"
    assert "número19 pues in English" in page.locator(".answer").first.inner_text()
    assert "English" not in page.locator(".sentence").nth(1).inner_text()


def test_markup_in_a_sentence_or_a_name_stays_text(page, awkward):
    dialects, sentence = awkward
    assert page.locator(".sentence").first.inner_text().startswith(sentence)
    assert page.locator("img, main b:not(.right, .wrong)").count() == 0
    for place in ("#dialect option", "#findings svg text", "[data-name=by_dialect] tbody th"):
        assert set(dialects) <= set(page.locator(place).all_text_contents())


def test_the_examples_work_by_keyboard(page):
    page.focus("#dialect")
    page.keyboard.press("ArrowDown")
    assert count(page) == "20 of 60 pairs"
    for _ in range(3):
        page.keyboard.press("Tab")
    page.keyboard.type("script\n")
    page.keyboard.press("Tab")
    assert page.locator(".pair").count() == 12
    page.keyboard.press("Enter")
    assert page.locator(".pair").count() == 20
    assert page.locator(".pair:focus").inner_text() == page.locator(".pair").nth(12).inner_text()


@pytest.mark.parametrize(("width", "height"), [(360, 740), (1366, 768)])
def test_the_first_screen_has_the_finding_and_the_chart(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for part in (".headline", "#findings svg"):
        box = page.locator(part).first.bounding_box()
        assert box["y"] + box["height"] < height


def test_runs_stand_side_by_side_and_say_what_they_lack(page):
    page.set_viewport_size({"width": 1366, "height": 768})
    with_scores, without = page.locator("[data-name=probability] .panel").all()
    assert with_scores.bounding_box()["y"] == without.bounding_box()["y"]
    assert with_scores.locator("svg").count() == 1
    assert "without probabilities" in without.inner_text()
    assert "one text" in page.inner_text("[data-name=overlap]")
