"""The page, in a real browser."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def matches(page, text):
    expect(page.locator("#count")).to_contain_text(re.compile(f"^{text}"))


def test_filters_narrow_the_pairs_and_survive_reload_and_back(visit, report, awkward):
    page = visit(report)
    matches(page, "60 of 60 pairs")
    page.select_option("#dialect", label=awkward[0][0])
    page.select_option("#outcome", "broken")
    matches(page, "10 of 60")
    page.select_option("#system", "keyword")
    page.reload()
    matches(page, "5 of 60")
    assert page.input_value("#dialect") == awkward[0][0]
    shared = page.url

    page.goto("about:blank")
    page.go_back()
    matches(page, "5 of 60")
    page.go_back()
    matches(page, "10 of 60")
    assert (page.input_value("#system"), page.input_value("#outcome")) == ("", "broken")
    page.click("#clear")
    matches(page, "60 of 60")
    assert page.input_value("#dialect") == ""
    page.goto(shared)
    matches(page, "5 of 60")


def test_search_finds_whole_words_in_any_order_and_highlights_them(visit, report):
    page = visit(report)
    found = {"cas": "No pair", "cas*": "30 of", "NUMERO1": "3 of", '"numero1 casa"': "No pair"}
    for query, number in (found | {"english": "3 of", "numero3 caha": "1 of"}).items():
        page.fill("#search", query)
        matches(page, number)
    assert page.locator(".sentence .hit").all_inner_texts() == ["número3", "caha", "número3"]
    assert page.locator(".pair mark.respelling").all_inner_texts() == ["casa", "caha"]
    keyword, tolerant = page.locator(".answer").all_inner_texts()
    assert "✗ no · 20%" in keyword
    assert "casa → caha" in keyword
    assert "Right in both" in tolerant
    # Japanese has no spaces, so a word may end anywhere.
    assert page.evaluate("hitsIn('東京都に', patternsOf('京都'))") == [False, True, True, False]


def test_a_word_a_pair_and_an_analysis_can_be_linked(visit, report):
    page = visit(report)
    page.click("#findings a.edit")
    matches(page, "5 of 60 pairs")
    expect(page.locator("#count")).to_be_in_viewport()
    text = page.locator(".sentence").nth(2).inner_text()
    page.locator(".pair a").nth(1).click()
    page.reload()
    matches(page, "1 of 60")
    assert page.locator(".sentence").first.inner_text() == text

    assert page.locator("details[open]").count() == 0
    page.goto(page.url.partition("#")[0] + "#power")
    expect(page.locator("#power table").first).to_be_in_viewport()
    targets = page.eval_on_selector_all("a[href^='#']", "links => links.map(a => a.hash)")
    ids = page.eval_on_selector_all("[id]", "nodes => nodes.map(node => '#' + node.id)")
    assert {target.partition("?")[0] for target in targets} <= set(ids)


def test_two_systems_are_compared_and_their_disagreements_found(visit, report):
    page = visit(report)
    # Each fails on five variants, and not on the same ones.
    assert "No system is clearly better" in page.inner_text("h1")
    assert "keyword is level with tolerant" in page.inner_text(".ranking")
    page.click("text=Where the systems disagree")
    matches(page, "10 of 60")


def test_the_page_alone_gives_the_files_that_lie_beside_it(visit, report):
    page = visit(report, "#respellings")
    for link in ("#respellings a:text('LaTeX')", "#dialects a:text('PDF')"):
        with page.expect_download() as download:
            page.locator(link).first.click()
        [beside] = report.parent.glob(f"*/{download.value.suggested_filename}")
        assert download.value.path().read_bytes() == beside.read_bytes()
    assert page.locator("a:not([href^='#'], [href^='data:'])").count() == 0


def test_markup_in_a_sentence_or_a_name_stays_text(visit, report, awkward):
    page, (dialects, sentence) = visit(report), awkward
    assert page.locator(".sentence").first.inner_text().startswith(sentence)
    assert page.locator("img, main script:not(#data)").count() == 0
    for place in ("#dialect option", "#dialects .who", "#by_dialect tbody th"):
        assert set(dialects) <= set(page.locator(place).all_text_contents())


def test_the_examples_work_by_keyboard(visit, report):
    page = visit(report)
    page.focus("#dialect")
    page.keyboard.press("ArrowDown")
    matches(page, "20 of 60")
    page.focus("#more")
    page.keyboard.press("Enter")
    assert page.locator(".pair").count() == 20
    assert page.locator(".pair:focus").inner_text() == page.locator(".pair").nth(5).inner_text()


@pytest.mark.parametrize(("width", "height"), [(390, 844), (1280, 720)])
def test_the_first_screen_says_who_how_much_how_sure_and_what_next(visit, arabic, width, height):
    page = visit(arabic, "", width, height)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    said = "Arabic: the model does worse", "label each text", "50.0 points worse", "expect a loss"
    for text in (*said, "Learn a fix", "Appendix"):
        expect(page.get_by_text(text).first).to_be_in_viewport(ratio=1)


def test_an_arabic_edit_points_from_the_standard_to_the_dialect(visit, arabic):
    page = visit(arabic, "#respellings")
    places = {
        "#findings .edit": "أريد",
        ".answer .edit": "أريد",
        "#respellings td:last-child": "هذا",
    }
    for place, standard in places.items():
        first, second = page.locator(place).first.locator("bdi").all()
        assert first.inner_text() == standard
        assert first.bounding_box()["x"] < second.bounding_box()["x"]
    assert page.locator(".sentence").first.evaluate("e => getComputedStyle(e).direction") == "rtl"
    page.fill("#search", "كِتاب بغيت")
    matches(page, "15 of 30")


def test_an_adaptation_leads_with_the_fix_and_shows_the_normalised_text(visit, fix_report):
    page = visit(fix_report)
    assert "the fix helps" in page.inner_text("h1")
    assert page.inner_text(".headline") == "50.0 points gained in dialect"
    assert "50.0 → 100.0" in page.inner_text("#dialects")
    page.click("a:has-text('Better after the fix')")
    matches(page, "15 of 30")
    first = page.locator(".pair").first
    assert "Better after the fix" in first.inner_text()
    assert first.locator(".answer .sentence").all_inner_texts() == ["la casa número 101"]
    assert first.locator("mark.normalised").all_inner_texts() == ["casa"]
    assert not re.findall("Repaired|Fixed|Spoiled|Broken", page.text_content("#filters"))


def test_both_themes_pass_an_accessibility_check(visit, arabic):
    page, grounds = visit(arabic, "#examples?search=قلم"), set()
    page.evaluate("for (const id of ['confusion_by_dialect', 'causes']) byId(id).open = true")
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        grounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        # Only colours differ in the second theme.
        only = {"runOnly": ["color-contrast", "link-in-text-block"]} if theme == "dark" else {}
        options = {"resultTypes": ["violations"], **only}
        found = Axe().run(page, options=options)
        assert not found.violations_count, found.generate_report()
    assert len(grounds) == 2
