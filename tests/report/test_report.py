import json
import re
import shutil
import subprocess
from base64 import b64decode

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dialectgap
from dialectgap.report.chart import Chart, Line, Mark, plot_of
from dialectgap.report.figures import as_pdfs
from dialectgap.report.report import write_report
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example
from dialectgap.tasks.label import LabelTask


@pytest.fixture
def run(runs, tmp_path):
    return shutil.copytree(runs[1], tmp_path / "run")


@pytest.fixture
def unpaired(tmp_path):
    """A run with one chart, so that its report is quick."""
    standard = tuple(Example(texts=(str(n),), label="ab"[n % 2], source=str(n)) for n in range(4))
    data = Benchmark(name="plain", task=LabelTask(("text",), ("a", "b")), standard=standard)
    return dialectgap.evaluate(data, lambda text: "a", out=tmp_path / "unpaired").folder


def test_every_file_is_also_inside_the_page(report):
    links = re.findall(r'data-file="(.*?)".*? href="data:.*?,(.*?)"', report.read_text("utf-8"))
    files = {p.relative_to(report.parent).as_posix(): p for p in report.parent.glob("*/*")}
    assert {name: b64decode(data) for name, data in links} == {
        name: path.read_bytes() for name, path in files.items()
    }
    assert {path.suffix for path in files.values()} == {".csv", ".md", ".tex", ".pdf"}


def test_a_figure_embeds_its_font_and_joins_arabic_letters(arabic, need):
    need(shutil.which("pdffonts"), "pdffonts and pdftotext")
    figure = arabic.parent / "figures" / "shop-gap.pdf"
    fonts = subprocess.run(["pdffonts", figure], capture_output=True, text=True, check=True)
    [font] = fonts.stdout.splitlines()[2:]
    assert (fonts.stderr, bool(re.search(r"TrueType +\S+ +yes", font))) == ("", True)
    printed = subprocess.check_output(["pdftotext", figure, "-"]).decode()
    assert "\ufe8d\ufedf\ufeaa\ufe8d\ufead\ufe9f\ufe94" in printed


def chart_of(name):
    return Chart([plot_of("", [Line(name, [Mark("circle", "blue", 1)])])])


@given(st.text(max_size=5), st.sampled_from(["", "مصر (\u2067", "שלום"]))
def test_any_name_can_be_drawn_and_equal_charts_give_equal_files(name, start):
    alone = as_pdfs({"a": chart_of(start + name)})
    assert as_pdfs({"b": chart_of("Other"), "a": chart_of(start + name)})["a"] == alone["a"]


@given(st.floats(0, 100), st.floats(0, 100))
def test_a_scale_of_percentages_covers_its_marks_and_ends_at_100(a, b):
    scale = plot_of("", [Line("", [Mark("range", "grey", a, b)])]).scale
    assert 0 <= scale.low <= min(a, b) + 1e-6
    assert max(a, b) - 1e-6 <= scale.high <= 100 + 1e-6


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
    assert max(map(len, tables.splitlines())) <= 80
    assert not re.search(r"\d…", outcome.out)
    assert re.search(r"No repetitions +621 +413 +66\.5", outcome.out)
    assert (outcome.code, "FAIL" in verdict) == (3, True)


def test_the_summary_fits_one_screen_and_ends_with_a_command(cli, arabic):
    lines = cli("report", arabic.parents[1], "--out", "out").out.splitlines()
    assert (lines[0], len(lines) < 24) == ("Arabic (shop): 50.0 points worse in dialect", True)
    assert "Changes that break answers: أريد \u200e→ بغيت." in lines
    assert "  dialectgap adapt BENCHMARK --function MODULE:NAME --out shop-fix" in lines


def test_a_gate_on_an_adaptation_judges_the_fixed_system(cli, adaptation):
    outcome = cli("report", adaptation, "--out", "out", "--min-accuracy", 90)
    assert (outcome.code, outcome.out.splitlines()[0]) == (0, "test: Recommended: the fix helps.")


def test_a_new_report_removes_the_last_ones_files_and_no_others(unpaired, report, tmp_path):
    out = shutil.copytree(report.parent, tmp_path / "out")
    (out / "tables" / "mine.csv").write_text("mine")
    page = write_report(unpaired, out).read_text(encoding="utf-8")
    assert "50.0% accuracy" in page
    assert "This benchmark has no variants" in page
    assert {path.name.split("-")[0] for path in out.glob("*/*")} == {"plain", "mine.csv"}


def test_someone_elses_page_is_not_overwritten(cli, run, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    outcome = cli("report", run, "--out", ".")
    assert (outcome.code, (tmp_path / "report.html").read_text()) == (2, "mine")
    assert "choose another --out" in outcome.err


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
