"""A leaderboard's page, LaTeX table and figures."""

import base64
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from dialectgap import evaluate, leaderboard
from dialectgap.report.leaderboard.latex import leaderboard_latex
from dialectgap.report.leaderboard.leaderboard import boards_of

pytestmark = pytest.mark.slow

NAMES = "</style><img src=x onerror=alert(1)>", "50% & $x_1$ [a] Trøndersk", "=1+1"


@pytest.fixture(scope="module")
def written(make_benchmark, tmp_path_factory):
    """Three systems with awkward names. The last has no run on the second benchmark."""
    folder, labels = tmp_path_factory.mktemp("board"), ("yes", "no")
    rows = [(f"standard {n}", labels[n % 2], f"north {n}", f"south {n}") for n in range(100)]
    plain = [(f"standard {n + 100}", labels[n % 2]) for n in range(100)]
    both = [make_benchmark("town", rows, ["<b>N", "S_&"]), make_benchmark("a&b", plain, [])]
    for n, name in enumerate(NAMES):

        def system(text, wrong_in_north=20 * n + 9):
            side, number = text.split()
            is_wrong = int(number) < {"standard": 1, "north": wrong_in_north, "south": 5}[side]
            return labels[(int(number) + is_wrong) % 2]

        evaluate(both[: 2 - n // 2], system, name=name, out=folder / f"runs/{n}")
    return leaderboard(folder / "runs", out=folder / "out"), folder / "out"


def text_of(pdf):
    return subprocess.check_output(["pdftotext", "-layout", pdf, "-"], text=True)


def typeset(table, need):
    """Return the text of a table on the smallest usual page, from which nothing may stick out."""
    need(shutil.which("pdflatex") and shutil.which("pdftotext"), "pdflatex and pdftotext")
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,longtable}"
    Path("paper.tex").write_text(rf"{preamble}\begin{{document}}{table}\end{{document}}", "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    made = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert made.returncode == 0, made.stdout[-1500:]
    assert not re.findall("Overfull.*|Float too large.*", made.stdout)
    return text_of("paper.pdf")


def test_the_table_and_the_figures_print_each_name_and_no_zero_for_a_missing_run(written, need):
    printed = typeset((written[1] / "tables/leaderboard.tex").read_text("utf-8"), need)
    assert all(word in printed for name in NAMES for word in name.split())
    [last] = [line.split() for line in printed.splitlines() if "=1+1" in line]
    assert "73.0" in last
    assert set(last[-2:]) <= {"–", "\x15"}  # The second is T1's code for the dash.
    figures = list(written[1].glob("figures/*.pdf"))
    assert len(figures) == 2
    assert all(name in text_of(figure) for figure in figures for name in NAMES)


@pytest.mark.parametrize(
    ("systems", "benchmarks", "fits_one_page"), [(13, 1, True), (10, 2, True), (30, 5, False)]
)
def test_long_names_and_seeds_fit_a_portrait_page(
    systems, benchmarks, fits_one_page, written, need
):
    model = boards_of(written[0])[0]
    row = replace(model.standings[1], rank=12, worst_rank=30, accuracy_sd=0.4)
    names = [f"meta-llama/Llama-3.1-{n}B-Instruct + paper:nli-few + nllb" for n in range(systems)]
    boards = [
        replace(model, benchmark=b, standings=[replace(row, benchmark=b, system=n) for n in names])
        for b in (f"xnlivar-{n}-released" for n in range(benchmarks))
    ]
    printed = typeset(leaderboard_latex(boards), need)
    assert printed.count("83.0") == systems * benchmarks
    assert (printed.count("\f") == 1) == fits_one_page


def test_the_page_works_alone_on_a_phone_in_both_themes(written, need):
    need(shutil.which("chromium"), "Chromium")
    alone = Path(shutil.copy(written[1] / "leaderboard.html", "alone.html")).resolve()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, events = browser.new_page(offline=True, viewport={"width": 390, "height": 800}), []
        page.on("request", lambda request: events.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: events.append(str(what)))
        page.goto(alone.as_uri())
        assert events == [alone.as_uri()]
        assert page.locator("#board-1 .table tbody th").all_inner_texts() == list(NAMES)
        assert page.locator(".heat-map").first.locator("tbody td").all_inner_texts()[::2] == [
            "8.0*",
            "28.0*",
            "48.0*",
            "100",
        ]
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
        links = page.eval_on_selector_all("main a", "all => all.map(a => [a.download, a.href])")
        with page.expect_download() as download:
            page.get_by_text("LaTeX").click()
        assert download.value.path().read_bytes().startswith(b"\\begin{table*}")
    embedded = {name: base64.b64decode(address.partition(",")[2]) for name, address in links}
    assert embedded == {file.name: file.read_bytes() for file in written[1].glob("*/*")}
