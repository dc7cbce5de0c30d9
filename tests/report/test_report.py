import json
import re
import shutil
import subprocess

import pandas as pd
import pytest

import dialectgap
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


def test_every_link_leads_to_a_file_and_every_file_is_linked(report):
    links = set(re.findall(r'<a href="([^#"]+)"', report.read_text(encoding="utf-8")))
    files = {path.relative_to(report.parent).as_posix() for path in report.parent.glob("*/*")}
    assert links == files
    assert {link.rsplit(".")[-1] for link in links} == {"csv", "md", "tex", "pdf"}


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
    outcome = cli("report", "run", "--out", "out", "--max-gap", 5, "--min-accuracy", 60)
    tables, verdict = outcome.out.split("The report is out/report.html\n")
    assert max(map(len, tables.splitlines())) <= 80
    assert not re.search(r"\d…", outcome.out)
    assert re.search(r"No repetitions +621 +413 +66\.5", outcome.out)
    assert (outcome.code, "FAIL" in verdict) == (3, True)


def test_a_new_report_removes_the_last_ones_files_and_no_others(unpaired, report, tmp_path):
    out = shutil.copytree(report.parent, tmp_path / "out")
    (out / "tables" / "mine.csv").write_text("mine")
    page = write_report(unpaired, out).read_text(encoding="utf-8")
    assert "50.0% accuracy" in page
    assert "no benchmark has variants" in page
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
