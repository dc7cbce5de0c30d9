import json
import re
import shutil
import subprocess
from base64 import b64decode

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.report.document import Cell, Chart, HeatMap, Mark, Plot, PlotRow
from dialectgap.report.render.figures import as_pdf

pytestmark = pytest.mark.slow


@pytest.fixture
def run(runs, tmp_path):
    return shutil.copytree(runs[1], tmp_path / "run")


def test_every_file_is_also_inside_the_page(report):
    links = re.findall(r'download="(.*?)".*? href="data:.*?,(.*?)"', report.read_text("utf-8"))
    files = {path.name: path for path in report.parent.glob("*/*")}
    assert {name: b64decode(data) for name, data in links} == {
        name: path.read_bytes() for name, path in files.items()
    }
    assert {path.suffix for path in files.values()} == {".csv", ".md", ".tex", ".pdf"}


def test_a_figure_embeds_true_type_fonts_and_joins_arabic_letters(arabic, need):
    need(shutil.which("pdffonts"), "pdffonts and pdftotext")
    figure = arabic.parent / "figures" / "shop-gap.pdf"
    fonts = subprocess.run(["pdffonts", figure], capture_output=True, text=True, check=True)
    listed = fonts.stdout.splitlines()[2:]
    assert listed
    assert all(re.search(r"TrueType +\S+ +yes", font) for font in listed)

    def width(name):
        return float(re.search(rb"/MediaBox \[ 0 0 (\S+)", as_pdf(chart_of(name)))[1])

    # Joined, these letters take under half the room that they take one by one.
    assert width("ب" * 12) - width("") < (width("\u200c".join("ب" * 12)) - width("")) / 2


def chart_of(name):
    plot = Plot("", [PlotRow(name, [Mark("circle", "blue", 1)])])
    return Chart([plot])


def test_an_awkward_name_can_be_drawn_and_equal_charts_give_equal_files():
    name = "(\u2067שלום\0\n$x^$ \\"
    heat_map = HeatMap(name, ["", name * 9], [(name, [Cell("1", strength=1)])])
    chart = Chart([*chart_of(name).plots, heat_map], [(Mark("bar", "grey"), name)])
    assert as_pdf(chart) == as_pdf(chart)


def test_a_letter_that_the_fonts_lack_gets_a_warning(caplog):
    as_pdf(chart_of("Cádiz, Београд, مصر"))
    assert not caplog.messages
    as_pdf(chart_of("粵語"))
    assert "font lacks" in caplog.text


@given(st.floats(0, 100), st.floats(0, 100))
def test_an_axis_of_percentages_covers_its_marks_and_ends_at_100(a, b):
    low, *_, high = Plot("", [PlotRow("", [Mark("range", "grey", a, b)])]).ticks
    assert 0 <= low <= min(a, b) + 1e-6
    assert max(a, b) - 1e-6 <= high <= 100 + 1e-6


def test_names_stay_text_in_the_figures_and_the_csv(report, awkward, need):
    table = pd.read_csv(report.parent / "tables" / "a-b-keyword-by_dialect.csv")
    gaps = table.set_index("group")["points"].to_dict()
    assert gaps == {"All": pytest.approx(25 / 3), "</script><b>": 25, "'=1+1": 0, "50% & $x_1$": 0}
    need(shutil.which("pdftotext"), "pdftotext")
    figure = report.parent / "figures" / "a-b-gap.pdf"
    printed = subprocess.check_output(["pdftotext", figure, "-"], text=True)
    assert all(dialect in printed for dialect in awkward[0])


def test_json_adds_the_analyses_to_each_result(cli, run):
    document = cli("report", run, run, "--json", "--by", "Source", "--detect", 5).json
    [result] = document["results"]
    assert (document["format"], document["report"]) == (1, str(run / "report" / "report.html"))
    assert (result["gap"]["pairs"], result["gap"]["broken"]) == (60, 5)
    assert len(result["analyses"]["by_source"]["rows"]) == 21
    assert result["analyses"]["ablations"]["rows"][0]["pairs"] is None
    assert result["analyses"]["probability"]["rows"] == []


def test_the_terminal_fits_80_columns_and_cuts_no_number(cli, reference, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    cli("evaluate", "xnlivar-eu", "--predictions", reference, "--out", "run")
    outcome = cli("report", "run", "--full", "--out", "out", "--max-gap", 5, "--min-accuracy", 60)
    tables, verdict = outcome.out.split("The report is out/report.html\n")
    assert max(len(line) for line in tables.splitlines() if "  dialectgap " not in line) <= 80
    assert not re.search(r"\d…", outcome.out)
    assert re.search(r"No repetitions +621 +66\.5", outcome.out)
    assert (outcome.code, "FAIL" in verdict) == (3, True)


def test_the_summary_fits_one_screen_and_ends_with_a_command(cli, arabic):
    lines = cli("report", arabic.parents[1], "--out", "out").out.splitlines()
    assert (lines[0], len(lines) < 24) == ("Arabic (shop): 50.0 points worse in dialect", True)
    assert "Breaks on: أريد \u200e→ بغيت" in lines
    assert "  dialectgap adapt BENCHMARK --function MODULE:NAME --out shop-fix" in lines


def test_a_gate_on_an_adaptation_judges_the_fixed_system(cli, adaptation):
    outcome = cli("report", adaptation, "--out", "out", "--min-accuracy", 90)
    assert (outcome.code, outcome.out.splitlines()[0]) == (0, "test: Recommended: the fix helps.")


def newer(run):
    manifest = json.loads((run / "manifest.json").read_text())
    (run / "manifest.json").write_text(json.dumps(manifest | {"format": 99}))


@pytest.mark.parametrize(
    ("spoil", "code", "message"),
    [
        (lambda run: (run / "predictions.jsonl").write_text(""), 1, "is incomplete"),
        (lambda run: (run / "predictions.jsonl").write_text("{\n"), 2, "damaged"),
        (lambda run: (run / "manifest.json").unlink(), 2, "is not a run"),
        (newer, 2, "Upgrade dialectgap"),
    ],
)
def test_a_spoiled_run_gets_a_message_and_no_report(cli, run, spoil, code, message):
    spoil(run)
    outcome = cli("report", run)
    assert (outcome.code, outcome.out, (run / "report").exists()) == (code, "", False)
    assert message in outcome.err
