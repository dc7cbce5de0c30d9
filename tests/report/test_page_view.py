"""The address holds the view, and Back, reload, the keyboard, a phone and print all keep it."""

import shutil
import subprocess

import pytest
from playwright.sync_api import expect

import dialectgap

pytestmark = pytest.mark.slow

LONG_NAME = "meta-llama/Llama-3.1-70B-Instruct + paper:nli-few"


@pytest.fixture(scope="module")
def languages(make_benchmark, tmp_path_factory):
    """A run on two languages. Only two of the sentences in "Hills" differ from the standard."""
    labels, folder = ("yes", "no"), tmp_path_factory.mktemp("languages")

    def benchmark(code):
        rows = [
            (f"{code} ja {n}", labels[n % 2], f"{code} jo {n}", f"{code} j{'ao'[n < 2]} {n} eh")
            for n in range(40)
        ]
        return make_benchmark(f"set-{code}", rows, [f"Coast {code}", "Hills"], language=code)

    def system(text):
        _, word, number, *_ = text.split()
        return labels[(int(number) + (word == "jo" and int(number) < 20)) % 2]

    dialectgap.evaluate([benchmark("eu"), benchmark("es")], system, name=LONG_NAME, out=folder)
    return folder


@pytest.fixture(scope="module")
def two_languages(languages):
    return dialectgap.write_report(languages)


@pytest.fixture
def text_of(need):
    need(shutil.which("pdftotext"), "pdftotext")
    return lambda pdf: subprocess.check_output(["pdftotext", "-", "-"], input=pdf).decode()


def scrolled(page, position):
    expect(page.locator("html")).to_have_js_property("scrollTop", position)


def test_back_and_reload_return_to_the_same_examples_and_place(visit, report):
    page = visit(report, "#examples?outcome=right", 390)
    page.click("#more")
    page.locator(".pair").nth(20).scroll_into_view_if_needed()
    position = page.evaluate("scrollY")
    page.reload()
    scrolled(page, position)

    page.locator(".pair a").nth(20).click()
    expect(page.locator(".pair")).to_have_count(1)
    page.go_back()
    expect(page.locator(".pair")).to_have_count(25)
    scrolled(page, position)
    expect(page.locator(".pair a").nth(20)).to_be_focused()

    for section in ("Who", "Examples"):
        page.get_by_role("navigation").get_by_text(section).click()
    assert (page.input_value("#outcome"), page.locator(".pair").count()) == ("right", 25)
    page.go_back()
    page.go_back()
    scrolled(page, position)


def test_opened_analyses_are_in_the_address(visit, report):
    page = visit(report, "#examples?outcome=broken")
    page.click("#power > summary")
    page.click("#tests > summary")
    page.wait_for_url("**open=tests")
    page = visit(report, "#" + page.url.partition("#")[2])
    assert page.eval_on_selector_all("[open]", "all => all.map(e => e.id)") == ["power", "tests"]
    assert page.input_value("#outcome") == "broken"
    expect(page.locator("#tests > summary")).to_be_in_viewport()
    page.click("#tests > summary")
    page.wait_for_url("**open=power")
    page.reload()
    assert page.eval_on_selector_all("[open]", "all => all.map(e => e.id)") == ["power"]


def test_a_clicked_word_takes_the_keyboard_along_and_can_be_removed(visit, report, awkward):
    page = visit(report)
    page.press("#findings a.edit", "Enter")
    expect(page.locator("#only-edit")).to_contain_text("casa → caha")
    page.keyboard.press("Tab")
    expect(page.locator("#dialect")).to_be_focused()
    page.select_option("#dialect", label=awkward[0][1])
    expect(page.locator("#count")).to_have_text("No pair matches.")
    page.click("#only-edit")
    expect(page.locator("#count")).to_contain_text("20 of 60")


def test_a_link_to_the_present_address_still_leads_there(visit, report):
    page = visit(report)
    for _ in range(2):
        page.click("text=Where the systems disagree")
        expect(page.locator("#count")).to_be_in_viewport()


def test_choosing_a_language_keeps_a_dialect_that_it_has(visit, two_languages):
    page = visit(two_languages, "#examples?dialect=Hills")
    page.select_option("#set", "set-es")
    assert page.input_value("#dialect") == "Hills"
    page.select_option("#dialect", "Coast es")
    page.select_option("#set", "set-eu")
    expect(page.locator("#count")).to_contain_text("80 of 160")


def test_figures_opens_the_finding_of_its_own_result(visit, two_languages):
    page = visit(two_languages, "", 390)
    for language in ("Basque", "Spanish"):
        page.locator(".causes", has_text=language).get_by_text("Figures").first.click()
        heading = page.locator(".finding:focus > h4")
        expect(heading).to_have_text(language)
        expect(heading).to_be_in_viewport()


def test_a_gap_without_an_interval_spans_the_whole_axis(visit, two_languages, text_of):
    row = visit(two_languages).locator("#dialects .line", has_text="Hills").first
    line, axis = (row.locator(each).bounding_box()["width"] for each in (".unbounded", ".track"))
    assert line > axis
    assert row.locator(".circle.hollow").count() == 1
    figure = text_of((two_languages.parent / "figures/set-eu-gap.pdf").read_bytes())
    assert all(words in figure for words in ("No interval", "Basque", "was asked"))


def test_print_has_the_view_and_the_signatures(visit, arabic, text_of):
    page = visit(arabic, "#examples?outcome=broken&shown=7&open=tests")
    page.emulate_media(media="print")
    printed = text_of(page.pdf())
    assert "15 of 30 pairs. The first 7 are shown." in printed
    assert printed.count("Worse in dialect") == 1 + 7  # The filter, and each pair.
    assert "Exact McNemar" in printed and "version:" in printed
    assert "Confusion" not in printed


def test_an_adaptation_prints_in_a_few_pages(visit, fix_report, text_of):
    page = visit(fix_report)
    page.emulate_media(media="print")
    assert text_of(page.pdf()).count("\f") <= 5


def test_a_leaderboard_keeps_its_names_on_a_phone_and_its_meaning_in_print(
    visit, languages, tmp_path, text_of
):
    dialectgap.leaderboard(languages, out=tmp_path / "board")
    page = visit(tmp_path / "board/leaderboard.html", "", 390)
    page.evaluate("document.querySelector('.table .scroll').scrollLeft = 1000")
    name, last = page.locator(".table tbody th").first, page.locator(".table td:last-child").first
    expect(name).to_be_in_viewport(ratio=1)
    assert name.bounding_box()["x"] + name.bounding_box()["width"] <= last.bounding_box()["x"] + 1
    assert page.locator(".heat-map td").all_inner_texts()[:2] == ["50.0*", "(5.0)"]

    page.emulate_media(media="print")
    cell = page.locator(".heat-map td").first
    expect(cell).to_have_css("print-color-adjust", "exact")
    printed = text_of(page.pdf())
    assert printed.count("Accuracy in each dialect") == 2
    [figure] = (tmp_path / "board/figures").glob("*set-es-dialects.pdf")
    for text in (printed, text_of(figure.read_bytes())):
        assert "Spanish · set-es. Each model was asked" in text
